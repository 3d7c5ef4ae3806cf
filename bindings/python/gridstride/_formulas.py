"""European options by the formulas of Black, Scholes and Bachelier, and their implied volatilities, on arrays."""

from typing import Any, Literal

from . import _native
from ._errors import InputError

_SIGNS = {"call": 1, "c": 1, "payer": 1, "cap": 1, "put": -1, "p": -1, "receiver": -1, "floor": -1}


def _numbers(name: str, given: Any) -> Any:
    import numpy

    array = numpy.asarray(given)
    if name == "side":
        words, where = numpy.unique(array.astype(str), return_inverse=True)
        for word in words.tolist():
            if word.strip().lower() not in _SIGNS:
                raise InputError(f"side is {word!r}; it must be call or put, or payer or receiver")
        return numpy.array([_SIGNS[word.strip().lower()] for word in words], float)[where].reshape(array.shape)
    try:
        if array.dtype.kind in "iufO":
            return array.astype(float)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} must hold plain numbers: years for a time, and decimals for a rate or a volatility")


class _Options:
    """The arguments of one call, broadcast together. The answers take the labels of any that pandas has."""

    def __init__(self, **given: Any) -> None:
        import numpy

        labelled = {name: each for name, each in given.items() if hasattr(each, "iloc")}
        self._labelled = next(iter(labelled.values()), None)
        for name, each in labelled.items():
            first = next(iter(labelled.values()))
            if each.ndim != first.ndim or not all(a.equals(b) for a, b in zip(each.axes, first.axes, strict=True)):
                raise InputError(f"{name} and {next(iter(labelled))} have different labels; align them first")
        arrays = {name: _numbers(name, each) for name, each in given.items()}
        try:
            self._terms = dict(zip(arrays, numpy.broadcast_arrays(*arrays.values()), strict=True))
        except ValueError:
            shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items() if array.ndim)
            raise InputError(f"these shapes do not broadcast together: {shapes}") from None

    def rows(self, last: str) -> Any:
        """A row for each option, as the compiled part takes it, which ends in the argument `last`."""
        import numpy

        terms = self._terms
        if "spot" in terms:
            for name in "rate", "dividend":
                if (abs(terms[name]) > 2).any():
                    raise InputError(f"{name} must be from -2 to 2, as a decimal: 0.05 is 5%")
            forward = terms["spot"] * numpy.exp((terms["rate"] - terms["dividend"]) * terms["expiry"])
            discount = numpy.exp(-terms["rate"] * terms["expiry"])
        else:
            forward, discount = terms["forward"], terms["discount"]
        shift = terms.get("displacement", 0)
        columns = terms["side"], forward + shift, terms["strike"] + shift, terms["expiry"], discount, terms[last]
        return numpy.stack([numpy.ravel(column) for column in columns], axis=1)

    def shaped(self, answers: Any) -> Any:
        shape = self._terms["side"].shape
        if self._labelled is not None and self._labelled.shape == shape:
            return type(self._labelled)(answers.reshape(shape), *self._labelled.axes)
        return answers.reshape(shape) if shape else float(answers[0])

    def prices(self, is_normal: bool) -> Any:
        rows = self.rows("volatility")
        _native.formula_prices(rows, is_normal, prices := rows[:, 0].copy())
        return self.shaped(prices)


def black_scholes(
    side: Any, *, spot: Any, strike: Any, expiry: Any, volatility: Any, rate: Any = 0, dividend: Any = 0
) -> Any:
    """The price of a European "call" or "put", where the rate and the dividend yield are continuously compounded.

    Every argument may be a number, an array, or a pandas series or frame, whose labels the result keeps. They broadcast
    together, and NaN gives NaN. The expiry is in years. For Greeks, or for Heston's model, see closed_form().

    >>> round(black_scholes("call", spot=100, strike=100, expiry=1, volatility=0.2, rate=0.03), 4)
    9.4134
    """
    terms = {"side": side, "strike": strike, "expiry": expiry, "volatility": volatility}
    return _Options(**terms, spot=spot, rate=rate, dividend=dividend).prices(False)


def black(
    side: Any, *, forward: Any, strike: Any, expiry: Any, volatility: Any, discount: Any = 1, displacement: Any = 0
) -> Any:
    """The price of an option on a forward that is lognormal once `displacement` is added, by Black (1976).

    `discount` is a discount factor, or for a "payer" or "receiver" swaption the annuity. The rest is as for
    black_scholes().
    """
    terms = {"side": side, "strike": strike, "expiry": expiry, "volatility": volatility}
    return _Options(**terms, forward=forward, discount=discount, displacement=displacement).prices(False)


def bachelier(side: Any, *, forward: Any, strike: Any, expiry: Any, volatility: Any, discount: Any = 1) -> Any:
    """The price of an option on a normal forward, whose volatility is 0.01 for 100 bp. The rest is as for black()."""
    terms = {"side": side, "strike": strike, "expiry": expiry, "volatility": volatility}
    return _Options(**terms, forward=forward, discount=discount).prices(True)


def implied_volatility(
    price: Any,
    side: Any,
    *,
    strike: Any,
    expiry: Any,
    spot: Any = None,
    rate: Any = None,
    dividend: Any = None,
    forward: Any = None,
    discount: Any = None,
    displacement: Any = None,
    formula: Literal["black", "bachelier"] = "black",
    errors: Literal["raise", "nan"] = "raise",
) -> Any:
    """The volatility at which an option has that price: lognormal, or with formula="bachelier" normal.

    Give either the `spot`, `rate` and `dividend` of black_scholes(), or the `forward` and `discount` of black().
    A price that no volatility gives is refused, or with errors="nan" gives NaN. The intrinsic value gives 0.

    >>> round(implied_volatility(9.4134, "call", strike=100, expiry=1, spot=100, rate=0.03), 4)
    0.2
    """
    if formula not in ("black", "bachelier") or errors not in ("raise", "nan"):
        raise InputError(f"formula must be black or bachelier, and errors raise or nan; not {formula!r} and {errors!r}")
    if spot is not None and forward is None and discount is None:
        market = {"spot": spot, "rate": 0 if rate is None else rate, "dividend": 0 if dividend is None else dividend}
    elif forward is not None and spot is None and rate is None and dividend is None:
        market = {"forward": forward, "discount": 1 if discount is None else discount}
    else:
        raise InputError("give either spot, with any rate and dividend, or forward, with any discount")
    shift = 0 if displacement is None else displacement
    options = _Options(price=price, side=side, strike=strike, expiry=expiry, displacement=shift, **market)
    rows = options.rows("price")
    _native.formula_volatilities(rows, formula == "bachelier", errors == "raise", volatilities := rows[:, 0].copy())
    return options.shaped(volatilities)
