from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from . import _native
from ._arguments import PathLike, path_bytes
from ._calls.collector import CallFuture
from ._calls.turns import Result, Turns


class HarqBuffer:
    """Holds the earlier transmissions of an LTE or NR block.

    This is the buffer of hybrid automatic repeat request (HARQ). Pass it to `Decoder.decode` with
    each transmission, and the decoder works on their sum.

    The first transmission fixes the code and the number of frames. A retransmission may change only
    `rv`, `g`, `e`, `qm`, `layers` and the scrambling. Call `clear` before each new payload.
    Otherwise, if the old block has not passed, the new data is added to it.

    A call that raises an exception, including `KeyboardInterrupt`, leaves the buffer unchanged.

    Examples:
        >>> import numpy as np
        >>> from parifold import Code, Decoder, Encoder
        >>> first, again = (Code(f"nr:tbs=1032,rate=0.8,g=1300,qm=2,rv={rv}") for rv in (0, 2))
        >>> random = np.random.default_rng(1)
        >>> payload = random.integers(0, 2, 1032)
        >>> decoder, harq = Decoder(first), HarqBuffer()
        >>> for code in (first, again):
        ...     samples = random.normal(1 - 2.0 * Encoder(code).encode(payload), 0.75)
        ...     print(decoder.decode(samples, sigma=0.75, code=code, harq=harq).ok)
        False
        True
    """

    def __init__(self) -> None:
        self._handle = _native.HarqBuffer()
        self._turns = Turns("HARQ buffer")
        self._in_flight: Callable[[], CallFuture[Any] | None] = lambda: None

    def clear(self) -> None:
        """Discard the stored transmissions, so that the buffer can take new data of any code."""
        self._run(self._handle.clear)

    @property
    def empty(self) -> bool:
        """Whether the buffer holds no transmission."""
        return self._run(self._handle.empty)

    @staticmethod
    def load(path: PathLike) -> HarqBuffer:
        """Read a buffer from an `.npz` file that `save` or the command's `--harq` wrote."""
        harq = HarqBuffer()
        harq._handle = _native.HarqBuffer.load(path_bytes("path", path), False)
        return harq

    @staticmethod
    @contextmanager
    def locked(path: PathLike) -> Iterator[HarqBuffer]:
        """Lock and read a file that other threads or processes also use.

        Write `with HarqBuffer.locked(path) as harq:`. Other users of the file wait until the `with`
        block ends. The buffer is then saved, unless the block raised an exception. If the file does
        not exist yet, the buffer starts empty.
        """
        harq = HarqBuffer()
        harq._handle = _native.HarqBuffer.load(path_bytes("path", path), True)
        try:
            yield harq
            harq.save(path)
        finally:
            harq._handle.unlock()

    def save(self, path: PathLike) -> None:
        """Write the buffer to an `.npz` file.

        Raises:
            InputError: The buffer was loaded from this file, and the file has changed since.
                Replacing the file would lose another transmission.
        """
        self._run(self._handle.save, path_bytes("path", path))

    def _run(self, work: Callable[..., Result], *arguments: object) -> Result:
        if (future := self._in_flight()) is not None:
            future.outwait()
        return self._turns.run(work, *arguments)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a HarqBuffer cannot be copied or pickled; use `save` and `load`")
