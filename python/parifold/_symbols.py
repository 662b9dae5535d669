"""Constellations, and arrays of complex symbols."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import wrong_type
from ._arrays.frames import broadcasts, real_type_of
from ._arrays.libraries import Array, NumPy, Shape
from ._errors import InputError

Modulation = str | ArrayLike | None

_named = lru_cache(maxsize=64)(_native.Constellation.named)


def constellation_of(modulation: Modulation) -> _native.Constellation | None:
    if modulation is None:
        return None
    if isinstance(modulation, str):
        return _named(modulation)
    points = np.asarray(modulation)
    if points.ndim != 1 or points.dtype.kind not in "cfi":
        raise wrong_type("modulation", "a name, or a list of complex points", modulation)
    return _native.Constellation.of_points(points.astype(np.complex64).view(np.float32))


def constellation(name: str) -> NDArray[np.complex64]:
    """Return the points of a built-in constellation, in the order of their labels.

    A label is a symbol's bits as a number, with the first sent bit as the most significant. The
    mean energy of the points is 1.

    Args:
        name: A name such as "qpsk", "8psk", "64qam" or "16apsk-3/4".

    Raises:
        InputError: There is no such constellation.

    Examples:
        >>> print(constellation("bpsk"))
        [ 1.+0.j -1.+0.j]
    """
    return np.frombuffer(_named(name).points(), np.complex64)


def variances(library: NumPy, noise: object, batch: Shape, symbols: int) -> Array:
    """One for each frame, or one for each symbol."""
    array = library.array(noise)
    real_type_of("noise", array)
    shape = tuple(array.shape)
    if shape[-1] != 1 and broadcasts(shape, (*batch, symbols)):
        wanted = (*batch, symbols)
    elif broadcasts(shape, (*batch, 1)):
        wanted = (*batch, 1)
    elif broadcasts(shape, batch):
        wanted = batch
    else:
        raise InputError(
            f"noise has the shape {shape}, but the symbols have the shape {(*batch, symbols)}"
        )
    return library.converted(library.broadcast(array, wanted), "float32")
