from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from . import _native
from ._arguments import PathLike, whole
from ._arrays.frames import bit_frames, packed_bytes
from ._arrays.libraries import Array, library_of
from ._calls.spare import SpareMemory
from ._code import Code, as_code
from ._streams import StreamEncoder
from ._symbols import Modulation, constellation_of

# As `EncodingTask` in C++.
ENCODE, SYNDROME, SYNDROME_FROM_SENT = range(3)


class Encoder:
    """Encodes messages and computes syndromes for one code.

    Each method takes one frame or a batch of any shape, with the bits (0 or 1) along the last axis.
    It returns `int8` bits in the same kind of array, on the same device. With `packed=True`, the
    input and the output are `uint8` bytes instead, as from `numpy.packbits`.

    An array on a GPU is encoded on that GPU, and any other array is encoded on the CPU. Threads may
    share an encoder.

    Args:
        code: A `Code`, a code's name, or the path of a matrix file.
        threads: The number of threads that encode on the CPU. 0 means one thread for each core.

    Examples:
        >>> hamming = Code([[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]])
        >>> encoder = Encoder(hamming)
        >>> encoder.encode([1, 0, 1, 1])
        array([1, 0, 1, 1, 0, 1, 0], dtype=int8)
        >>> encoder.syndrome([1, 0, 0, 1, 0, 1, 0])
        array([0, 1, 1], dtype=int8)
    """

    def __init__(self, code: Code | PathLike, *, threads: int = 0) -> None:
        self._code = as_code(code)
        self._threads = whole("threads", threads)
        self._handles: dict[int | None, _native.Encoder] = {}
        self._spare = SpareMemory()

    @property
    def code(self) -> Code:
        """The encoder's code."""
        return self._code

    def encode(
        self,
        messages: Array,
        *,
        packed: bool = False,
        symbols: bool = False,
        modulation: Modulation = None,
        sync: bool = False,
        input: str = "message",
    ) -> Array:
        """Encode each message of k bits into the `code.sent` bits to send, or into their symbols.

        Args:
            messages: The messages, or with `input="ts"` the bytes of a transport stream.
            packed: If true, the bits are packed into bytes.
            symbols: If true, the result is `complex64` symbols with a mean energy of 1.
            modulation: Their constellation, as for `Decoder.decode`. It implies `symbols`.
            sync: If true, each frame follows its CCSDS marker, or is a PLFRAME of DVB-S2.
            input: "message" or "ts". With "ts" or `sync`, a `StreamEncoder` does the work, and
                the result is a NumPy array with a frame in each row.

        Raises:
            InputError: `code.k_is_bound` is true, or the messages have the wrong length or invalid
                values.
        """
        if sync or input != "message":
            stream = StreamEncoder(
                self._code,
                sync=sync,
                input=input,
                symbols=symbols,
                modulation=modulation,
                packed=packed,
            )
            return np.concatenate([stream.encode(messages), stream.finish()])
        points = None
        if symbols or modulation is not None:
            points = _native.Constellation.of_code(self._code._handle, constellation_of(modulation))
        return self._run(ENCODE, "messages", messages, packed, points)

    def syndrome(self, words: Array, *, packed: bool = False) -> Array:
        """Compute the m-bit syndrome of each word of n bits. The code needs `has_matrix`."""
        return self._run(SYNDROME, "words", words, packed)

    def syndrome_from_sent(self, sent: Array, *, packed: bool = False) -> Array:
        """Compute the m-bit syndrome of each word of `code.sent` bits, such as a key.

        Punctured variables get secret random bits from the operating system, drawn anew for each
        frame.
        """
        return self._run(SYNDROME_FROM_SENT, "sent", sent, packed)

    def __reduce__(self) -> tuple[Callable[[Code], Encoder], tuple[Code]]:
        return partial(Encoder, threads=self._threads), (self._code,)

    def _run(
        self,
        task: int,
        name: str,
        frames: Array,
        packed: bool,
        points: _native.Constellation | None = None,
    ) -> Array:
        library = library_of(frames)
        if (handle := self._handles.get(library.gpu)) is None:
            device = "cpu" if library.gpu is None else f"cuda:{library.gpu}"
            handle = _native.Encoder(self._code._handle, device, self._threads)
            self._handles[library.gpu] = handle
        bits_in, bits_out = handle.sizes(task)
        source, batch = bit_frames(library, name, library.array(frames), bits_in, packed)
        length, element = (packed_bytes(bits_out), "uint8") if packed else (bits_out, "int8")
        if points is not None:
            length, element = 2 * points.symbols(bits_out), "float32"
        result = library.output(self._spare, "bits", (*batch, length), element)
        handle.run(
            task, library.lent(source), library.lent(result), not packed, points, library.stream
        )
        result = library.handed_over(result)
        return result if points is None else library.symbols(result)
