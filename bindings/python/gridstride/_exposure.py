"""Counterparty exposure and its valuation adjustments."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _native
from ._book_rows import BookRows, TradeIndex
from ._context import Device, Progress, as_callback
from ._errors import InputError, warn
from ._jobs import Job, prepared, settings
from ._price_result import BookReport
from ._pricing import book_changes
from ._records import Estimate, TypedRecord, frame


class ExposurePoint(TypedRecord):
    """A netting set at one `time`, in years. It also has a `date` if the market has one.

    `epe` and `ene` are discounted to today, and `pfe` is not. `survival` is the counterparty's chance of it.
    """

    time: float
    date: str
    epe: Estimate
    ene: Estimate
    pfe: float
    survival: float


class TradeShare(TypedRecord):
    """A trade's part in its set's CVA, and in the EPE at each point of the profile. The parts add up to the whole."""

    id: str
    cva: Estimate
    epe: list[Estimate]


class NewTrade(TypedRecord):
    """What a proposed trade alone adds to its set's CVA."""

    id: str
    cva: Estimate


class CollateralTerms(TypedRecord):
    """A set's collateral as it was read. An infinite threshold is None, and `margin_period` is in years."""

    threshold: float | None
    own_threshold: float | None
    minimum_transfer: float
    independent_amount: float
    margin_period: float
    payments: Literal["made", "suspended"]


class PartialCva(TypedRecord):
    """The total CVA from the first so many paths."""

    paths: int
    cva: Estimate


class NettingSetExposure(TypedRecord):
    """It has `trades` in a book of up to 100, or with per_trade, and `credit_quotes` unless greeks is "none".

    If it has new trades, `incremental_cva` is what they add together, and `new_trades` what each adds alone.
    """

    id: str
    value: Estimate
    cva: Estimate
    dva: Estimate
    fca: Estimate
    fba: Estimate
    recovery: float
    collateral: CollateralTerms | None
    profile: list[ExposurePoint]
    trades: list[TradeShare]
    incremental_cva: Estimate
    new_trades: list[NewTrade]
    credit_quotes: list[Estimate]
    parallel_credit: Estimate
    by_recovery: Estimate


class ExposureResult(BookReport):
    """The keys of `gridstride exposure --json`. `greeks` are those of the total `cva`."""

    cva: Estimate
    dva: Estimate
    fca: Estimate
    fba: Estimate
    quantile: float
    netting_sets: list[NettingSetExposure]
    convergence: list[PartialCva]

    def to_pandas(
        self,
        table: Literal["profile", "netting_sets", "greeks", "trades", "new_trades", "credit_quotes"] = "profile",
        *,
        index: TradeIndex = "book",
    ) -> Any:
        """A frame of the sets by `id`, or of the Greeks, or else by `netting_set` and by `time`, `id` or `label`.

        If the book was a frame, the two tables of trades have its index instead, unless index="id".
        """
        if table == "greeks":
            return self.greeks.to_pandas()
        sets = self._data["netting_sets"]
        if table == "netting_sets":
            return frame([{key: each[key] for key in each if key != "collateral"} for each in sets], "id")
        keys = {"profile": "time", "trades": "id", "new_trades": "id", "credit_quotes": "label"}
        if table not in keys:
            raise InputError(f"the tables are netting_sets, greeks, {', '.join(keys)}; not {table!r}")
        rows = [{"netting_set": each["id"]} | row for each in sets for row in each.get(table, ())]
        levels = ["netting_set", keys[table]]
        found = frame(rows, levels, None if rows else levels)
        return self._book.indexed(found, index) if keys[table] == "id" else found


def exposure(
    job: Job | None = None,
    *,
    book: Any = None,
    netting_sets: Any = None,
    dates: Any = None,
    new_trades: str | Sequence[str] | None = None,
    assets: Any = None,
    paths: float | None = None,
    seed: int | None = None,
    greeks: Literal["none", "delta", "all"] | None = None,
    precision: Literal["f32", "f64"] | None = None,
    sampler: Literal["philox", "sobol"] | None = None,
    target_error: float | None = None,
    antithetic: bool | None = None,
    per_trade: bool | None = None,
    skip_unsupported: bool | None = None,
    curve: Mapping[str, Any] | None = None,
    model: Mapping[str, Any] | None = None,
    exposure: Mapping[str, Any] | None = None,
    simulation: Mapping[str, Any] | None = None,
    layout: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    device: Device = None,
) -> ExposureResult:
    """Simulates each netting set's exposure, and finds the CVA with its risk to every quote.

    `netting_sets` takes the place of the job's [[netting_set]] tables: a list of NettingSets or dictionaries, a
    dictionary of them by id, or a frame. A set's `cds` may be a file, a frame, or spreads by tenor. `exposure`, such as
    an ExposureSettings, is laid over the job's table of that name, and `dates` and `new_trades` are short for its keys.
    `target_error` is that of the total CVA. The other arguments are those of price().

    >>> model = {"type": "black-scholes", "spot": 100, "rate": 0.03, "volatility": 0.2}
    >>> call = {"type": "european", "side": "call", "expiry": 1, "strike": 100}
    >>> result = exposure(model=model, book=[call], netting_sets={"bank": {"hazard_rate": 0.02}}, dates=[0.5])
    >>> round(result.cva.value, 2)
    0.06
    """
    own = settings(paths=paths, seed=seed, greeks=greeks, precision=precision, sampler=sampler)
    own |= settings(target_error=target_error, antithetic=antithetic, per_trade=per_trade)
    tables = settings(curve=curve, model=model, simulation=simulation, layout=layout, skip_unsupported=skip_unsupported)
    grid = {} if dates is None else {"dates": dates, "step": None, "horizon": None, "count": None}
    call, native = prepared(
        job,
        device,
        *book_changes(tables, own, book, assets),
        settings(exposure=exposure, netting_set=netting_sets),
        {"exposure": grid | settings(new_trades=new_trades)},
    )
    reported, read = call(_native.exposure, native, as_callback(progress))
    result = ExposureResult(reported, BookRows(read, job, book))
    warn(result.warnings)
    return result
