import sys
from collections.abc import Iterator
from typing import NoReturn

from ._arrays.libraries import TYPES, Array

ARRAYS = ("_outcomes", "bits", "blocks_ok", "extrinsic", "osd", "soft")
BOOL = TYPES["bool"]


class Decoded:
    """The result of `Decoder.decode`.

    A result can be unpacked or indexed like the tuple `(bits, ok, iterations)`.

    The leading axes of each array are the input's batch shape. The arrays belong to the same
    library and device as the input, with two exceptions. JAX input on the CPU gives NumPy arrays,
    and so does TensorFlow input on any device.

    Attributes:
        bits: The decoded bits that the argument `output` selected.
        soft: The posterior LLRs of all n variables, or None if they were not requested.
        extrinsic: The posterior LLR minus the input LLR for each sent bit, or None if these were
            not requested.
        blocks_ok: Whether each LTE or NR code block passed, or None if this was not requested.
        osd: Whether each frame's bits came from OSD, or None for a decoder without `osd`.
    """

    __slots__ = ARRAYS

    bits: Array
    soft: Array
    extrinsic: Array
    blocks_ok: Array
    osd: Array
    # A frame's `Outcome` in C++, as four int32.
    _outcomes: Array

    @property
    def ok(self) -> Array:
        """Whether each frame passed the code's test: its CRC if it has one, or else its checks."""
        is_torch = type(self._outcomes).__module__ == "torch"
        return self._outcomes.view(sys.modules["torch"].bool if is_torch else BOOL)[..., 0]

    @property
    def iterations(self) -> Array:
        """The number of iterations that ran for each frame."""
        return self._outcomes[..., 1]

    @property
    def unsatisfied(self) -> Array:
        """The number of CRCs that fail in each frame or, without a CRC, of checks that fail."""
        return self._outcomes[..., 2]

    @property
    def nans(self) -> Array:
        """The number of NaN values in each frame's input. Those bits were treated as unknown."""
        return self._outcomes[..., 3]

    def __iter__(self) -> Iterator[Array]:
        return iter((self.bits, self.ok, self._outcomes[..., 1]))

    def __getitem__(self, index: int) -> Array:
        return tuple(self)[index]

    def __bool__(self) -> NoReturn:
        raise TypeError("a result is neither true nor false; test its `ok`, or `ok.all()`")

    def __repr__(self) -> str:
        return f"Decoded(bits={self.bits!r}, ok={self.ok!r}, iterations={self.iterations!r})"
