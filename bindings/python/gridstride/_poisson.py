"""Poisson's equation, with a coefficient and a Helmholtz term."""

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _native
from ._call import Call
from ._context import Device
from ._errors import InputError
from ._grids import for_each_axis
from ._labels import Labels
from ._libraries import Array

Sides: TypeAlias = Literal["neumann", "periodic"]


class Electrode(NamedTuple):
    """`charge` is the flux of -c grad(u) out of it: for a unit of depth in 2D, or for the whole of a revolution."""

    number: int
    first_node: tuple[int, ...]
    nodes: int
    potential: float
    charge: float


class _Solution(NamedTuple):
    u: Array
    method: str
    iterations: int
    residual: float
    singular: bool


class PoissonResult(_Solution):
    """`residual` is relative, over the free nodes. If `singular`, no node was fixed and the mean of `u` is zero.

    `capacitance[i, j]` is the charge on electrode i when j is at 1 and every other fixed node is at 0.
    """

    electrodes: Sequence[Electrode] = ()
    capacitance: Array = None


def _inner_radius(labels: Labels) -> float:
    radii = labels.coordinates(-1) or [0.0]
    if radii[-1] < radii[0]:
        raise InputError("the radius must rise along the last axis")
    return radii[0]


def _spacings(labels: Labels) -> list[float]:
    coordinates = labels.all_coordinates()
    if coordinates is None:
        return [1.0]
    steps = []
    for axis, places in enumerate(coordinates):
        step = _native.even_spacing(places) if len(places) > 1 else 1.0
        if step is None:
            raise InputError(f"the coordinates of axis {axis} are not evenly spaced, as poisson() needs")
        steps.append(abs(step))
    return steps


def poisson(
    fixed: Array = None,
    source: Array = None,
    *,
    spacing: float | Sequence[float] | None = None,
    sides: Sides | Sequence[Sides] = "neumann",
    coefficient: float | Array = 1.0,
    helmholtz: float | Array = 0.0,
    axisymmetric: bool = False,
    inner_radius: float | None = None,
    slopes: Mapping[tuple[int | str, Literal["start", "end"]], float | Array] | None = None,
    charges: bool = False,
    capacitance: bool = False,
    electrodes: Array = None,
    tolerance: float | None = None,
    max_iterations: int = 1000,
    method: Literal["auto", "multigrid", "transforms"] = "auto",
    balance: bool = False,
    out: Array = None,
    device: Device = None,
) -> PoissonResult:
    """Solves div(coefficient grad(u)) + helmholtz u = source on the nodes of a grid with up to three axes.

    `fixed` holds u where that is given and NaN where it is free; without it all nodes are free. A free node on a side
    has zero slope there, unless its axis is periodic or `slopes` gives the outward one, as in `{(0, "end"): 1.5}`.
    `spacing` and `inner_radius` default to xarray's coordinates, or 1 and 0.
    An `axisymmetric` grid is [z, r]. `balance` subtracts the mean of a source that no fixed node could absorb.
    Raises NotConverged.

    `charges` and `capacitance` report on the electrodes. Those are the sets of fixed nodes that touch and have one
    value, unless `electrodes` numbers them from 1.
    """
    labels = Labels(fixed, source, coefficient, helmholtz)
    given = [labels.bare(array) for array in (fixed, source) if array is not None]
    if not given:
        raise InputError("give fixed, source or both")
    call = Call(device, *given, labels.bare(coefficient), labels.bare(helmholtz), labels.bare(out))
    operands = call.floats(*given)
    first = operands[0]
    if fixed is None:
        operands.insert(0, call.output(first.shape, first.dtype))
        call(_native.spread, call.take([math.nan], first.dtype).handle, operands[0].handle)
        operands[0] = call.take(call.result(operands[0]))
    u = call.output(first.shape, first.dtype, labels.bare(out))

    def node_values(values: Any) -> tuple[float, object]:
        values = labels.bare(values)
        if isinstance(values, numbers.Real) or getattr(values, "ndim", 1) == 0:
            return float(values), None
        operands.extend(call.floats(values))
        return 0.0, operands[-1].handle

    steps = _spacings(labels) if spacing is None else for_each_axis(spacing)
    if inner_radius is None:
        inner_radius = _inner_radius(labels) if axisymmetric else 0.0
    settings = _native.PoissonSettings(steps, for_each_axis(sides), tolerance, max_iterations, method, bool(balance))
    settings.set_medium(*node_values(coefficient), *node_values(helmholtz))
    settings.set_geometry(bool(axisymmetric), inner_radius)
    for side, slope in (slopes or {}).items():
        if not isinstance(side, tuple) or len(side) != 2:
            raise InputError(f"a key of slopes must be an axis and 'start' or 'end', not {side!r}")
        settings.add_slope(labels.axis(side[0]), side[1], *node_values(slope))
    settings.set_report(bool(charges), bool(capacitance), None if electrodes is None else node_values(electrodes)[1])
    arrays = operands[0].handle, None if source is None else operands[1].handle, u.handle
    *facts, found, matrix = call(_native.poisson, *arrays, settings)
    result = PoissonResult(labels.put_on(call.result(u)), *facts)
    result.electrodes = [Electrode(number, tuple(node), *rest) for number, node, *rest in found]
    if capacitance:
        import numpy

        result.capacitance = numpy.array(matrix)
    return result
