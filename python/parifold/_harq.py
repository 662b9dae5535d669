from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from . import _native
from ._arguments import PathLike, path_bytes
from ._collector import CallFuture
from ._turns import Result, Turns


class HarqBuffer:
    """Earlier transmissions of an LTE or NR block, which `Decoder.decode` adds the next one to.

    The first fixes the code and the number of frames. Later ones may change rv, g, e, qm
    and layers. Call `clear` before new data, or it is added to the sums of a block that has not
    passed. A call that raises, also by Ctrl-C, leaves the buffer as it was.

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
        """Make it ready for new data, of any code."""
        self._run(self._handle.clear)

    @property
    def empty(self) -> bool:
        return self._run(self._handle.empty)

    @staticmethod
    def load(path: PathLike) -> HarqBuffer:
        """Read the .npz file of `save`, or of the command's --harq."""
        harq = HarqBuffer()
        harq._handle = _native.HarqBuffer.load(path_bytes("path", path), False)
        return harq

    @staticmethod
    @contextmanager
    def locked(path: PathLike) -> Iterator[HarqBuffer]:
        """Load a file that other threads or processes use too, for a `with` statement.

        They wait until the statement ends, which saves the buffer unless there is an error. If
        there is no such file yet, the buffer is empty.
        """
        harq = HarqBuffer()
        harq._handle = _native.HarqBuffer.load(path_bytes("path", path), True)
        try:
            yield harq
            harq.save(path)
        finally:
            harq._handle.unlock()

    def save(self, path: PathLike) -> None:
        """It refuses to replace the file that was loaded if that has changed since."""
        self._run(self._handle.save, path_bytes("path", path))

    def _run(self, work: Callable[..., Result], *arguments: object) -> Result:
        if (future := self._in_flight()) is not None:
            future.outwait()
        return self._turns.run(work, *arguments)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a HarqBuffer cannot be copied or pickled; use `save` and `load`")
