"""One call on arrays: where it runs, in which type, and whose arrays it returns."""

from collections.abc import Callable, Sequence
from typing import Any

from ._context import NO_STREAM, Device, context_for
from ._errors import InputError
from ._libraries import Array, Library, library_of

_NARROW = {"float16", "bfloat16", "float32", "complex64"}
_FLOATS = {(False, False): "float32", (True, False): "float64", (False, True): "complex64", (True, True): "complex128"}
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
        array = library.converted(array, dtype)
        return Operand(array, self._exported(library, array), array.shape, dtype)

    def floats(self, *given: Array, complex_: bool = False) -> list[Operand]:
        """All in the widest precision among them. Integers count as f64, and a list has no say beside an array."""
        wide = None
        for each in given:
            library = library_of(each)
            own = library.dtype_of(library.array(each))
            complex_ |= own.startswith("complex")
            if not isinstance(each, list | tuple):
                wide = wide or own not in _NARROW
        dtype = self.library.supported(_FLOATS[wide is not False, complex_])
        return [self.take(each, dtype) for each in given]

    def whole_numbers(self, given: Array, dtype: str) -> Operand:
        """As take(), but it refuses what that would truncate or wrap."""
        library = library_of(given)
        array = library.array(given)
        own = library.dtype_of(array)
        operand = self.take(array, dtype)
        if (
            own != dtype
            and "int" in dtype
            and not bool(
                ((library.converted(operand.array, own) == array) & ((operand.array < 0) == (array < 0))).all()
            )
        ):
            raise InputError(f"an array holds {own} values that {dtype} cannot")
        return operand

    def output(self, shape: Sequence[int], dtype: str, out: Array = None) -> Operand:
        """The solver checks the shape and type of the caller's own."""
        if out is None:
            array = self.library.empty(self.context, self.gpu, shape, dtype)
            handle = self._exported(self.library, array, self.gpu >= 0) if self.library.writable else array
            return Operand(array, handle, shape, dtype, made=True)
        library = library_of(out)
        own = library.array(out)
        if not library.writable or library.converted(own, library.dtype_of(own)) is not out:
            raise InputError("out must be a NumPy, CuPy or PyTorch array in C order, with no gaps")
        return Operand(out, self._exported(library, out), shape, dtype)

    def result(self, output: Operand) -> Array:
        return self.library.finished(output.array) if output.made else output.array

    def __call__(self, function: Callable[..., Any], *arguments: object) -> Any:
        return function(self.context._session, self.stream, *arguments)
