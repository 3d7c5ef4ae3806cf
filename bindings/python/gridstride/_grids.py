"""Derivatives, convolution and Fourier transforms."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

from . import _native
from ._call import Call
from ._context import Device
from ._errors import InputError
from ._labels import Labels
from ._libraries import Array, dtype_of, library_of

Method: TypeAlias = Literal["stencil", "spectral"]

_COMPLEX = {"float32": "complex64", "float64": "complex128"}
_REAL = {"complex64": "float32", "complex128": "float64"}


def _axis(spacing: float | Array, periodic: bool, period: float | None) -> tuple[Any, ...]:
    if not isinstance(spacing, float | int):
        points = library_of(spacing).to_numpy(library_of(spacing).array(spacing))
        if points.dtype.kind not in "iuf" or points.ndim > 1:
            raise InputError(f"spacing must be a number or a list of them, not {points.dtype} of shape {points.shape}")
        spacing = points.tolist()
    if not isinstance(spacing, list):
        return spacing, [], bool(periodic), period
    if not spacing:
        raise InputError("the coordinates are empty")
    return 1.0, spacing, bool(periodic), period


def for_each_axis(value: Any) -> list[Any]:
    """One for all axes, or one for each."""
    return (
        [value]
        if isinstance(value, str) or not hasattr(value, "__len__") or not getattr(value, "ndim", 1)
        else list(value)
    )


def derivative(
    f: Array,
    spacing: float | Array = None,
    *,
    axis: int | str = -1,
    order: int = 1,
    accuracy: int | None = None,
    periodic: bool = False,
    period: float | None = None,
    method: Method = "stencil",
    out: Array = None,
    device: Device = None,
) -> Array:
    """The derivative of `order` 1 to 4 along one axis.

    `spacing` is the distance between points, or their coordinates; periodic ones that are uneven also need their
    `period`. A stencil's error falls as the power `accuracy` of the spacing, 2 to 12. By default that is 8, or
    near an end as much as the values support. "spectral" is periodic.

    Without a `spacing` it is 1, or for xarray the axis's coordinates, with times in seconds. `axis` may be a name.
    """
    labels = Labels(f)
    f, out, axis = labels.bare(f), labels.bare(out), labels.axis(axis)
    if spacing is None:
        spacing = labels.coordinates(axis) or 1.0
    call = Call(device, f, out)
    (x,) = call.floats(f)
    y = call.output(x.shape, x.dtype, out)
    call(_native.derivative, x.handle, y.handle, axis, [_axis(spacing, periodic, period)], order, accuracy or 0, method)
    return labels.put_on(call.result(y))


def _over_all_axes(
    function: Callable[..., Any],
    f: Array,
    grid: tuple[Any, Any, Any],
    accuracy: int | None,
    method: str,
    out: Array,
    device: Device,
) -> Array:
    labels = Labels(f)
    f, out = labels.bare(f), labels.bare(out)
    if grid[0] is None:
        coordinates: Sequence[Any] = labels.all_coordinates() or [1.0]
        grid = (coordinates[0] if len(coordinates) == 1 else coordinates, *grid[1:])
    call = Call(device, f, out)
    (x,) = call.floats(f)
    y = call.output((len(x.shape), *x.shape) if function is _native.gradient else x.shape, x.dtype, out)
    lists = [for_each_axis(part) for part in grid]
    if len(x.shape) == 1 and len(lists[0]) > 1:
        lists[0] = [grid[0]]  # the coordinates of the one axis
    count = max(map(len, lists))
    if any(len(part) not in (1, count) for part in lists):
        raise InputError("spacing, periodic and period must each have one entry, or one for each axis")
    axes = [_axis(*(part[k % len(part)] for part in lists)) for k in range(count)]
    call(function, x.handle, y.handle, axes, accuracy or 0, method)
    return labels.put_on(call.result(y), stacked_as="direction" if function is _native.gradient else None)


def gradient(
    f: Array,
    spacing: float | Sequence[float | Array] | None = None,
    *,
    accuracy: int | None = None,
    periodic: bool | Sequence[bool] = False,
    period: float | Sequence[float | None] | None = None,
    method: Method = "stencil",
    out: Array = None,
    device: Device = None,
) -> Array:
    """result[k] is derivative() along axis k. `spacing`, `periodic` and `period` are for all axes, or for each."""
    return _over_all_axes(_native.gradient, f, (spacing, periodic, period), accuracy, method, out, device)


def laplacian(
    f: Array,
    spacing: float | Sequence[float | Array] | None = None,
    *,
    accuracy: int | None = None,
    periodic: bool | Sequence[bool] = False,
    period: float | Sequence[float | None] | None = None,
    method: Method = "stencil",
    out: Array = None,
    device: Device = None,
) -> Array:
    """The sum of the second derivatives along every axis, with the arguments of gradient()."""
    return _over_all_axes(_native.laplacian, f, (spacing, periodic, period), accuracy, method, out, device)


def convolve(
    x: Array,
    h: Array,
    mode: Literal["full", "same", "valid"] = "full",
    method: Literal["auto", "direct", "overlap", "whole"] = "auto",
    *,
    axis: int | str | None = None,
    edge: Literal["zero", "reflect", "nearest", "wrap", "mirror"] = "zero",
    out: Array = None,
    device: Device = None,
) -> Array:
    """As scipy.signal.convolve, for arrays with up to three axes. Integers give floats that are exact if they can be.

    With `axis`, `h` has one axis and filters each line of any `x` along that one. `edge` is what lies beyond the ends
    of `x`, with the meanings of scipy.ndimage.
    """
    labels = Labels(x)
    along = labels.shared_axis(h) if axis is None else labels.axis(axis)
    x, h, out = labels.bare(x), labels.bare(h, aligned=False), labels.bare(out, aligned=False)
    call = Call(device, x, h, out)
    if all(dtype_of(each).startswith(("int", "uint", "bool")) for each in (x, h)):
        a, b = (call.take(each, "uint64" if dtype_of(each) == "uint64" else "int64") for each in (x, h))
        dtype = call.library.supported("float64")
    else:
        a, b = call.floats(x, h)
        dtype = a.dtype
    y = call.output(_native.convolved_shape(a.shape, b.shape, mode, along), dtype, out)
    call(_native.convolve, a.handle, b.handle, y.handle, mode, method, edge, along)
    return labels.put_on_filtered(call.result(y))


def _complex_transform(function: Callable[..., Any], x: Array, dimensions: int, out: Array, device: Device) -> Array:
    call = Call(device, x, out)
    (given,) = call.floats(x, complex_=True)
    y = call.output(given.shape, given.dtype, out)
    call(function, given.handle, y.handle, dimensions)
    return call.result(y)


def fft(x: Array, *, dimensions: int = 1, out: Array = None, device: Device = None) -> Array:
    """As NumPy's fft, fft2 or fftn, over the last `dimensions` axes, 1 to 3. Any before them are a batch."""
    return _complex_transform(_native.fft, x, dimensions, out, device)


def ifft(x: Array, *, dimensions: int = 1, out: Array = None, device: Device = None) -> Array:
    """Undoes fft()."""
    return _complex_transform(_native.inverse_fft, x, dimensions, out, device)


def rfft(x: Array, *, dimensions: int = 1, out: Array = None, device: Device = None) -> Array:
    """fft() of reals, with n // 2 + 1 elements along the last axis."""
    call = Call(device, x, out)
    (given,) = call.floats(x)
    if given.dtype not in _COMPLEX:
        raise InputError("rfft() takes reals; use fft()")
    y = call.output((*given.shape[:-1], *(n // 2 + 1 for n in given.shape[-1:])), _COMPLEX[given.dtype], out)
    call(_native.fft, given.handle, y.handle, dimensions)
    return call.result(y)


def irfft(x: Array, n: int | None = None, *, dimensions: int = 1, out: Array = None, device: Device = None) -> Array:
    """Undoes rfft() of `n` reals along the last axis, by default an even number."""
    call = Call(device, x, out)
    (given,) = call.floats(x, complex_=True)
    last = (max(2 * (m - 1) if n is None else n, 0) for m in given.shape[-1:])
    y = call.output((*given.shape[:-1], *last), _REAL[given.dtype], out)
    call(_native.inverse_fft, given.handle, y.handle, dimensions)
    return call.result(y)


def fast_length(least: int) -> int:
    """The first even length from `least` on with no prime factor above 5. These transform fastest."""
    return _native.fast_length(least)
