"""xarray's labels: taken off a call's arrays, used for its axes and spacings, and put on its result."""

import sys
from typing import Any

from . import _native
from ._errors import InputError
from ._libraries import Array


def _is_labelled(array: Array) -> bool:
    return isinstance(array, getattr(sys.modules.get("xarray"), "DataArray", ()))


class Labels:
    """Those of the first DataArray among a call's arrays, with any coordinates that it lacks from the others.

    Without one, everything passes through unchanged.
    """

    def __init__(self, *arrays: Array) -> None:
        self._like: Any = None
        for array in filter(_is_labelled, arrays):
            like = array if self._like is None else self._like
            lacking = (set(array.indexes) & set(like.dims)) - set(like.coords)
            self._like = like.assign_coords({name: array[name].values for name in lacking})
        self.dimensions = [str(name) for name in getattr(self._like, "dims", ())]

    def bare(self, array: Array, *, aligned: bool = True) -> Array:
        """The values, with the axes that it shares in the labels' order. If `aligned`, its coordinates must agree."""
        if not _is_labelled(array):
            return array
        if self._like is None:
            return array.data
        if set(array.dims) <= set(self._like.dims):
            array = array.transpose(*(name for name in self._like.dims if name in array.dims))
        for name in set(array.indexes) & set(self._like.indexes) if aligned else ():
            if not array.indexes[name].equals(self._like.indexes[name]):
                raise InputError(f"two arrays have different coordinates along '{name}'")
        return array.data

    def axis(self, axis: int | str) -> int:
        if not isinstance(axis, str):
            return axis
        if self._like is None or axis not in self._like.dims:
            raise InputError(f"the array has no axis named '{axis}'; it has {getattr(self._like, 'dims', 'no names')}")
        return int(self._like.dims.index(axis))

    def shared_axis(self, taps: Array) -> int | None:
        """The axis that a filter is for, if its one dimension is named as one of the labels'."""
        if _is_labelled(taps) and self._like is not None and taps.ndim == 1 and taps.dims[0] in self._like.dims:
            return self.axis(taps.dims[0])
        return None

    def coordinates(self, axis: int) -> list[float] | None:
        """Times are in seconds. Even steps that were rounded to f32 are made even again."""
        if self._like is None or not -self._like.ndim <= axis < self._like.ndim:
            return None
        name = self._like.dims[axis]
        if name not in self._like.coords:
            return None
        places = self._like[name].values
        if places.dtype.kind in "mM":
            places = (places - places[:1]) / sys.modules["numpy"].timedelta64(1, "s")
        elif places.size and hasattr(places[0], "calendar"):  # cftime's dates
            return [(place - places[0]).total_seconds() for place in places]
        elif places.dtype.kind not in "iuf":
            raise InputError(f"the coordinates of '{name}' are not numbers or times")
        values: list[float] = places.tolist()
        step = _native.even_spacing(values) if places.dtype.name == "float32" else None
        return values if step is None else [values[0] + k * step for k in range(len(values))]

    def all_coordinates(self) -> list[list[float]] | None:
        """Those of every axis, or None if there are none. An axis of one point needs none."""
        shape = getattr(self._like, "shape", ())
        found = [self.coordinates(axis) if count > 1 else None for axis, count in enumerate(shape)]
        if all(each is None for each in found):
            return None
        if any(each is None and count > 1 for each, count in zip(found, shape, strict=True)):
            raise InputError("only some axes have coordinates, so give a spacing")
        return [each or [0.0] for each in found]

    def put_on(self, values: Array, *, stacked_as: str | None = None) -> Any:
        """`stacked_as` names a new first axis, which has an entry for each of the others."""
        like = self._like
        if like is None:
            return values
        if stacked_as:
            like = like.expand_dims({stacked_as: list(like.dims)})
        return type(like)(values, like.coords, like.dims, like.name)

    def put_on_filtered(self, values: Array) -> Any:
        """An axis that has shrunk keeps the middle of its coordinates, and one that has grown has none."""
        like = self._like
        if like is None:
            return values
        for name, before, after in zip(like.dims, like.shape, values.shape, strict=True):
            if after < before:
                first = (before - after + 1) // 2
                like = like.isel({name: slice(first, first + after)})
            elif after > before:
                like = like.drop_vars([key for key, places in like.coords.items() if name in places.dims])
        return type(like)(values, like.coords, like.dims, like.name, like.attrs)
