"""One call on arrays: where it runs, in which type, and whose arrays it returns."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any

from ._context import NO_STREAM, Device, context_for
from ._errors import InputError
from ._libraries import Array, Library, dtype_of, library_of

_NARROW = {"float16", "bfloat16", "float32", "complex64"}
_FLOATS = {(False, False): "float32", (True, False): "float64", (False, True): "complex64", (True, True): "complex128"}
_COMPLEX = ("complex64", "complex128")
_WIDENED = {"float16": "float32", "bfloat16": "float32", "int8": "int32", "int16": "int32", "uint16": "uint32"}
_NUMBERS = ("float", "bfloat", "complex", "int", "uint", "bool")


class Operand:
    """An array in C order, and what the compiled part takes for it."""

    __slots__ = ("array", "dtype", "handle", "made", "shape")

    def __init__(self, array: Array, handle: object, shape: Sequence[int], dtype: str, made: bool = False) -> None:
        self.array = array
        self.handle = handle
        self.shape = shape
        self.dtype = dtype
        self.made = made


class Call:
    """Results are of the library and device of the first array that is on a GPU, or else of the first array."""

    __slots__ = ("_lead", "context", "gpu", "library", "stream")

    def __init__(self, device: Device, *arrays: Array, otherwise: str = "cpu") -> None:
        self.library = library_of(arrays[0] if arrays else None)
        self.gpu = -1
        self._lead = None
        mixed = False
        for array in arrays:
            if array is None:
                continue
            library = library_of(array)
            gpu = library.gpu_of(array)
            if gpu < 0:
                continue
            if self.gpu < 0:
                self.library, self.gpu, self._lead = library, gpu, array
            elif gpu != self.gpu:
                raise InputError(f"one array is on gpu:{self.gpu}, and another on gpu:{gpu}")
            mixed |= library is not self.library
        self.context = context_for(device, self.gpu, otherwise)
        self.stream = NO_STREAM if mixed or self.gpu < 0 else self.library.stream(self.gpu)

    def _exported(self, library: Library, array: Array, on_gpu: bool = False) -> object:
        if not (on_gpu or array is self._lead) and (self.gpu < 0 or library.gpu_of(array) < 0):
            return library.exported(array, None)
        # With one stream the compiled part orders the work both ways. Otherwise DLPack does, and the call waits.
        return library.exported(array, self.context._session.stream if self.stream == NO_STREAM else NO_STREAM)

    def take(self, given: Array, dtype: str | None = None) -> Operand:
        """By default in its own type, or the nearest that the solvers have."""
        library = library_of(given)
        array = library.array(given)
        own = library.dtype_of(array)
        if not own.startswith(_NUMBERS):
            raise InputError(f"an array holds {own}, and must hold numbers")
        dtype = dtype or _WIDENED.get(own, own)
        if own.startswith("complex") and not dtype.startswith("complex"):
            raise InputError("an array holds complex numbers, and must hold real ones")
        if library.supported(dtype) != dtype:
            array, library = library.to_numpy(array), library_of(None)
        array = library.converted(array, dtype)
        return Operand(array, self._exported(library, array), array.shape, dtype)

    def floats(self, *given: Array, complex_: bool = False) -> list[Operand]:
        """All in the widest precision among them. A list has no say beside an array, and integers ask for the most."""
        own = [dtype_of(each) for each in given]
        if len(own) == 1 and own[0] in (_COMPLEX if complex_ else _FLOATS.values()):
            return [self.take(given[0], own[0])]
        saying = [name for name, each in zip(own, given, strict=True) if not isinstance(each, list | tuple)]
        wide = not saying or any(name not in _NARROW for name in saying)
        dtype = _FLOATS[wide, complex_ or any(name.startswith("complex") for name in own)]
        if not any(name.startswith(("float", "complex")) and name not in _NARROW for name in saying):
            dtype = self.library.supported(dtype)
        return [self.take(each, dtype) for each in given]

    def unchanged(self, given: Array, dtype: str) -> Operand:
        """As take(), but it refuses what that would round, truncate or wrap."""
        library = library_of(given)
        if isinstance(given, list | tuple):  # NumPy would round large integers beside others
            array, own = library.module.array(given, dtype=object), "Python"
            try:
                operand = self.take(array.astype(dtype), dtype)
            except (ValueError, TypeError, OverflowError) as error:
                raise InputError(f"a list must hold numbers that {dtype} can: {error}") from None
            back = operand.array.astype(object)
            same = back == array
        else:
            array = library.array(given)
            own = library.dtype_of(array)
            operand = self.take(array, dtype)
            if own == dtype or (own in _NARROW and "float" in dtype):
                return operand
            array = array if library is library_of(operand.array) else library.to_numpy(array)
            back = library_of(array).converted(operand.array, own)
            same = (back == array) & ((operand.array < 0) == (array < 0))
        if not bool((same | ((array != array) & (back != back))).all()):
            raise InputError(f"an array holds {own} values that {dtype} cannot; convert them if that is meant")
        return operand

    def output(self, shape: Sequence[int], dtype: str, out: Array = None, narrowing: bool = False) -> Operand:
        """The solver checks the shape and type of the caller's own. `narrowing` lets JAX cut it to 32 bits."""
        if out is None:
            if not narrowing and self.library.supported(dtype) != dtype:
                raise InputError(f"the result is of {dtype}, which JAX has only with jax_enable_x64")
            array = self.library.empty(self.context, self.gpu, shape, dtype)
            handle = self._exported(self.library, array, self.gpu >= 0) if self.library.writable else array
            return Operand(array, handle, shape, dtype, made=True)
        library = library_of(out)
        own = library.array(out)
        if not library.writable or library.converted(own, library.dtype_of(own)) is not out:
            raise InputError("out must be a NumPy, CuPy or PyTorch array in C order, with no gaps")
        return Operand(out, self._exported(library, out), shape, dtype)

    def result(self, output: Operand) -> Array:
        return self.library.finished(output.array) if output.made else library_of(output.array).changed(output.array)

    def __call__(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(self.context._session, self.stream, *arguments)
        except TypeError as error:
            if "incompatible function arguments" not in str(error):
                raise
            simple = [each for each in arguments if isinstance(each, numbers.Number | str)]
            raise TypeError(f"an argument is of the wrong type or out of range, perhaps among {simple}") from None
