"""The parts of a result, with a typed field for each key of the command's JSON.

A field that does not apply to a job is absent: reading it raises AttributeError, and `"upper" in trade` tests for it.
"""

from typing import Any, Literal

from ._notebook import table
from ._records import Estimate, TypedRecord, frame


class Run(TypedRecord):
    """Where and how a result was found. `seconds` covers calibration and pricing."""

    version: str
    device: str
    machine: str
    ranks: int
    precision: Literal["f32", "f64"]
    seconds: float
    seed: int
    paths: int
    partial: bool
    sampler: Literal["philox", "sobol", "replay"]
    antithetic: bool
    target_error: float
    control_variates: bool
    steps: int
    steps_per_year: float
    date: str
    scheme: Literal["predictor-corrector", "euler"]
    curve_date: str


class MarketLines(TypedRecord):
    """How many lines of one kind in one of ORE's market files were used, and how many were skipped."""

    file: str
    kind: str
    used: int
    skipped: int


class SkippedTrade(TypedRecord):
    """A trade of an ORE portfolio that `skip_unsupported` left out."""

    id: str
    reason: str


class _ShareGreeks(TypedRecord):
    spot: Estimate
    """Delta."""
    gamma: Estimate
    sticky_strike_delta: Estimate
    """The delta of a fitted asset, with each quote's volatility fixed at its strike."""
    dividend: Estimate
    v0: Estimate
    kappa: Estimate
    theta: Estimate
    """By Heston's long-run variance. The change over a day is `time_decay`."""
    xi: Estimate
    rho: Estimate
    """By Heston's correlation. The Greek by the interest rate is `rate`."""


class AssetGreeks(_ShareGreeks):
    """The Greeks that belong to one named asset."""

    name: str
    volatility: Estimate
    """Vega."""


def _greek_rows(greeks: dict[str, Any], asset: str) -> list[dict[str, Any]]:
    rows = []
    for greek, found in greeks.items():
        if isinstance(found, dict):
            rows.append({"greek": greek, "label": asset} | found)
        elif isinstance(found, list) and greek != "assets":
            rows += [{"greek": greek, "label": f"{asset} {k}" if asset else k} | each for k, each in enumerate(found)]
    return rows


class Greeks(_ShareGreeks):
    """Derivatives of a price, each per unit of the input that it is named after.

    For rates, `forwards`, `volatility`, `curve_quotes` and `vol_quotes` are lists of estimates, and `parallel_delta`
    and `parallel_vega` their sums. A dated book also has `time_decay`, for one day.

    For equity there is one estimate for `gamma` and for each parameter of the model. With named assets those are in
    `assets`, a list with a `name` in each entry, and `correlation` and `cross_gamma` have an estimate for each pair.
    """

    volatility: Any
    """Vega: an Estimate for equity, and for rates a list with one for each slot."""
    rate: Estimate
    time_decay: Estimate
    assets: list[AssetGreeks]
    correlation: list[Estimate]
    cross_gamma: list[Estimate]
    forwards: list[Estimate]
    curve_quotes: list[Estimate]
    vol_quotes: list[Estimate]
    parallel_delta: Estimate
    parallel_vega: Estimate

    def _rows(self) -> list[dict[str, Any]]:
        rows = _greek_rows(self._data, "")
        for asset in self._data.get("assets", ()):
            rows += _greek_rows(asset, asset["name"])
        return rows

    def to_pandas(self) -> Any:
        """`value` and `error`, by `greek` and by `label`: a quote's, an asset's, a position in a list, or empty."""
        return frame(self._rows(), ["greek", "label"], ["greek", "label", "value", "error"])

    def _repr_html_(self) -> str:
        """The Greeks that are one number, and the largest ten of each list."""
        lists: dict[str, list[dict[str, Any]]] = {}
        for row in self._rows():
            lists.setdefault(row["greek"], []).append(row)
        shown: list[tuple[object, ...]] = []
        for greek, rows in sorted(lists.items(), key=lambda item: len(item[1]) > 10):
            largest = sorted(rows, key=lambda row: -abs(row["value"]))[:10]
            for row in (row for row in rows if row in largest):
                error = "" if row["error"] is None else f"{float(format(row['error'], '.2g')):,.9g}"
                shown.append((greek, row["label"], f"{float(format(row['value'], '.6g')):,.12g}", error))
            if len(rows) > len(largest):
                shown.append((greek, f"… and {len(rows) - len(largest):,} smaller", "", ""))
        return table(("Greek, per unit", "Label", "Value", "Error"), shown)


class ExactGreeks(TypedRecord):
    """The Greeks of a closed form, as plain numbers."""

    spot: float
    gamma: float
    rate: float
    dividend: float
    volatility: float
    v0: float
    kappa: float
    theta: float
    xi: float
    rho: float


class ClosedForm(TypedRecord):
    """The exact value that stands beside an estimate. A trade's has `greeks` with per_trade."""

    price: float
    greeks: ExactGreeks


class CashFlow(TypedRecord):
    """A dated trade's payment. It is worth its `amount` times its `discount`."""

    kind: str
    start: str
    end: str
    date: str
    notional: float
    rate: float
    accrual: float
    amount: float
    discount: float


class ExpectedCashFlow(TypedRecord):
    """What a scripted trade does at one `time`, in years. It also has a `date` if the market has one.

    `value` is the present value of the payments then, `amount` their mean, and `ending` the chance that it ends then.
    """

    time: float
    date: str
    value: Estimate
    amount: Estimate
    ending: Estimate


class TradePrice(TypedRecord):
    """It has `greeks` with per_trade, `upper` with early exercise, and `closed_form` where there is one.

    A dated trade also has its `par_rate`, `annuity` and `normal_volatility`, and if asked for its `cash_flows`.
    A scripted one has its `expected_cash_flows`.
    """

    id: str
    price: Estimate
    upper: Estimate
    method: Literal["monte-carlo", "finite-differences", "exact", "quoted"]
    greeks: Greeks
    closed_form: ClosedForm
    par_rate: float
    annuity: float
    normal_volatility: float
    cash_flows: list[CashFlow]
    expected_cash_flows: list[ExpectedCashFlow]


class Rung(TypedRecord):
    """The `change` in the book's price at one `shift` of a ladder. Only a ladder of rates has the two Greeks."""

    shift: float
    change: Estimate
    parallel_delta: Estimate
    gamma: Estimate


class LeftOutQuote(TypedRecord):
    """An option quote that a fit did not use."""

    label: str
    asset: str
    expiry: float
    strike: float
    reason: str


class AssetFit(TypedRecord):
    """How well a named asset's model fits its quotes."""

    name: str
    rms: float
    quotes_used: int
    left_out: list[LeftOutQuote]


class FitSummary(TypedRecord):
    """How well the model that priced a book fits its quotes. The misses are volatilities, as decimals."""

    rms: float
    seconds: float
    smile_rms: float | None
    arbitrages: list[str]
    quotes_used: int
    left_out: list[LeftOutQuote]
    assets: list[AssetFit]


class FittedQuote(TypedRecord):
    """A quote's volatility in the `market`, by the `model`'s formula, and as `simulated`.

    An equity option's also has its `asset`, `expiry`, `strike` and `delta`.
    """

    label: str
    market: float
    model: float
    difference: float
    simulated: Estimate
    asset: str
    expiry: float
    strike: float
    delta: float


class FittedExpiry(TypedRecord):
    """The forward that one expiry's options imply, how many `quotes` it has, and how far the fit misses them."""

    label: str
    expiry: float
    forward: float
    dividend_yield: float
    quotes: int
    rms: float
    simulated_rms: float | None


class VolatilitySlice(TypedRecord):
    """A local volatility until the time `end`, at log-moneyness `first`, `first` + `spacing`, and so on."""

    end: float
    first: float
    spacing: float
    volatilities: list[float]


class FittedModel(TypedRecord):
    """A fitted asset's model, with the parameters of its `type`."""

    type: Literal["black-scholes", "heston", "local-volatility"]
    volatility: float
    v0: float
    kappa: float
    theta: float
    xi: float
    rho: float
    slices: list[VolatilitySlice]


class FittedAsset(TypedRecord):
    """An asset that calibrate() fitted."""

    name: str
    spot: float
    rms: float
    simulated_rms: float | None
    model: FittedModel
    expiries: list[FittedExpiry]


class Pillar(TypedRecord):
    """A curve at one of its quotes. `zero_rate` is continuously compounded. With an index it has `date` and `kind`."""

    tenor: str
    time: float
    quote: float
    discount: float
    zero_rate: float
    date: str
    kind: str
