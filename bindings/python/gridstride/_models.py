"""Typed classes for a job's [model], [[asset]] and [curve]. A key that is left out keeps the value in any job file."""

from dataclasses import field
from typing import Literal

from ._tables import Compounding, Data, Day, Number, Overnight, Table


class _Share(Table):
    name: str | None = None
    spot: Number | None = None
    dividend: Number | Data = None
    dividends: Data = None
    calibrate: Data = None
    file: Data = None
    closes: Data = None


class _EquityModel(_Share):
    rate: Number | None = None
    date: Day | None = None
    correlation: Number | Data = None
    calendar: str | None = None


class _HestonParameters(Table):
    v0: Number | None = None
    kappa: Number | None = None
    theta: Number | None = None
    xi: Number | None = None
    rho: Number | None = None


class BlackScholes(_EquityModel):
    """A lognormal price with a constant `volatility`.

    These keys are those of every equity model. With several `assets`, each Asset has its own spot, dividends and
    parameters, and the model has the rest.

    spot : Today's price.
    rate : Continuously compounded. The job may have a `curve` instead.
    dividend : A continuously compounded yield, or the yields to some times. It is 0 by default.
    dividends : Cash amounts by date.
    date : Today. With it, times may be dates, which count Act/365.
    calibrate : In place of the parameters, option prices or volatilities by (expiry, strike) to fit them to.
    file : Or else the result of calibrate(), or the file that it saved.
    correlation : Of several assets' returns: one number, a matrix, or a frame.
    calendar : That of every trade that gives none, such as "nyse".
    closes : Past prices by date, for trades that have begun.
    name : Picks the asset's rows in those files.
    """

    type: str = field(default="black-scholes", init=False)
    volatility: Number | None = None


class Heston(_HestonParameters, _EquityModel):
    """The variance starts at `v0` and follows dv = kappa (theta - v) dt + xi sqrt(v) dW.

    W has the correlation `rho` with the price. The other keys are those of BlackScholes.
    """

    type: str = field(default="heston", init=False)


class LocalVolatility(_EquityModel):
    """Dupire's volatility, fitted to the option quotes in `calibrate`. The keys are those of BlackScholes."""

    type: str = field(default="local-volatility", init=False)


class SavedModel(_EquityModel):
    """The model in `file`: the result of calibrate(), or the file that it saved, for rates or for equity.

    For equity it may have another `spot`, and the `correlation`, `calendar` and `closes` of BlackScholes.
    """

    file: Data = field()


class Asset(_HestonParameters, _Share):
    """One of several underlyings, which trades call by its `name`. The keys are those of BlackScholes and Heston.

    It takes its `type`, `calibrate` and `file` from the model unless it has its own.
    """

    type: Literal["black-scholes", "heston", "local-volatility"] | None = None
    volatility: Number | None = None


class LiborMarketModel(Table):
    """Displaced lognormal forward rates. On a curve with an index, `calibrate` is enough.

    calibrate : Normal volatilities of swaptions or caps: files, a frame, or a dictionary by (expiry, tenor).
    volatility : In its place, one lognormal volatility, or one for each number of periods left until a forward fixes.
    periods, accrual : The number of forwards, and the years of each. A curve with an index needs neither.
    displacement : It is added to each forward. It is 0 by default, or with `calibrate` is fitted to the skew.
    factors : 1 by default, or 3 with `calibrate`.
    correlation_decay : How fast two forwards' correlation decays, per year between their fixing times.
    stochastic_variance : Whether a fit to smiles has a random variance, as it does by default.
    smoothing : More than 1 gives a smoother surface and a looser fit.
    file : In place of all the above, the result of calibrate(), or the file that it saved.
    """

    type: str = field(default="lmm", init=False)
    calibrate: Data = None
    volatility: Number | Data = None
    periods: int | None = None
    accrual: Number | Data = None
    displacement: Number | None = None
    factors: int | Literal["full"] | None = None
    correlation_decay: Number | None = None
    stochastic_variance: bool | None = None
    smoothing: Number | None = None
    file: Data = None


class CurveQuotes(Table):
    """A job's [curve].

    file : Treasury yields or an index's quotes: a file, a frame, or swap rates by tenor.
    forwards : In its place, for rates: one simple rate, or one for each period.
    index : The overnight index that discounts, where the file does not say. With one, trades are dated.
    date : The day to use. The default is the newest in the file.
    fixings : The indices' past rates: a file, a frame, or rates by date.
    futures_volatility : The short rate's normal volatility, for the convexity of futures.
    compounding : That of zero rates.
    """

    file: Data = None
    forwards: Number | Data = None
    index: Overnight | None = None
    date: Day | None = None
    fixings: Data = None
    futures_volatility: Number | None = None
    compounding: Compounding | None = None
