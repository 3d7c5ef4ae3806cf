"""Typed classes for a job's [simulation], [layout], [[netting_set]] and [exposure]."""

from collections.abc import Mapping, Sequence
from typing import Literal

from ._jobs import Path
from ._tables import Data, Number, Table, Time


class Simulation(Table):
    """How a job is simulated. price() explains the keys that are also its arguments.

    control_variates : Whether prices are corrected by payoffs of known mean, as they are by default.
    steps_per_year : For equity, it fixes the time steps, and an American's dates of exercise.
    steps_per_period, scheme : For rates, the time steps in each period, and how they are taken.
    training_paths : The paths on which exercise rules are fitted.
    normals : Draws to replay, shaped (paths, steps) or (paths, steps, factors).
    """

    paths: float | None = None
    target_error: float | None = None
    seed: int | None = None
    greeks: Literal["none", "delta", "all"] | None = None
    precision: Literal["f32", "f64"] | None = None
    sampler: Literal["philox", "sobol"] | None = None
    antithetic: bool | None = None
    per_trade: bool | None = None
    cash_flows: bool | None = None
    ladder: Sequence[Number] | None = None
    spot_ladder: Sequence[Number] | None = None
    volatility_ladder: Sequence[Number] | None = None
    control_variates: bool | None = None
    steps_per_year: float | None = None
    steps_per_period: int | None = None
    scheme: Literal["predictor-corrector", "euler"] | None = None
    training_paths: int | None = None
    normals: Data = None


class FileLayout(Table):
    """How to read one file or frame.

    columns : The heading of each key's column, where it is not a usual one.
    ignore : The headings of columns to leave out.
    unit : That of rates that have none.
    dates : Their order, where it could be either.
    """

    columns: Mapping[str, str] | None = None
    ignore: Sequence[str] | None = None
    unit: Literal["%", "bp", "decimal"] | None = None
    dates: Literal["day-first", "month-first"] | None = None


class Layout(Table):
    """A FileLayout for each of a job's files or frames."""

    trades: FileLayout | None = None
    curve: FileLayout | None = None
    fixings: FileLayout | None = None
    calibrate: FileLayout | None = None
    closes: FileLayout | None = None
    cds: FileLayout | None = None


class Credit(Table):
    """How likely a party is to default.

    hazard_rate : A constant rate of default.
    cds : In its place, par spreads by tenor, or a file or frame of them.
    cds_name : Whose quotes to take from that.
    recovery : The default is the one among the quotes, or else 0.4.
    """

    hazard_rate: Number | None = None
    cds: Data = None
    cds_name: str | None = None
    recovery: Number | None = None


class Collateral(Table):
    """A netting set's margin agreement.

    threshold : The counterparty posts what it owes beyond this. It is 0 by default.
    own_threshold : The same for us. The default is `threshold`.
    minimum_transfer : A call for no more than this is not made.
    independent_amount : We hold this much besides. It is negative if the counterparty holds it.
    margin_period : From the last call that is met to the close-out. The default is "10D".
    payments : Whether the trades' payments are made within that period, as they are by default.
    """

    threshold: Number | None = None
    own_threshold: Number | None = None
    minimum_transfer: Number | None = None
    independent_amount: Number | None = None
    margin_period: Time | None = None
    payments: Literal["made", "suspended"] | None = None


class NettingSet(Credit):
    """The trades that name its `id`, with their counterparty's Credit, and any `collateral`."""

    id: str | None = None
    collateral: Collateral | bool | None = None


class ExposureSettings(Table):
    """A job's [exposure].

    dates : The times of the profiles. By default they are a grid to each set's last payment.
    step, horizon, count : In place of those, a regular grid.
    quantile : That of the potential future exposure, 0.95 by default.
    cds : A file or frame of quotes by name, for every party that has no credit of its own.
    netting : ORE's netting.xml.
    own_credit : Our own, for the DVA.
    borrowing_spread, lending_spread : What we pay and earn over the discount curve. `funding_spread` gives both.
    new_trades : The ids of the trades that are only proposed.
    """

    dates: Data = None
    step: Time | None = None
    horizon: Time | None = None
    count: int | None = None
    quantile: Number | None = None
    cds: Data = None
    netting: Path | None = None
    own_credit: Credit | None = None
    funding_spread: Number | None = None
    borrowing_spread: Number | None = None
    lending_spread: Number | None = None
    new_trades: str | Sequence[str] | None = None
