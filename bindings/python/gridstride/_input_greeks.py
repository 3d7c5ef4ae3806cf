"""Which of a result's Greeks is the derivative of the price by one number of its job."""

import datetime
import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from ._errors import InputError
from ._jobs import plain
from ._price_result import PriceResult

Place: TypeAlias = tuple[Any, ...]
"""The keys and positions that lead to a value, in a job or in a result's Greeks."""
Terms: TypeAlias = list[tuple[Place, float]]
"""A weighted sum of Greeks."""

_PARAMETERS = ("volatility", "v0", "kappa", "theta", "xi", "rho")
_YEARS = {"d": 1 / 365, "w": 7 / 365, "m": 1 / 12, "y": 1.0}
_SAME_DAY = 0.5 / 365
_EQUITY_INPUTS = (
    "an equity price has Greeks by spots, the rate, flat dividend yields, the models' parameters, correlations, and "
    "dictionaries of quotes"
)


def value_at(tree: Any, place: Place) -> Any:
    for key in place:
        tree = tree[key]
    return tree


@functools.lru_cache(maxsize=4096)
def _years(time: str, today: str | None) -> float:
    """Returns NaN for a text that is not years, a tenor or a date."""
    text = time.strip().lower()
    if re.fullmatch(r"\d*\.?\d+", text):
        return float(text)
    if re.fullmatch(r"([\d.]+ ?[dwmy])+", text):
        return sum(float(count) * _YEARS[unit] for count, unit in re.findall(r"([\d.]+) ?([dwmy])", text))
    if today and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return (datetime.date.fromisoformat(text) - datetime.date.fromisoformat(today)).days / 365
    return float("nan")


class InputGreeks:
    """`tables` are the whole job, with its assets as a list, and `result` is what it gave."""

    def __init__(self, tables: Mapping[str, Any], result: PriceResult) -> None:
        self._tables = tables
        self._model = tables.get("model") or {}
        self._assets = tables.get("asset") or []
        self._result = result
        self._greeks = result._data["greeks"]
        self._today = result._data["run"].get("date") or result._data["run"].get("curve_date")
        self._is_rates = "scheme" in result.run

    def terms(self, place: Place) -> Terms:
        """Raises InputError, saying why, unless the Greeks give the derivative of the price as a function of it."""
        try:
            terms = self._rates_terms(place) if self._is_rates else self._equity_terms(place)
            for greek, _ in terms:
                value_at(self._greeks, greek)
        except KeyError as error:
            raise InputError(f"the run has no Greek {error}; it needs greeks='all', or see its warnings") from None
        return terms

    def _rates_terms(self, place: Place) -> Terms:
        if place[0] == "curve" and place[1] in ("forwards", "file"):
            self._require_fixed_strikes()
            if self._model.get("file") is not None:
                raise InputError("a saved model's curve risk assumes a new fit; give the quotes as `calibrate` instead")
        match place:
            case ("curve", "forwards", *_) | ("model", "volatility", *_):
                return self._listed(place)
            case ("curve", "file", tenor):
                return self._curve_quote(tenor)
            case ("model", "calibrate", (expiry, tenor)):
                labels = [quote["label"].split("x") for quote in self._greeks["vol_quotes"]]
                return [(("vol_quotes", self._position(labels, [expiry, tenor])), 1)]
        raise InputError(
            "a rates price has Greeks by the curve's forwards, the model's volatility, and dictionaries of quotes"
        )

    def _equity_terms(self, place: Place) -> Terms:
        match place:
            case ("model", "rate"):
                self._require_quoted_volatilities()
                return [(("rate",), 1)]
            case ("curve", "file", tenor):
                self._require_quoted_volatilities()
                return self._curve_quote(tenor)
            case ("model", "correlation", *pair):
                return self._correlation(pair)
            case ("model", *keys) if not self._assets:
                return self._asset_terms(self._model, (), keys)
            case ("asset", position, *keys):
                return self._asset_terms(self._assets[position], ("assets", position), keys)
        raise InputError(_EQUITY_INPUTS)

    def _asset_terms(self, asset: Mapping[str, Any], owner: Place, keys: list[Any]) -> Terms:
        match keys:
            case ["spot"]:
                self._require_fixed_strikes()
                has_own = any(asset.get(key) is not None for key in (*_PARAMETERS, "calibrate", "file"))
                source = asset if has_own else self._model
                if source.get("calibrate") is None:
                    return [((*owner, "spot"), 1)]
                # The model is fitted again at each spot, to the same volatilities at the same strikes.
                self._require_quoted_volatilities([source])
                return [((*owner, "sticky_strike_delta"), 1)]
            case ["dividend"]:
                self._require_quoted_volatilities()
                return [((*owner, "dividend"), 1)]
            case [key] if key in _PARAMETERS:
                return [((*owner, key), 1)]
            case ["calibrate", (expiry, strike)]:
                return self._option_quote(f"{asset['name']} " if owner else "", expiry, strike)
        raise InputError(_EQUITY_INPUTS)

    def _require_fixed_strikes(self) -> None:
        if struck := self._result._book.struck_today:
            raise InputError(
                f"trade {struck[0]!r} has a level that moves with it, such as 'atm', '95%' or today's fixing, and the "
                "Greeks hold that level fixed; write the level itself"
            )

    def _require_quoted_volatilities(self, sources: Sequence[Mapping[str, Any]] = ()) -> None:
        for source in sources or (self._model, *self._assets):
            quotes = source.get("calibrate")
            if source.get("file") is not None or not (quotes is None or isinstance(quotes, Mapping)):
                raise InputError(
                    "that Greek holds the volatilities of a fitted model's quotes fixed, so `calibrate` must be a "
                    "dictionary of those"
                )

    def _listed(self, place: Place) -> Terms:
        """One number may stand for every entry of the list."""
        name, count = place[1], len(self._greeks[place[1]])
        if not count:
            raise KeyError(name)
        given = 1 if len(place) == 2 else len(value_at(self._tables, place[:2]))
        if given not in (1, count):
            raise InputError(f"it has {given} numbers, and the model used {count}")
        return [((name, k), 1) for k in range(count) if given == 1 or k == place[2]]

    def _correlation(self, pair: list[Any]) -> Terms:
        """The two entries of a symmetric matrix share their pair's Greek."""
        names = [asset["name"] for asset in self._greeks["assets"]]
        pairs = [(first, second) for first in range(len(names)) for second in range(first + 1, len(names))]
        if not pair:
            return [(("correlation", k), 1) for k in range(len(pairs))]
        first, second = sorted(each if isinstance(each, int) else names.index(each) for each in pair)
        if first == second:
            return []
        matrix = self._model["correlation"]
        has_mirror = not isinstance(matrix, Mapping) or pair[0] in matrix.get(pair[1], ())
        return [(("correlation", pairs.index((first, second))), 0.5 if has_mirror else 1)]

    def _curve_quote(self, tenor: Any) -> Terms:
        labels = [[quote["label"]] for quote in self._greeks["curve_quotes"]]
        return [(("curve_quotes", self._position(labels, [tenor])), 1)]

    def _option_quote(self, prefix: str, expiry: Any, strike: Any) -> Terms:
        """A quote that the fit left out has no effect."""
        fit = self._result._data["calibration"]
        fit = next(each for each in fit["assets"] if f"{each['name']} " == prefix) if prefix else fit
        used = [quote["label"] for quote in self._greeks["vol_quotes"]]
        ending = f" {float(strike):.10g}"
        labels = [
            [label.removeprefix(prefix).removesuffix(ending)] if label.startswith(prefix) else []
            for label in (*used, *(prefix + quote["label"] for quote in fit["left_out"]))
        ]
        position = self._position(labels, [expiry])
        return [(("vol_quotes", position), 1)] if position < len(used) else []

    def _position(self, labels: list[list[str]], times: list[Any]) -> int:
        """That of the only label whose parts are those times, however they are written."""
        wanted = [_years(str(plain(time)), self._today) for time in times]
        found = [
            position
            for position, label in enumerate(labels)
            if len(label) == len(wanted)
            and all(
                abs(_years(part, self._today) - years) < _SAME_DAY for part, years in zip(label, wanted, strict=True)
            )
        ]
        if len(found) != 1:
            raise InputError("it is not one of the quotes that the result has Greeks by")
        return found[0]
