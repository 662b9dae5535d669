"""Arrays of frames, between the caller's form and the library's."""

from functools import cache
from itertools import pairwise
from typing import Any

from .._errors import InputError
from .libraries import Array, NumPy, Shape

# Kernels read these as they are. In host memory, the library's threads convert the wide ones.
SOFT_TYPES = {"float32", "float16", "int16", "int8"}
HOST_TYPES = SOFT_TYPES | {"float64", "int32", "int64"}
BYTE_TYPES = {"bool", "uint8", "int8"}


@cache
def _name_of(element: Any) -> str:
    name: str = getattr(element, "name", None) or str(element).removeprefix("torch.")
    return name


def is_complex(array: Array) -> bool:
    return _name_of(array.dtype).startswith("complex")


def real_type_of(name: str, array: Array) -> str:
    element = _name_of(array.dtype)
    if not element.startswith(("float", "bfloat", "int", "uint", "bool")):
        raise TypeError(f"{name} must be real numbers, not {element}")
    return element


def packed_bytes(bits: int) -> int:
    return (bits + 7) // 8


def is_lowest_bit_first(packed: object, is_error_model: bool) -> bool:
    """From the argument `packed`, which may name NumPy's `bitorder`."""
    if isinstance(packed, str):
        if packed not in ("big", "little"):
            raise InputError(f"packed must be True, False, 'big' or 'little', not {packed!r}")
    elif packed and is_error_model:
        raise InputError(
            "Stim packs bits in another order than numpy.packbits does; give packed='little' for "
            "Stim's, or packed='big'"
        )
    return packed == "little"


def reversed_bits(packed: Array) -> Array:
    """Those of each uint8, in an array of any library."""
    packed = packed << 4 | packed >> 4
    packed = (packed & 0x33) << 2 | (packed >> 2 & 0x33)
    return (packed & 0x55) << 1 | (packed >> 1 & 0x55)


def broadcasts(shape: Shape, batch: Shape) -> bool:
    lengths = zip(reversed(shape), reversed(batch), strict=False)
    return len(shape) <= len(batch) and all(own in (1, wanted) for own, wanted in lengths)


def batch_of(name: str, array: Array, length: int, unit: str) -> Shape:
    """The shape before the last axis, which must have this length."""
    shape = tuple(array.shape)
    if shape and shape[-1] == length:
        return shape[:-1]
    hint = "; its transpose would fit" if len(shape) == 2 and shape[0] == length else ""
    if unit == "bits" and shape[-1:] == (packed_bytes(length),):
        hint = "; if they are packed, give packed="
    if len(shape) == 1 and length and shape[0] and shape[0] % length == 0:
        hint = f"; reshape(-1, {length}) would fit"
    raise InputError(
        f"{name} must have {length} {unit} on the last axis, but the shape is {shape}{hint}"
    )


def _is_read_in_place(library: NumPy, array: Array) -> bool:
    """Whether it is in host memory, with one stride from each frame to the next."""
    if (strides := library.strides(array)) is None:
        return False
    axes = [axis for axis in zip(array.shape[:-1], strides, strict=False) if axis[0] != 1]
    return all(outer == length * inner for (_, outer), (length, inner) in pairwise(axes))


def soft_values(library: NumPy, array: Array) -> tuple[Array, bool]:
    """In a type that the decoder reads, and whether integers have become floats for that."""
    element = _name_of(array.dtype)
    if element in HOST_TYPES and _is_read_in_place(library, array):
        return array, False
    if element in SOFT_TYPES:
        return library.converted(array, element), False
    if real_type_of("values", array).startswith(("uint", "bool")):
        raise InputError(
            f"soft values need a signed type, not {element}; hard bits need crossover="
        )
    return library.converted(array, "float32"), element.startswith("int")


def bit_frames(
    library: NumPy, name: str, array: Array, bits: int, is_packed: bool, is_little: bool = False
) -> tuple[Array, Shape]:
    """Frames of this many bits, in a type that the library reads, and the shape of their batch."""
    element = real_type_of(name, array)
    if is_packed:
        if element != "uint8":
            raise InputError(f"{name} must be uint8 if they are packed, not {element}")
        batch = batch_of(name, array, packed_bytes(bits), "bytes")
        return library.converted(reversed_bits(array) if is_little else array, "uint8"), batch

    batch = batch_of(name, array, bits, "bits")
    if element in HOST_TYPES | BYTE_TYPES and _is_read_in_place(library, array):
        return array, batch
    if element != "bool" and 0 not in batch:
        _require_bits(library, name, array)
    return library.converted(array, element if element in BYTE_TYPES else "uint8"), batch


def _require_bits(library: NumPy, name: str, array: Array) -> None:
    if array.itemsize == 1 and (not library.may_wait or 0 <= array.min() <= array.max() <= 1):
        return
    wrong = (array != 0) & (array != 1)
    if wrong.any():
        raise InputError(f"{name} must be 0 or 1, not {array[wrong][0].item()}")
