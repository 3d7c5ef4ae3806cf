"""The names that a payoff script calls, so that editors and type checkers accept one written as a function.

gridstride reads such a function's source and never runs it, so each of these raises if it is called. A time is in
years from today, and a script sees a date among its terms as such a time.

>>> from gridstride import price
>>> def digital(expiry: float, strike: float = 100) -> None:
...     if spot(expiry) > strike:
...         pay(1, expiry)
>>> model = {"type": "black-scholes", "spot": 100, "rate": 0.03, "volatility": 0.2}
>>> round(price(model=model, book=[{"type": "script", "script": digital, "terms": {"expiry": 1}}]).price.value, 1)
0.5
"""

from collections.abc import Sequence
from typing import NoReturn, overload

__all__ = ["bond", "cancel", "exercise", "exp", "log", "pay", "rate", "spot", "sqrt", "swap_rate"]


def _refuse_call(name: str) -> NoReturn:
    raise RuntimeError(
        f"{name}() has a meaning only inside a script; give the function itself as a trade's script, without calling it"
    )


@overload
def spot(t: float, /) -> float: ...
@overload
def spot(name: str, t: float, /) -> float: ...
def spot(*name_and_time: str | float) -> float:
    """An asset's price at t. The name may be left out if the market has only one asset."""
    _refuse_call("spot")


def bond(t: float, maturity: float, /) -> float:
    """The price at t of 1 that is paid at the maturity."""
    _refuse_call("bond")


def rate(t: float, start: float, end: float, /) -> float:
    """The simple forward rate from start to end, as it is seen at t."""
    _refuse_call("rate")


def swap_rate(t: float, tenor: float | str, /) -> float:
    """The par rate of the standard swap that is traded at t. Its tenor is in years, or such as "10Y"."""
    _refuse_call("swap_rate")


def pay(amount: float, t: float, /) -> None:
    """The holder receives the amount at t. It may depend on nothing after t."""
    _refuse_call("pay")


def exercise(amount: float, t: float, /, *, regress_on: Sequence[float] = ()) -> None:
    """The holder may take the amount at t, and give up all that comes later. `regress_on` names what decides that."""
    _refuse_call("exercise")


def cancel(amount: float, t: float, /, *, regress_on: Sequence[float] = ()) -> None:
    """The issuer may pay the amount at t, and owe nothing later. `regress_on` names what decides that."""
    _refuse_call("cancel")


def exp(x: float, /) -> float:
    """The exponential."""
    _refuse_call("exp")


def log(x: float, /) -> float:
    """The natural logarithm."""
    _refuse_call("log")


def sqrt(x: float, /) -> float:
    """The square root."""
    _refuse_call("sqrt")
