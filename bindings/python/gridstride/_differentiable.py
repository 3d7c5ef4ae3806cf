"""A price as a differentiable function in PyTorch and JAX. Each is imported only when its arrays are given."""

from typing import Any

from ._array_job import ArrayJob, framework_of
from ._errors import InputError
from ._jobs import Job


def differentiable_price(job: Job | None = None, **arguments: Any) -> Any:
    """This is price(), where numbers may be arrays of PyTorch or JAX, and so is the result.

    The result is the book's price, or with per_trade=True a vector of its trades' prices. Its gradient is made of the
    adjoint Greeks of the same run, in reverse or forward mode, under jit and vmap too.

        spot = torch.tensor(100.0, requires_grad=True)
        model = BlackScholes(spot=spot, rate=0.03, volatility=0.2)
        differentiable_price(model=model, book=[European(side="call", expiry=1, strike=100)]).backward()
        spot.grad  # the delta

    It can be differentiated by:

    - Equity: each `spot`, flat `dividend`, `volatility` and parameter of Heston, the `rate`, and the `correlation`.
    - Rates: the curve's `forwards` and the model's `volatility`, as one number or as a vector.
    - Quotes: the values of a dictionary that is the curve's `file` or a model's `calibrate`.

    Any other number may be an array too, such as a strike under vmap. A derivative by it raises InputError. So does a
    second derivative, and one by a spot or a curve that would move a strike such as "atm" or "95%".

    The seed is fixed unless you change it, so an optimiser sees the same draws at each step. PyTorch cannot say
    beforehand whether a gradient will be wanted, so with it greeks="none" makes a run without one quicker.
    """
    arrays: list[Any] = []
    function = ArrayJob(job, arguments, arrays)
    frameworks = set(map(framework_of, arrays))
    if frameworks == {"torch"}:
        from ._torch import torch_price

        return torch_price(function, arrays)
    if frameworks == {"jax"}:
        from ._jax import jax_price

        return jax_price(function, arrays)
    raise InputError(
        "the job has arrays of both PyTorch and JAX"
        if frameworks
        else "the job has no array of PyTorch or JAX; for plain numbers, use price()"
    )
