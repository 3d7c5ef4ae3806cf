"""A price as a function of PyTorch's autograd and of torch.func."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from ._array_job import ArrayJob, refuse_second_derivative


def _like(inputs: Sequence[Any], array: Any) -> Any:
    """In the widest type of the real inputs, and on a GPU if any of them is."""
    types = [each.dtype for each in inputs if each.is_floating_point()] or [torch.get_default_dtype()]
    device = next((each.device for each in inputs if each.device.type != "cpu"), "cpu")
    return torch.as_tensor(array).to(device, functools.reduce(torch.promote_types, types, torch.float32))


class _Slopes(torch.autograd.Function):  # type: ignore[misc]
    """Passes on the Greeks as a function of the inputs, so that a second derivative raises and is not taken for 0."""

    generate_vmap_rule = True

    @staticmethod
    def forward(slopes: Any, *inputs: Any) -> Any:
        return slopes.clone()

    @staticmethod
    def setup_context(context: Any, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def backward(context: Any, *derivatives: Any) -> Any:
        refuse_second_derivative()

    jvp = backward


class _Price(torch.autograd.Function):  # type: ignore[misc]
    """Its outputs are the price, and then its slopes by each input."""

    @staticmethod
    def forward(job: ArrayJob, *inputs: Any) -> tuple[Any, ...]:
        return tuple(_like(inputs, each) for each in job.price_and_slopes(inputs))

    @staticmethod
    def setup_context(context: Any, arguments: tuple[Any, ...], outputs: tuple[Any, ...]) -> None:
        context.job, *inputs = arguments
        context.mark_non_differentiable(*outputs[1:])
        context.set_materialize_grads(False)
        context.save_for_backward(*inputs, *outputs[1:])
        context.save_for_forward(*inputs, *outputs[1:])

    @staticmethod
    def _input_and_slopes(context: Any, position: int) -> tuple[Any, Any]:
        context.job.require_slope(position)
        saved = context.saved_tensors
        count = len(saved) // 2
        return saved[position], _Slopes.apply(saved[count + position], *saved[:count])

    @staticmethod
    def backward(context: Any, weights: Any, *unused: Any) -> tuple[Any, ...]:
        gradients: list[Any] = [None] * len(context.needs_input_grad)
        for position, is_needed in enumerate(context.needs_input_grad[1:]):
            if is_needed and weights is not None:
                given, slopes = _Price._input_and_slopes(context, position)
                gradients[1 + position] = torch.tensordot(weights, slopes, weights.ndim).to(given.device, given.dtype)
        return tuple(gradients)

    @staticmethod
    def jvp(context: Any, unused: None, *tangents: Any) -> tuple[Any, ...]:
        change = 0
        for position, tangent in enumerate(tangents):
            if tangent is not None:
                slopes = _Price._input_and_slopes(context, position)[1]
                change = change + torch.tensordot(slopes, tangent.to(slopes.device, slopes.dtype), tangent.ndim)
        return change, *(None for _ in tangents)

    @staticmethod
    def vmap(info: Any, axes: tuple[int | None, ...], job: ArrayJob, *inputs: Any) -> tuple[Any, Any]:
        """Each member of a batch is a run of its own."""
        pairs = list(zip(inputs, axes[1:], strict=True))
        runs = [
            _Price.apply(job, *(each if axis is None else each.select(axis, member) for each, axis in pairs))
            for member in range(info.batch_size)
        ]
        return tuple(map(torch.stack, zip(*runs, strict=True))), (0,) * (1 + len(inputs))


@torch.compiler.disable  # type: ignore[misc]
def torch_price(job: ArrayJob, arrays: list[Any]) -> Any:
    return _Price.apply(job, *arrays)[0]
