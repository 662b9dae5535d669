"""The libraries whose arrays pass in and out. None is imported unless the caller has it."""

import sys
from typing import Any

import numpy as np

from .. import _native
from .._calls.spare import SpareMemory
from .._errors import InputError

Array = Any
Shape = tuple[int, ...]

DLPACK_CUDA = 2
LEGACY_STREAM = 1
# NumPy is slow to look up a name.
TYPES = {
    name: np.dtype(name)
    for name in ("bool", "uint8", "int8", "int16", "int32", "float16", "float32")
}


class NumPy:
    """The others change what they must."""

    # The GPU that the arrays are on, and the CUDA stream that the caller works in.
    gpu: int | None = None
    stream: int | None = None
    # Whether what `output` gives must be `handed_over`.
    allocates_for_the_caller = False
    # Whether a check may make the caller wait for its stream.
    may_wait = True

    def array(self, values: object) -> Array:
        array = np.asarray(values)
        return array if array.flags.aligned else array.copy()

    def strides(self, array: Array) -> Shape | None:
        """None if the library's threads cannot read it where it is."""
        return array.strides if self.gpu is None and array.dtype.isnative else None

    def converted(self, array: Array, element: str) -> Array:
        """Contiguous, and a copy only if it must be."""
        if array.itemsize <= 4:
            return np.ascontiguousarray(array, TYPES[element])
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(array, TYPES[element])

    def output(self, spare: SpareMemory, kind: str, shape: Shape, element: str) -> Array:
        """An array to fill. The libraries of a GPU reuse its memory themselves."""
        return spare.empty(kind, shape, TYPES[element])

    def broadcast(self, array: Array, shape: Shape) -> Array:
        return np.broadcast_to(array, shape)

    def components(self, symbols: Array) -> Array:
        """I and Q in turn, along the last axis."""
        symbols = np.ascontiguousarray(symbols)
        return symbols.view(symbols.real.dtype)

    def symbols(self, components: Array) -> Array:
        """The other way, from float32."""
        return components.view(np.complex64)

    def lent(self, array: Array) -> object:
        """As the extension module takes it."""
        return array

    def handed_over(self, array: Array) -> Array:
        return array


class Torch(NumPy):
    def __init__(self, tensor: Array) -> None:
        self.torch = sys.modules["torch"]
        self.device = tensor.device
        if tensor.is_cuda:
            self.gpu = self.device.index
            self.stream = self.torch.cuda.current_stream(self.device).cuda_stream
        elif self.device.type != "cpu":
            raise InputError(f"a tensor must be on the CPU or on CUDA, not on {self.device}")

    def array(self, values: object) -> Array:
        return self.torch.as_tensor(values, device=self.device).detach().resolve_neg()

    def strides(self, array: Array) -> Shape | None:
        return tuple(array.stride()) if self.gpu is None else None

    def converted(self, array: Array, element: str) -> Array:
        return array.to(getattr(self.torch, element)).contiguous()

    def output(self, spare: SpareMemory, kind: str, shape: Shape, element: str) -> Array:
        # NumPy's empty arrays have strides of 0, which stop PyTorch viewing them as other types.
        if self.gpu is None and 0 not in shape:
            return self.torch.from_numpy(super().output(spare, kind, shape, element))
        return self.torch.empty(shape, dtype=getattr(self.torch, element), device=self.device)

    def broadcast(self, array: Array, shape: Shape) -> Array:
        return array.expand(shape)

    def components(self, symbols: Array) -> Array:
        return self.torch.view_as_real(symbols.resolve_conj().contiguous()).flatten(-2)

    def symbols(self, components: Array) -> Array:
        return components.view(self.torch.complex64)

    def lent(self, array: Array) -> object:
        return self.torch.utils.dlpack.to_dlpack(array)


class CuPy(NumPy):
    def __init__(self, array: Array) -> None:
        self.cupy = sys.modules["cupy"]
        self.device = array.device
        self.gpu = self.device.id
        self.stream = self.cupy.cuda.get_current_stream(self.gpu).ptr

    def array(self, values: object) -> Array:
        with self.device:
            return self.cupy.asarray(values)

    def converted(self, array: Array, element: str) -> Array:
        with self.device:
            return self.cupy.ascontiguousarray(array, element)

    def output(self, spare: SpareMemory, kind: str, shape: Shape, element: str) -> Array:
        with self.device:
            return self.cupy.empty(shape, element)

    def broadcast(self, array: Array, shape: Shape) -> Array:
        return self.cupy.broadcast_to(array, shape)

    def components(self, symbols: Array) -> Array:
        return self.converted(symbols, "complex64").view(np.float32)

    def lent(self, array: Array) -> object:
        # We work in its stream, so there is nothing to wait for.
        return array.__dlpack__(stream=-1)


class ArrayApi(NumPy):
    """JAX and its like, on CUDA. Their arrays cannot be written to, and their streams are hidden.

    So the outputs are in memory of ours, and are complete before they are handed over.
    """

    stream = LEGACY_STREAM
    allocates_for_the_caller = True

    def __init__(self, array: Array) -> None:
        self.namespace = array.__array_namespace__()
        self.device = array.device
        self.index = self.gpu = int(array.__dlpack_device__()[1])
        # Nothing else would keep a converted input until the stream has read it.
        self.held: list[Array] = []

    def array(self, values: object) -> Array:
        return self.namespace.asarray(values, device=self.device)

    def converted(self, array: Array, element: str) -> Array:
        return self.namespace.astype(array, getattr(self.namespace, element), copy=False)

    def output(self, spare: SpareMemory, kind: str, shape: Shape, element: str) -> Array:
        return _native.allocate(shape, element, self.index)

    def broadcast(self, array: Array, shape: Shape) -> Array:
        return self.namespace.broadcast_to(array, shape)

    def components(self, symbols: Array) -> Array:
        pairs = self.namespace.stack(
            [self.namespace.real(symbols), self.namespace.imag(symbols)], axis=-1
        )
        return self.namespace.reshape(pairs, (*symbols.shape[:-1], 2 * symbols.shape[-1]))

    def symbols(self, components: Array) -> Array:
        return components[..., ::2] + 1j * components[..., 1::2]

    def lent(self, array: Array) -> object:
        self.held.append(array)
        return array.__dlpack__(stream=LEGACY_STREAM)

    def handed_over(self, array: Array) -> Array:
        _native.wait(self.index, LEGACY_STREAM)
        self.held.clear()
        return self.namespace.from_dlpack(array)


class ThroughTheHost(NumPy):
    """CUDA tensors without the array API, such as TensorFlow's. The results are NumPy's.

    DLPack alone cannot convert a tensor or make one. Nor is TensorFlow's safe to read in place: it
    takes no stream, and may keep a GPU's int32 tensor in the host's memory.
    """

    def array(self, values: object) -> Array:
        problem = None
        try:
            if (array := super().array(values)).dtype != object:
                return array
        except (TypeError, RuntimeError) as error:
            problem = error
        raise InputError(
            f"NumPy cannot copy a {type(values).__name__} from the GPU, and it has no array API; "
            "wrap it with torch.from_dlpack or cupy.from_dlpack"
        ) from problem


NUMPY = NumPy()


def library_of(values: Any) -> NumPy:
    if type(values) is np.ndarray:
        return NUMPY
    if "torch" in sys.modules and isinstance(values, sys.modules["torch"].Tensor):
        return Torch(values)
    if "cupy" in sys.modules and isinstance(values, sys.modules["cupy"].ndarray):
        return CuPy(values)
    if hasattr(values, "__dlpack_device__") and values.__dlpack_device__()[0] == DLPACK_CUDA:
        has_array_api = hasattr(values, "__array_namespace__")
        return ArrayApi(values) if has_array_api else ThroughTheHost()
    return NUMPY
