"""Prices, Greeks, calibration and curves."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from . import _native
from ._call import Call
from ._context import Device, Progress, as_callback
from ._errors import InputError, warn
from ._jobs import Job, Path, prepared, settings
from ._records import Estimate, PagedReport, Record, Report, frame


def _is_automatic(device: Device) -> bool:
    """Such a job is read on the CPU, and stays there if it would end before a GPU had started."""
    return device in (None, "auto")


def book_changes(tables: dict[str, Any], simulation: dict[str, Any], book: Any, assets: Any) -> list[dict[str, Any]]:
    """What to lay over a job in turn, where `simulation` has the arguments that are short for its keys."""
    # As with the command's flags, these two set aside what they replace.
    replaced = {key: None for key, by in (("paths", "target_error"), ("normals", "sampler")) if by in simulation}
    return [
        {"simulation": replaced},
        tables,
        {"simulation": simulation} | settings(asset=assets),
        {} if book is None else {"trades": book, "trade": None},
    ]


def _greek_rows(greeks: dict[str, Any], asset: str) -> list[dict[str, Any]]:
    rows = []
    for greek, found in greeks.items():
        if isinstance(found, dict):
            rows.append({"greek": greek, "label": asset} | found)
        elif isinstance(found, list) and greek != "assets":
            rows += [{"greek": greek, "label": f"{asset} {k}" if asset else k} | each for k, each in enumerate(found)]
    return rows


def _trade_row(trade: dict[str, Any]) -> dict[str, Any]:
    greeks = trade.get("greeks", {})
    assets = greeks.get("assets", ())
    by_asset = {f"{greek}_{each['name']}": each[greek] for each in assets for greek in each if greek != "name"}
    return {**trade, **greeks, **by_asset}


class Greeks(Record):
    """Derivatives of a price, each per unit of the input that it is named after.

    For rates, `forwards`, `volatility`, `curve_quotes` and `vol_quotes` are lists of estimates, and `parallel_delta`
    and `parallel_vega` their sums. A dated book also has `time_decay`, for one day.

    For equity there is one estimate for `gamma` and for each parameter of the model. With named assets those are in
    `assets`, a list with a `name` in each entry, and `correlation` and `cross_gamma` have an estimate for each pair.
    """

    def to_pandas(self) -> Any:
        """`value` and `error`, by `greek` and by `label`: a quote's, an asset's, a position in a list, or empty."""
        rows = _greek_rows(self._data, "")
        for asset in self._data.get("assets", ()):
            rows += _greek_rows(asset, asset["name"])
        return frame(rows, ["greek", "label"], ["greek", "label", "value", "error"])


class ExpectedCashFlow(Record):
    """What a scripted trade does at one `time`, in years. It also has a `date` if the market has one.

    `value` is the present value of the payments then, `amount` their mean, and `ending` the chance that it ends then.
    """

    time: float
    date: str
    value: Estimate
    amount: Estimate
    ending: Estimate


class TradePrice(Record):
    """It has `greeks` with per_trade, `upper` with early exercise, and `closed_form` where there is one.

    A dated trade also has its `par_rate`, `annuity` and `normal_volatility`, and if asked for its `cash_flows`.
    A scripted one has its `expected_cash_flows`.
    """

    _kinds: ClassVar[dict[str, type[Record]]] = {"greeks": Greeks, "expected_cash_flows": ExpectedCashFlow}
    id: str
    price: Estimate
    upper: Estimate
    method: Literal["monte-carlo", "finite-differences", "exact", "quoted"]
    greeks: Greeks
    expected_cash_flows: list[ExpectedCashFlow]


class PriceResult(PagedReport):
    """The keys of `gridstride price --json`. `run` has the device, paths, seed and seconds."""

    _kinds: ClassVar[dict[str, type[Record]]] = {"greeks": Greeks, "trades": TradePrice}
    price: Estimate
    trades: list[TradePrice]
    greeks: Greeks
    run: Record

    def to_pandas(
        self,
        table: Literal[
            "trades",
            "greeks",
            "assets",
            "ladder",
            "spot_ladder",
            "volatility_ladder",
            "cash_flows",
            "expected_cash_flows",
        ] = "trades",
    ) -> Any:
        """A frame of prices by `id`, of the book's Greeks, of each asset's by `name`, of a ladder, or of payments.

        With per_trade, the trades also have a column for each Greek that is one number, such as `spot_A` for an asset.
        """
        if table == "greeks":
            return self.greeks.to_pandas()
        if table == "trades":
            return frame([_trade_row(trade) for trade in self._data["trades"]], "id")
        if table == "assets" and table in self.greeks:
            return frame(self._data["greeks"][table], "name")
        if table.endswith("cash_flows") and any(table in trade for trade in self.trades):
            rows = [{"id": trade["id"]} | flow for trade in self._data["trades"] for flow in trade.get(table, ())]
            return frame(rows, "id", None if rows else ["id"])
        if not table.endswith("ladder") or table not in self:
            raise InputError(
                "the tables are trades, greeks and, if the job has them, assets, ladder, spot_ladder, "
                f"volatility_ladder, cash_flows and expected_cash_flows; not {table!r}"
            )
        return frame(self._data[table], "shift")


def price(
    job: Job | None = None,
    *,
    book: Any = None,
    assets: Any = None,
    paths: float | None = None,
    seed: int | None = None,
    greeks: Literal["none", "delta", "all"] | None = None,
    precision: Literal["f32", "f64"] | None = None,
    sampler: Literal["philox", "sobol"] | None = None,
    target_error: float | None = None,
    antithetic: bool | None = None,
    per_trade: bool | None = None,
    ladder: Sequence[float] | None = None,
    spot_ladder: Sequence[float] | None = None,
    volatility_ladder: Sequence[float] | None = None,
    cash_flows: bool | None = None,
    skip_unsupported: bool | None = None,
    curve: Mapping[str, Any] | None = None,
    model: Mapping[str, Any] | None = None,
    simulation: Mapping[str, Any] | None = None,
    layout: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    device: Device = None,
) -> PriceResult:
    """Prices a rates or equity book by Monte Carlo, with its Greeks.

    `job` is a TOML file or a dictionary with the same tables. `curve`, `model`, `simulation` and `layout` are laid
    over its tables of those names, and the arguments from `paths` to `cash_flows` are short for keys of `simulation`.
    `book` takes the place of all its trades: a pandas frame, a list of dictionaries, a CSV file or an ORE
    portfolio, whose unsupported trades `skip_unsupported` leaves out. `assets` takes the place of its [[asset]]
    tables: a list of dictionaries, a dictionary of them by name, or a frame. A trade's `script` may be a function, as
    gridstride.script explains.

    By default a job that would end before a GPU had started runs on the CPU. For many such jobs, name a `device`.

    >>> model = {"type": "black-scholes", "spot": 100, "rate": 0.03, "volatility": 0.2}
    >>> result = price(model=model, book=[{"type": "european", "side": "call", "expiry": 1, "strike": 100}])
    >>> round(result.price.value, 1), round(result.greeks.spot.value, 1)
    (9.4, 0.6)
    """
    own = settings(paths=paths, seed=seed, greeks=greeks, precision=precision, sampler=sampler)
    own |= settings(target_error=target_error, antithetic=antithetic, per_trade=per_trade, ladder=ladder)
    own |= settings(spot_ladder=spot_ladder, volatility_ladder=volatility_ladder, cash_flows=cash_flows)
    tables = settings(curve=curve, model=model, simulation=simulation, layout=layout, skip_unsupported=skip_unsupported)
    call, native = prepared(job, "cpu" if _is_automatic(device) else device, *book_changes(tables, own, book, assets))
    if _is_automatic(device) and not call(_native.is_short_price, native):
        call = Call("auto")
    result = PriceResult(call(_native.price, native, as_callback(progress)))
    warn(result.warnings)
    return result


class Calibration(PagedReport):
    """The keys of `gridstride calibrate --json`. It can stand for a saved model, as `model={"file": fit}`.

    A fit to swaptions has `smile` and `arbitrages`, and one to equity options has `assets` and `left_out`.
    """

    rms: float
    simulated_rms: float | None
    quotes: list[Record]
    smile: list[Record]
    arbitrages: list[str]
    assets: list[Record]
    left_out: list[Record]

    def __init__(self, reported: _native.Reported, saved: str) -> None:
        super().__init__(reported)
        self._saved = saved

    def save(self, file: Path) -> None:
        """Writes the model as `gridstride calibrate -o` does."""
        _native.write_text(file, self._saved)

    def to_pandas(self) -> Any:
        """Market, model and simulated volatilities, by `label`."""
        return frame(self._data["quotes"], "label")


def calibrate(
    job: Job | None = None,
    *,
    assets: Any = None,
    curve: Mapping[str, Any] | None = None,
    model: Mapping[str, Any] | None = None,
    layout: Mapping[str, Any] | None = None,
    paths: int | None = None,
    device: Device = None,
) -> Calibration:
    """Fits a job's model to the swaptions or equity options of its `calibrate` keys, and checks it by simulation.

    The check takes `paths`: by default 65,536, or 0 for none. The other arguments are those of price().
    """
    changes = settings(curve=curve, model=model, layout=layout, asset=assets)
    call, native = prepared(job, "cpu" if _is_automatic(device) else device, changes)
    count = None if paths is None else int(paths)
    if _is_automatic(device) and not call(_native.is_short_check, native, count):
        call = Call("auto")
    result = Calibration(*call(_native.calibrate, native, count))
    warn(result.warnings)
    return result


class Curve(Report):
    """The keys of `gridstride curve --json`."""

    date: str
    pillars: list[Record]

    def __init__(self, reported: _native.Reported, curve: _native.Curve) -> None:
        super().__init__(reported)
        self._curve = curve

    def discount(self, time: float) -> float:
        """At that many years on."""
        return self._curve.discount(time)

    def to_pandas(self) -> Any:
        """The pillars, by `tenor`."""
        return frame(self._data["pillars"], "tenor")


def curve(
    quotes: Any,
    *,
    date: datetime.date | str | None = None,
    index: Literal["SOFR", "ESTR", "SONIA", "TONA", "SARON", "FEDFUNDS", "EURIBOR3M", "EURIBOR6M"] | None = None,
    fixings: Any = None,
    futures_volatility: float | str | None = None,
    compounding: Literal["continuous", "annual", "semiannual", "quarterly", "monthly"] | None = None,
    layout: Mapping[str, Any] | None = None,
) -> Curve:
    """Bootstraps discount factors from the US Treasury's par yields, or from an index's swaps and other quotes.

    `quotes` is a file, a pandas frame of the same layout, or swap rates by tenor such as {"1Y": 0.042, "2Y": "4.1%"}.
    The rest are the keys of a job's [curve], and its [layout] table. `date` defaults to the quotes' newest.
    """
    keys = settings(file=quotes, date=date, index=index, fixings=fixings, futures_volatility=futures_volatility)
    keys |= settings(compounding=compounding)
    result = Curve(*_native.curve(prepared(None, "cpu", settings(curve=keys, layout=layout))[1]))
    warn(result.warnings)
    return result
