from __future__ import annotations

import threading
from typing import NoReturn

from . import _native
from ._arguments import PathLike, path_bytes


class HarqBuffer:
    """Earlier transmissions of an LTE or NR block, which `Decoder.decode` adds the next one to.

    The first fixes the code and the number of frames. Later ones may change rv, g, e, qm
    and layers. Call `clear` before new data, or it is added to the sums of a block that has not
    passed.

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
        self._lock = threading.Lock()

    def clear(self) -> None:
        """Make it ready for new data, of any code."""
        with self._lock:
            self._handle.clear()

    @property
    def empty(self) -> bool:
        with self._lock:
            return self._handle.empty()

    @staticmethod
    def load(path: PathLike) -> HarqBuffer:
        """Read the .npz file of `save`, or of the command's --harq."""
        harq = HarqBuffer()
        harq._handle = _native.HarqBuffer.load(path_bytes("path", path))
        return harq

    def save(self, path: PathLike) -> None:
        with self._lock:
            self._handle.save(path_bytes("path", path))

    def __reduce__(self) -> NoReturn:
        raise TypeError("a HarqBuffer cannot be copied or pickled; use `save` and `load`")
