import sys
from collections.abc import Iterator
from typing import NoReturn

from ._libraries import TYPES, Array

ARRAYS = ("_outcomes", "bits", "blocks_ok", "extrinsic", "soft")
BOOL = TYPES["bool"]


class Decoded:
    """What `Decoder.decode` gives. It unpacks, and is indexed, as `bits, ok, iterations`.

    Each array has the input's batch shape in front, and is of the input's library and device; JAX's
    arrays on the CPU give NumPy's, as do TensorFlow's anywhere. `soft`, `extrinsic` and `blocks_ok`
    are None unless they were asked for.
    """

    __slots__ = ARRAYS

    bits: Array
    soft: Array
    extrinsic: Array
    blocks_ok: Array
    # A frame's `Outcome` in C++, as four int32.
    _outcomes: Array

    @property
    def ok(self) -> Array:
        """Whether the frame's CRC holds or, if it has none, every check."""
        is_torch = type(self._outcomes).__module__ == "torch"
        return self._outcomes.view(sys.modules["torch"].bool if is_torch else BOOL)[..., 0]

    @property
    def iterations(self) -> Array:
        return self._outcomes[..., 1]

    @property
    def unsatisfied(self) -> Array:
        """The checks, or CRCs, that fail."""
        return self._outcomes[..., 2]

    @property
    def nans(self) -> Array:
        """Input values that were NaN, and so counted as unknown."""
        return self._outcomes[..., 3]

    def __iter__(self) -> Iterator[Array]:
        return iter((self.bits, self.ok, self._outcomes[..., 1]))

    def __getitem__(self, index: int) -> Array:
        return tuple(self)[index]

    def __bool__(self) -> NoReturn:
        raise TypeError("a result is neither true nor false; test its `ok`, or `ok.all()`")

    def __repr__(self) -> str:
        return f"Decoded(bits={self.bits!r}, ok={self.ok!r}, iterations={self.iterations!r})"
