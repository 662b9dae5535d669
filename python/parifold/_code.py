from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import (
    MOST_UINT64,
    PathLike,
    path_bytes,
    real,
    text,
    whole,
    whole_or_none,
    wrong_type,
)
from ._errors import InputError
from ._matrices import index_array, ones_of, table_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Code:
    """An immutable code, from a name, a matrix file, a NumPy array or a SciPy sparse matrix.

    `punctured` and `shortened` are variables of a matrix that are not sent; shortened ones are
    always 0. With `z`, the matrix holds the shifts of z by z circulants, and -1 for a zero block.
    `orientation` is for a file: "auto", "columns-first" or "rows-first". `format` says what the
    numbers are where they could mean two things, such as "rows" or "shifts-mod".
    `message_positions` says where the sender puts each message bit.

    >>> code = Code("nr-ldpc:bg=2,z=64")
    >>> code.n, code.k, code.sent
    (3328, 640, 3200)
    >>> hamming = Code([[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]])
    >>> hamming.k, hamming.H.shape
    (4, (3, 7))
    """

    def __init__(
        self,
        source: Any,
        *,
        z: int | None = None,
        orientation: str = "auto",
        punctured: Iterable[int] = (),
        shortened: Iterable[int] = (),
        format: str = "auto",
        message_positions: Iterable[int] = (),
    ) -> None:
        marks = (
            index_array("punctured", punctured),
            index_array("shortened", shortened),
            index_array("message_positions", message_positions),
        )
        format = text("format", format)
        z = whole_or_none("z", z)
        self._rebuild: Callable[[], Code] | None = None
        if isinstance(source, str | bytes | os.PathLike):
            name = path_bytes("the code's name", source)
            self._handle = _native.Code.parse(
                name, text("orientation", orientation), z, format, *marks
            )
            if not os.path.exists(name):  # noqa: PTH110
                self._rebuild = partial(Code, source)
        elif orientation != "auto":
            raise InputError(f"orientation={orientation!r} is for a file; transpose an array")
        elif z is None and format == "auto":
            self._handle = _native.Code.from_rows(*ones_of(source), *marks)
        else:
            self._handle = _native.Code.from_table(table_of(source), z, format, *marks)

    def adapted(self, rate: float, *, seed: int = 1, positions: int | None = None) -> Code:
        """This matrix, punctured to a higher rate or shortened to a lower one.

        The places follow from `seed`. `positions` is their number in all: by default, as few as
        the rate needs.

        >>> Code("long:rate=0.7,n=100000").adapted(0.68).sent
        93750
        """
        code = object.__new__(Code)
        code._handle = self._handle.adapted(
            real("rate", rate),
            whole("seed", seed, MOST_UINT64),
            whole_or_none("positions", positions),
        )
        code._rebuild = partial(Code.adapted, self, rate, seed=seed, positions=positions)
        return code

    @cached_property
    def name(self) -> str:
        return os.fsdecode(self._handle.name())

    @cached_property
    def n(self) -> int:
        """Variables, the punctured and shortened ones included."""
        return self._handle.n()

    @cached_property
    def k(self) -> int:
        """Message bits. For a matrix, n less its rank; see `k_is_bound`."""
        return self._handle.k()

    @cached_property
    def m(self) -> int:
        """Checks, the redundant ones included."""
        return self._handle.m()

    @cached_property
    def sent(self) -> int:
        """Bits sent for each frame, and so the values that `decode` takes."""
        return self._handle.sent()

    @property
    def rate(self) -> float:
        """k / sent."""
        return self.k / self.sent

    @property
    def edges(self) -> int:
        return self._handle.edges()

    @property
    def blocks(self) -> int:
        """The code blocks of a transport block; otherwise 1."""
        return self._handle.blocks()

    @cached_property
    def k_is_bound(self) -> bool:
        """True past 65,536 variables, where k is n - m, and there are syndromes but no encoder."""
        return self._handle.k_is_bound()

    @property
    def has_matrix(self) -> bool:
        """False for a turbo code, and for one with a CRC, rate matching or an outer code."""
        return self._handle.has_matrix()

    @property
    def H(self) -> csr_array[np.uint8]:
        """A copy of the m by n parity-check matrix. It needs `has_matrix`."""
        from scipy.sparse import csr_array

        starts, columns = map(_indices, self._handle.rows())
        return csr_array((np.ones(len(columns), np.uint8), columns, starts), (self.m, self.n))

    @property
    def message_positions(self) -> NDArray[np.int32]:
        """The variable that holds each message bit."""
        return _indices(self._handle.message_positions())

    @property
    def punctured_positions(self) -> NDArray[np.int32]:
        return _indices(self._handle.punctured_positions())

    @property
    def shortened_positions(self) -> NDArray[np.int32]:
        return _indices(self._handle.shortened_positions())

    @property
    def leaked_bits(self) -> int:
        """The most that a syndrome tells of the sent bits."""
        return self._handle.leaked_bits()

    @property
    def fingerprint(self) -> str:
        """16 hex digits that follow from the matrix and the positions that were given."""
        return self._handle.fingerprint()

    def save(self, path: PathLike) -> None:
        """Write the matrix as .alist, .qc, .mtx or .npz, which reads back as the same code."""
        self._handle.save(path_bytes("path", path))

    def __repr__(self) -> str:
        return f"<Code {self.name}: n={self.n}, sent={self.sent}>"

    def __reduce__(self) -> tuple[Callable[[], Code], tuple[()], dict[str, str]]:
        # A file may be gone or changed by then, so its matrix travels.
        rebuild = self._rebuild or partial(
            Code,
            self.H,
            punctured=self.punctured_positions,
            shortened=self.shortened_positions,
            message_positions=self.message_positions if self._handle.has_chosen_message() else (),
        )
        return rebuild, (), {"name": self.name}


def _indices(raw: bytes) -> NDArray[np.int32]:
    return np.frombuffer(raw, np.int32).copy()


def as_code(code: object) -> Code:
    """Wherever a Code is wanted, its name or its file will do."""
    if isinstance(code, Code):
        return code
    if isinstance(code, str | os.PathLike):
        return Code(code)
    raise wrong_type("code", "a Code, such as Code(H), or the name of one", code)
