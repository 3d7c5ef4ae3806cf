"""Building blocks over whole arrays. Unless one says otherwise, it works on the elements in C order."""

import math
from collections.abc import Sequence

from . import _native
from ._call import Call, Operand
from ._context import Device
from ._errors import InputError
from ._libraries import Array


def _shared_shape(x: Operand, y: Operand) -> Sequence[int]:
    if x.shape != y.shape:
        raise InputError(f"the shapes {tuple(x.shape)} and {tuple(y.shape)} differ, and nothing is broadcast")
    return x.shape


def axpy(a: float, x: Array, y: Array, *, out: Array = None, device: Device = None) -> Array:
    """a * x + y, for reals. With `out=y` it is one pass."""
    call = Call(device, x, y, out)
    first, second = call.floats(x, y)
    result = call.output(_shared_shape(first, second), second.dtype, out)
    call(_native.axpy, a, first.handle, second.handle, result.handle)
    return call.result(result)


def add(x: Array, y: Array, *, out: Array = None, device: Device = None) -> Array:
    """x + y, of one type and shape. Integers wrap."""
    call = Call(device, x, y, out)
    first, second = call.take(x), call.take(y)
    result = call.output(_shared_shape(first, second), first.dtype, out)
    call(_native.add, first.handle, second.handle, result.handle)
    return call.result(result)


def scan(values: Array, *, exclusive: bool = False, out: Array = None, device: Device = None) -> Array:
    """Running sums, in the shape of `values`. If `exclusive`, each leaves out its own element. Integers wrap."""
    call = Call(device, values, out)
    x = call.take(values)
    sums = call.output(x.shape, x.dtype, out)
    call(_native.exclusive_scan if exclusive else _native.inclusive_scan, x.handle, sums.handle)
    return call.result(sums)


def compact(values: Array, keep: Array, *, device: Device = None) -> Array:
    """The values whose `keep` is true, in order."""
    call = Call(device, values, keep)
    x = call.take(values)
    kept = call.output([math.prod(x.shape)], x.dtype)
    count = call(_native.compact, x.handle, call.take(keep, "bool").handle, kept.handle)
    return call.result(kept)[:count]


def sort(keys: Array, *, out: Array = None, device: Device = None) -> Array:
    """All the keys as one axis, smallest first. A NaN goes to the end of its sign. `out=keys` sorts in place."""
    call = Call(device, keys, out)
    x = call.take(keys)
    result = call.output([math.prod(x.shape)], x.dtype, out)
    call(_native.sort, x.handle, result.handle)
    return call.result(result)


def sort_by_key(keys: Array, values: Array, *, device: Device = None) -> tuple[Array, Array]:
    """A stable sort() of the keys, and the values that moved with them."""
    call = Call(device, keys, values)
    x, y = call.take(keys), call.take(values)
    first, second = (call.output([math.prod(each.shape)], each.dtype) for each in (x, y))
    call(_native.sort_by_key, x.handle, y.handle, first.handle, second.handle)
    return call.result(first), call.result(second)


def histogram(values: Array, bins: int, range: tuple[float, float], *, device: Device = None) -> Array:
    """The counts of numpy.histogram, for equal bins."""
    call = Call(device, values)
    counts = call.output([max(bins, 0)], "int64", narrowing=True)
    call(_native.histogram, call.take(values).handle, *range, counts.handle)
    return call.result(counts)


def transpose(array: Array, axes: Sequence[int] | None = None, *, out: Array = None, device: Device = None) -> Array:
    """A copy in C order whose axis k is axes[k] of `array`. By default the axes are reversed."""
    call = Call(device, array, out)
    x = call.take(array)
    rank = len(x.shape)
    order = list(range(rank))[::-1] if axes is None else [axis + rank if axis < 0 else axis for axis in axes]
    if not all(0 <= axis < rank for axis in order):
        raise InputError(f"axes {axes} do not fit an array with {rank}")
    result = call.output([x.shape[axis] for axis in order], x.dtype, out)
    call(_native.transpose, x.handle, result.handle, order)
    return call.result(result)


def copy_strided(array: Array, shape: Sequence[int], strides: Sequence[int], *, device: Device = None) -> Array:
    """result[i, j, ...] is element i * strides[0] + j * strides[1] + ... of `array`."""
    call = Call(device, array)
    x = call.take(array)
    result = call.output(shape, x.dtype)
    call(_native.copy_strided, x.handle, strides, result.handle)
    return call.result(result)
