"""Streams as a radio sends and receives them: markers, PLFRAMEs and transport streams."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import PathLike, whole_or_none
from ._arrays.frames import bit_frames, is_complex, packed_bytes, soft_values
from ._arrays.libraries import NUMPY, Array
from ._calls.call import reading_of
from ._calls.turns import Turns
from ._code import Code, as_code
from ._errors import InputError, InputWarning, warn
from ._symbols import Modulation, constellation_of

if TYPE_CHECKING:
    from ._decoder import Decoder

PACKET_BYTES = 188
# Ctrl-C is heard between pieces of this many values.
LONGEST_PIECE = 1 << 24


class StreamTotals(NamedTuple):
    """Counts of what a stream has held so far, besides the frames that were returned.

    Attributes:
        skipped: The input values or symbols that belong to no frame, apart from `cut_off`.
        skipped_at_end: Those of them that follow the last frame. They may be frames that faded.
        cut_off: The values or symbols of a last frame that the end of the stream cut short.
        dummy_frames: DVB-S2's dummy frames, which carry nothing.
        vl_snr_frames: DVB-S2X's frames for very low SNR, which the search passes over.
        other_frames: The decoded BBFRAMEs that hold another stream than the one which is taken.
        packets: The transport packets that were returned.
        damaged_packets: Those of them whose error flag was set.
    """

    skipped: int
    skipped_at_end: int
    cut_off: int
    dummy_frames: int
    vl_snr_frames: int
    other_frames: int
    packets: int
    damaged_packets: int


@dataclass(frozen=True)
class DecodedStream:
    """The frames that were found in a stream. Each array has one entry for each frame.

    A result can be unpacked like the tuple `(bits, ok, iterations)`, or `(packets, ok, iterations)`
    for a transport stream.

    Attributes:
        bits: The messages, one in each row. It is a list for `dvb-s2:modcod=auto`, and if PLFRAMEs
            had another mode than the code's. It is None for a transport stream.
        packets: The transport stream, with 188 bytes in each row, or None if it was not asked for.
        ok: Whether each frame passed the code's test.
        iterations: The number of iterations that ran.
        nans: The number of bits that were NaN, and were treated as unknown.
        osd: Whether the frame's bits came from OSD.
        positions: The number of input values or symbols before each frame, or its marker or header.
        inverted: Whether the spectrum, or a CCSDS frame's sign, was inverted.
        follows_a_gap: Whether input was passed over just before the frame.
        codes: The name of each frame's code.
        totals: What else the stream has held so far.
    """

    bits: Any
    packets: Any
    ok: NDArray[np.bool_]
    iterations: NDArray[np.int64]
    nans: NDArray[np.int64]
    osd: NDArray[np.bool_]
    positions: NDArray[np.int64]
    inverted: NDArray[np.bool_]
    follows_a_gap: NDArray[np.bool_]
    codes: list[str]
    totals: StreamTotals

    def __iter__(self) -> Iterator[Any]:
        return iter((self.bits if self.packets is None else self.packets, self.ok, self.iterations))


def _is_transport_stream(name: str, value: str) -> bool:
    if value not in ("message", "ts"):
        raise InputError(f"{name} must be 'message' or 'ts' for a stream, not {value!r}")
    return value == "ts"


class StreamDecoder:
    """Finds the frames in a stream of LLRs, hard bits or symbols, and decodes them.

    The stream may arrive in pieces of any size, which do not affect the results. For a whole
    recording, `Decoder.decode` with `sync=True` or `output="ts"` does the same in one call.

    Args:
        decoder: The decoder to use. Its code says what the stream holds.
        sync: If true, the frames are found by their CCSDS markers or DVB-S2 headers.
            `dvb-s2:modcod=auto` implies this. Otherwise they simply follow one another.
        output: "message", or "ts" for the transport stream in DVB's frames.
        stream_id: The identifier (ISI) of the transport stream to take, if the signal carries
            several. The default is the first that arrives.
        symbols: As for `Decoder.decode`.
        modulation: As for `Decoder.decode`.
        noise: As for `Decoder.decode`, but a single number.
        sigma: As for `Decoder.decode`, but a single number.
        crossover: As for `Decoder.decode`, but a single number.
        llr_scale: As for `Decoder.decode`.
        positive_is_one: As for `Decoder.decode`.
        packed: If true, hard bits and messages are packed into bytes.

    Raises:
        InputError: The options do not suit the code.

    Examples:
        >>> from parifold import Decoder, Encoder
        >>> code = Code("ccsds-turbo:k=1784,rate=1/2")
        >>> sent = Encoder(code).encode(np.ones((3, code.k)), sync=True).ravel()
        >>> stream = StreamDecoder(Decoder(code), sync=True)
        >>> stream.decode(1 - 2.0 * sent[100:5000]).positions
        array([], dtype=int64)
        >>> stream.decode(1 - 2.0 * sent[5000:]).positions
        array([3540, 7180])
        >>> stream.finish().totals.skipped
        3540
    """

    def __init__(
        self,
        decoder: Decoder,
        *,
        sync: bool = False,
        output: str = "message",
        stream_id: int | None = None,
        symbols: bool = False,
        modulation: Modulation = None,
        noise: float | None = None,
        sigma: float | None = None,
        crossover: float | None = None,
        llr_scale: float | str | None = None,
        positive_is_one: bool = False,
        packed: bool = False,
    ) -> None:
        if any(np.ndim(np.asarray(level)) != 0 for level in (noise, sigma, crossover)):
            raise InputError("a stream's noise must be one number, as its frames are not known yet")
        self._decoder = decoder
        self._gives_packets = _is_transport_stream("output", output)
        self._are_symbols, self._are_bits = bool(symbols), crossover is not None
        self._packed = bool(packed)
        points = constellation_of(modulation)
        self._reading = sigma, crossover, llr_scale, bool(positive_is_one), points, noise
        identifier = whole_or_none("stream_id", stream_id, 255)
        options = _native.StreamOptions(
            bool(sync), self._gives_packets, identifier, False, False, None
        )
        self._handle = _native.StreamDecoder(decoder._handle, options)

    def decode(self, values: Any) -> DecodedStream:
        """Take the next piece of the stream, and return the frames that are then complete.

        Args:
            values: An array in host memory. Its values are taken in order, whatever its shape.
        """
        return self._result(self._feed(values))

    def finish(self) -> DecodedStream:
        """End the stream, and return what was held back until then.

        Raises:
            InputError: The stream had no frame at all.
        """
        return self._result([self._decoder._turns.run(self._handle.finish)])

    def _decode_whole(self, values: Any) -> DecodedStream:
        return self._result([*self._feed(values), self._decoder._turns.run(self._handle.finish)])

    def _feed(self, values: Any) -> list[_native._RawStream]:
        array = NUMPY.array(values).ravel()
        are_symbols = self._are_symbols or is_complex(array)
        if self._are_bits:
            length = len(array) * (8 if self._packed else 1)
            array = bit_frames(NUMPY, "hard bits", array, length, self._packed)[0]
        else:
            array = soft_values(NUMPY, NUMPY.components(array) if is_complex(array) else array)[0]
        reading = reading_of(False, are_symbols, *self._reading)
        if (last := self._decoder._collector.last) is not None:
            last.outwait()
        return [
            self._decoder._turns.run(
                self._handle.decode, reading, array[first : first + LONGEST_PIECE], self._packed
            )
            for first in range(0, len(array), LONGEST_PIECE)
        ]

    def _result(self, parts: Sequence[_native._RawStream]) -> DecodedStream:
        payload = np.frombuffer(bytearray().join(part[0] for part in parts), np.uint8)
        rows = np.frombuffer(bytearray().join(part[2] for part in parts), np.int64).reshape(-1, 9)
        lengths, positions, inverted, gaps, ok, iterations, _, nans, osd = rows.T
        counts = int(np.count_nonzero(ok == 0)), len(ok)
        decoder = self._decoder
        if hint := decoder._turns.run(self._handle.explain_failures, decoder._handle, *counts):
            warn(InputWarning(hint))
        return DecodedStream(
            None if self._gives_packets else self._messages(payload, lengths),
            payload.reshape(-1, PACKET_BYTES) if self._gives_packets else None,
            ok != 0,
            iterations,
            nans,
            osd != 0,
            positions,
            inverted != 0,
            gaps != 0,
            [name for part in parts for name in part[1]],
            StreamTotals(*self._handle.totals()),
        )

    def _messages(self, payload: NDArray[np.uint8], lengths: NDArray[np.int64]) -> Any:
        def bits_of(rows: NDArray[np.uint8], k: int) -> Array:
            return rows if self._packed else np.unpackbits(rows, -1, k).view(np.int8)

        code = self._decoder.code
        if not code._has_any_mode and (lengths == code.k).all():
            return bits_of(payload.reshape(-1, packed_bytes(code.k)), code.k)
        rows = np.split(payload, np.cumsum((lengths + 7) // 8))
        return [bits_of(row, k) for row, k in zip(rows, lengths, strict=False)]


class StreamEncoder:
    """Turns messages or a transport stream into the bits or symbols to send, on the CPU.

    For a whole stream, `Encoder.encode` with `sync=True` or `input="ts"` does the same in one call.

    Args:
        code: A `Code`, or a code's name.
        sync: If true, each frame follows its CCSDS marker, or is a PLFRAME of DVB-S2.
        input: "message", or "ts" for the bytes of a transport stream.
        high_efficiency: If true, the transport stream is sent in DVB-T2's high-efficiency mode.
        symbols: If true, the frames are complex symbols. `modulation` and PLFRAMEs imply this.
        modulation: As for `Decoder.decode`.
        packed: If true, messages and sent bits are packed into bytes.

    Raises:
        InputError: The options do not suit the code.

    Examples:
        >>> stream = StreamEncoder("dvb-s2:modcod=8psk-3/5,n=16200", input="ts", sync=True)
        >>> stream.encode((b"\\x47" + bytes(187)) * 10).shape, stream.finish().shape
        ((1, 5490), (1, 5490))
    """

    def __init__(
        self,
        code: Code | PathLike,
        *,
        sync: bool = False,
        input: str = "message",
        high_efficiency: bool = False,
        symbols: bool = False,
        modulation: Modulation = None,
        packed: bool = False,
    ) -> None:
        self._code = as_code(code)
        self._takes_packets = _is_transport_stream("input", input)
        self._packed = bool(packed)
        self._gives_symbols = bool(
            symbols or modulation is not None or (sync and self._code.name.startswith("dvb"))
        )
        options = _native.StreamOptions(
            bool(sync),
            self._takes_packets,
            None,
            bool(high_efficiency),
            self._gives_symbols,
            constellation_of(modulation),
        )
        self._handle = _native.StreamEncoder(self._code._handle, options)
        self._turns = Turns("stream")

    def encode(self, data: Any) -> Array:
        """Take whole messages, or the next bytes of the transport stream.

        Returns:
            The frames that are then complete, one in each row.
        """
        if self._takes_packets:
            array = (
                np.frombuffer(data, np.uint8)
                if isinstance(data, bytes | bytearray | memoryview)
                else NUMPY.array(data)
            )
            if array.dtype != np.uint8:
                raise InputError(f"a transport stream must be bytes or uint8, not {array.dtype}")
        else:
            array = bit_frames(NUMPY, "messages", NUMPY.array(data), self._code.k, self._packed)[0]
            if not self._packed:
                if ((array != 0) & (array != 1)).any():
                    raise InputError("messages must be 0 or 1")
                array = np.packbits(array != 0, -1)
        return self._frames(self._turns.run(self._handle.encode, np.ascontiguousarray(array)))

    def finish(self) -> Array:
        """End the stream, and return a transport stream's last frame, which may be partly filled.

        Raises:
            InputError: A transport stream ends inside a packet.
        """
        return self._frames(self._turns.run(self._handle.finish))

    def _frames(self, raw: bytearray) -> Array:
        length = self._handle.frame_length()
        if self._gives_symbols:
            return np.frombuffer(raw, np.complex64).reshape(-1, length)
        rows = np.frombuffer(raw, np.uint8).reshape(-1, packed_bytes(length))
        return rows if self._packed else np.unpackbits(rows, -1, length).view(np.int8)
