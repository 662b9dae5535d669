"""Memory for large results, which is used again once the caller has dropped them.

The operating system clears each page of a fresh array, which takes as long as a GPU's decoding.
"""

from __future__ import annotations

import math
from typing import Any
from weakref import ref

import numpy as np
from numpy.typing import NDArray

LEAST_BYTES = 1 << 22


class SpareMemory:
    """It keeps at most one block for each kind of result."""

    def __init__(self) -> None:
        self.blocks: dict[str, NDArray[np.uint8]] = {}

    def empty(self, kind: str, shape: tuple[int, ...], element: np.dtype[Any]) -> NDArray[Any]:
        size = math.prod(shape) * element.itemsize
        if size < LEAST_BYTES:
            return np.empty(shape, element)
        block = self.blocks.pop(kind, None)
        # A result that is kept holds its whole block.
        if block is None or not size <= block.size <= size + size // 4:
            block = np.empty(size, np.uint8)
        return np.asarray(_Loan(self, kind, block))[:size].view(element).reshape(shape)


class _Loan:
    """The base of a result and of every view of it, so it ends after the last of them."""

    def __init__(self, lender: SpareMemory, kind: str, block: NDArray[np.uint8]) -> None:
        self.lender, self.kind, self.block = ref(lender), kind, block
        self.__array_interface__ = block.__array_interface__

    def __del__(self) -> None:
        if (lender := self.lender()) is not None:
            lender.blocks[self.kind] = self.block
