"""What differs between libraries of arrays. None is imported before one of its arrays is seen."""

import importlib
import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

from . import _native
from ._context import NO_STREAM, Context
from ._errors import InputError

Array: TypeAlias = Any
"""A NumPy, CuPy, PyTorch or JAX array, or whatever NumPy can make one of."""

_DLPACK_GPUS = (2, 13)  # device and managed memory


class Library:
    """NumPy, and the interface of the others. `gpu` is -1 for the host."""

    writable = True

    def __init__(self, module: Any) -> None:
        self.module = module
        self._names: dict[Any, str] = {}

    def array(self, given: Array) -> Array:
        if isinstance(given, self.module.ma.MaskedArray):
            raise InputError("a masked array would lose its mask; pass array.filled(...) or array.compressed()")
        if hasattr(given, "__dlpack__") and not hasattr(given, "__array__"):
            return self.module.from_dlpack(given)
        return self.module.asarray(given)

    def gpu_of(self, array: Array) -> int:
        return -1

    def dtype_of(self, array: Array) -> str:
        name = self._names.get(array.dtype)
        if name is None:
            name = self._names[array.dtype] = getattr(array.dtype, "name", None) or str(array.dtype).rpartition(".")[2]
        return name

    def supported(self, dtype: str) -> str:
        return dtype

    def converted(self, array: Array, dtype: str) -> Array:
        """In C order. It is the same array if it already is."""
        return self.module.asarray(array, dtype, order="C", copy=None if array.flags.aligned else True)

    def stream(self, gpu: int) -> int:
        """The one that the caller is working on."""
        return NO_STREAM

    def exported(self, array: Array, stream: int | None) -> object:
        """For the compiled part. The library makes `stream` wait for the array, unless it is NO_STREAM."""
        return array

    def empty(self, context: Context, gpu: int, shape: Sequence[int], dtype: str) -> Array:
        return self.module.empty(shape, dtype)

    def finished(self, output: Array) -> Array:
        """Of what empty() made, once it is written."""
        return output

    def changed(self, output: Array) -> Array:
        """Of the caller's own, once it is written."""
        return output

    def to_numpy(self, array: Array) -> Array:
        return array


class CuPy(Library):
    def array(self, given: Array) -> Array:
        return given

    def gpu_of(self, array: Array) -> int:
        return int(array.device.id)

    def converted(self, array: Array, dtype: str) -> Array:
        if array.flags.c_contiguous and self.dtype_of(array) == dtype:
            return array
        with array.device:
            return array.astype(dtype, order="C")

    def stream(self, gpu: int) -> int:
        return int(self.module.cuda.get_current_stream(gpu).ptr)

    def exported(self, array: Array, stream: int | None) -> object:
        return array.__dlpack__(stream=stream)

    def empty(self, context: Context, gpu: int, shape: Sequence[int], dtype: str) -> Array:
        with self.module.cuda.Device(gpu):
            return self.module.empty(shape, dtype)

    def to_numpy(self, array: Array) -> Array:
        return array.get()


class PyTorch(Library):
    def array(self, given: Array) -> Array:
        if given.requires_grad:
            raise InputError("gridstride takes no part in autograd; pass tensor.detach()")
        return given

    def gpu_of(self, array: Array) -> int:
        return int(array.get_device()) if array.is_cuda else -1

    def converted(self, array: Array, dtype: str) -> Array:
        if self.dtype_of(array) != dtype:
            array = array.to(getattr(self.module, dtype))
        if array.is_conj() or array.is_neg():
            array = array.resolve_conj().resolve_neg()
        return array.contiguous()

    def stream(self, gpu: int) -> int:
        return int(self.module._C._cuda_getCurrentRawStream(gpu))  # as Triton does; the public call makes an object

    def exported(self, array: Array, stream: int | None) -> object:
        if stream in (NO_STREAM, None):
            return self.module.utils.dlpack.to_dlpack(array)  # ten times as quick
        with self.module.cuda.device(array.device):
            return array.__dlpack__(stream=stream)

    def empty(self, context: Context, gpu: int, shape: Sequence[int], dtype: str) -> Array:
        return self.module.empty(shape, dtype=getattr(self.module, dtype), device=gpu if gpu >= 0 else "cpu")

    def changed(self, output: Array) -> Array:
        self.module.autograd.graph.increment_version(output)  # so that a graph that saved it notices
        return output

    def to_numpy(self, array: Array) -> Array:
        return array.numpy(force=True)


class ArrayApi(Library):
    """JAX, and any other that follows the array API standard. It shows no stream, and cannot be written to."""

    writable = False

    def array(self, given: Array) -> Array:
        if not hasattr(given, "__dlpack_device__"):
            raise InputError("an array has no memory yet; gridstride cannot be called under jit, grad or vmap")
        return given

    def gpu_of(self, array: Array) -> int:
        kind, index = self.array(array).__dlpack_device__()
        return int(index) if kind in _DLPACK_GPUS else -1

    def supported(self, dtype: str) -> str:
        """JAX has no 64-bit types unless it is told to."""
        if not dtype.endswith(("int64", "float64", "128")):
            return dtype
        return str(self.module.result_type(getattr(self.module, dtype))).rpartition(".")[2]

    def converted(self, array: Array, dtype: str) -> Array:
        return array if self.dtype_of(array) == dtype else self.module.astype(array, getattr(self.module, dtype))

    def exported(self, array: Array, stream: int | None) -> object:
        return array.__dlpack__(stream=stream)

    def empty(self, context: Context, gpu: int, shape: Sequence[int], dtype: str) -> Array:
        return _native.new_array(context._session, gpu >= 0, shape, dtype)

    def finished(self, output: Array) -> Array:
        return self.module.from_dlpack(output)

    def to_numpy(self, array: Array) -> Array:
        return library_of(None).array(array)


_by_type: dict[type, Library] = {}
_by_module: dict[str, Library] = {}


def _recognised(array: Array) -> Library:
    kind: type[Library] = Library
    module = importlib.import_module("numpy")
    if isinstance(array, getattr(sys.modules.get("cupy"), "ndarray", ())):
        kind, module = CuPy, sys.modules["cupy"]
    elif isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ())):
        kind, module = PyTorch, sys.modules["torch"]
    elif hasattr(array, "__array_namespace__") and array.__array_namespace__() is not module:
        kind, module = ArrayApi, array.__array_namespace__()
    return _by_module.setdefault(module.__name__, kind(module))


def library_of(array: Array) -> Library:
    """NumPy's for anything that no other library owns."""
    return _by_type.get(type(array)) or _by_type.setdefault(type(array), _recognised(array))


def dtype_of(given: Array) -> str:
    library = library_of(given)
    return library.dtype_of(library.array(given))
