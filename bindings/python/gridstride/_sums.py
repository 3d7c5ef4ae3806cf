"""Sums that are the true result rounded once, and so have the same bits on every device."""

from typing import Literal

from . import _native
from ._call import Call, Operand
from ._context import Device
from ._libraries import Array, dtype_of


def _terms(call: Call, *given: Array) -> list[Operand]:
    """The solvers take reals, which must not round what was given."""
    kinds = {"float64" if isinstance(each, list | tuple) else dtype_of(each) for each in given}
    dtype = "float32" if kinds <= {"float32", "float16", "bfloat16"} else "float64"
    return [call.unchanged(each, dtype) for each in given]


def sum(values: Array, *, device: Device = None) -> float:
    """The exact sum of all the reals, rounded once to their precision."""
    call = Call(device, values)
    (x,) = _terms(call, values)
    return float(call(_native.sum, x.handle))


def dot(x: Array, y: Array, *, device: Device = None) -> float:
    """The exact sum of the products of two arrays of one size, rounded once to their precision."""
    call = Call(device, x, y)
    a, b = _terms(call, x, y)
    return float(call(_native.dot, a.handle, b.handle))


def segmented_sum(values: Array, offsets: Array = None, *, out: Array = None, device: Device = None) -> Array:
    """result[s] is the exact sum of values[offsets[s]:offsets[s + 1]]. Without offsets it sums along the last axis."""
    call = Call(device, values, offsets, out)
    (x,) = _terms(call, values)
    if offsets is None:
        sums = call.output(x.shape[:-1], x.dtype, out)
        call(_native.row_sums, x.handle, sums.handle)
    else:
        starts = call.unchanged(offsets, "int64")
        sums = call.output([max(n - 1, 0) for n in starts.shape], x.dtype, out)
        call(_native.segmented_sum, x.handle, starts.handle, sums.handle)
    return call.result(sums)


class ExactSum:
    """A total without error, for terms that come in parts. It can be pickled, and merged with `+`."""

    def __init__(self) -> None:
        self._total = _native.ExactSum()

    def add(self, x: Array, y: Array = None, *, device: Device = None) -> "ExactSum":
        """Adds all of `x`, or its products with `y`, and returns itself."""
        call = Call(device, x, y)
        handles = [operand.handle for operand in _terms(call, *([x] if y is None else [x, y]))]
        self._total.merge(call(_native.exact_sum if y is None else _native.exact_dot, *handles))
        return self

    def rounded(self, dtype: Literal["float32", "float64"] = "float64") -> float:
        """To the nearest number of that type."""
        return self._total.rounded(dtype)

    def __add__(self, other: "ExactSum") -> "ExactSum":
        if not isinstance(other, ExactSum):
            return NotImplemented
        both = ExactSum()
        both._total.merge(self._total)
        both._total.merge(other._total)
        return both

    def __copy__(self) -> "ExactSum":
        return self + ExactSum()

    def __float__(self) -> float:
        return self.rounded()

    def __repr__(self) -> str:
        return f"<gridstride.ExactSum of about {self.rounded()}>"
