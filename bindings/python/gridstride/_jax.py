"""A price as a function that JAX can differentiate, compile and map."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy

from ._array_job import ArrayJob, refuse_second_derivative


def _on_host(function: Callable[[Sequence[Any]], list[Any]], shapes: list[tuple[int, ...]], inputs: Any) -> Any:
    """Returns function(inputs), which is a list of arrays of those shapes. Only traced inputs need a callback."""
    reals = [each.dtype for each in inputs if jax.numpy.issubdtype(each.dtype, jax.numpy.floating)]
    dtype = jax.numpy.result_type(jax.numpy.float32, *reals) if reals else jax.numpy.result_type(float)

    def run(*values: Any) -> list[Any]:
        return [numpy.asarray(each, dtype) for each in function([numpy.asarray(value) for value in values])]

    @jax.custom_jvp  # type: ignore[misc]
    def call(*values: Any) -> Any:
        if not any(isinstance(value, jax.core.Tracer) for value in values):
            return [jax.numpy.asarray(each) for each in run(*values)]
        types = [jax.ShapeDtypeStruct(shape, dtype) for shape in shapes]
        return jax.pure_callback(run, types, *values, vmap_method="sequential")

    call.defjvp(lambda *_: refuse_second_derivative())
    return call(*inputs)


def _price_and_change(job: ArrayJob, inputs: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
    moved = [k for k, each in enumerate(tangents) if not isinstance(each, jax.custom_derivatives.SymbolicZero)]

    def run(values: Sequence[Any]) -> list[Any]:
        price, *slopes = job.price_and_slopes(values)
        for k in moved:
            job.require_slope(k)
        return [price, *(slopes[k] for k in moved)]

    price, *slopes = _on_host(run, [job.shape(), *(job.shape() + inputs[k].shape for k in moved)], inputs)
    # A product and a sum keep full precision, where a GPU's matrix product might not.
    changes = (
        (slope * tangents[k]).sum(range(price.ndim, slope.ndim), price.dtype)
        for k, slope in zip(moved, slopes, strict=True)
    )
    return price, sum(changes, jax.numpy.zeros_like(price))


def jax_price(job: ArrayJob, arrays: list[Any]) -> Any:
    @jax.custom_jvp  # type: ignore[misc]
    def price(*inputs: Any) -> Any:
        return _on_host(lambda values: [job.price(values)], [job.shape()], inputs)[0]

    price.defjvp(functools.partial(_price_and_change, job), symbolic_zeros=True)
    return price(*arrays)
