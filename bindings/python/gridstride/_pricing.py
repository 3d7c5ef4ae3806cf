"""Prices and Greeks, by simulation or by formulas."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _native
from ._book_rows import BookRows
from ._call import Call
from ._context import Device, Progress, as_callback, is_automatic
from ._errors import warn
from ._jobs import Job, prepared, settings
from ._price_result import PriceResult
from ._tables import Number


def book_changes(tables: dict[str, Any], simulation: dict[str, Any], book: Any, assets: Any) -> list[dict[str, Any]]:
    """What to lay over a job in turn, where `simulation` has the arguments that are short for its keys."""
    # As with the command's flags, these two set aside what they replace.
    replaced = {key: None for key, by in (("paths", "target_error"), ("normals", "sampler")) if by in simulation}
    if isinstance(book, Mapping) and isinstance(book.get("type"), str):
        book = [book]
    return [
        {"simulation": replaced},
        tables,
        {"simulation": simulation} | settings(asset=assets),
        {} if book is None else {"trades": book, "trade": None},
    ]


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
    ladder: Sequence[Number] | None = None,
    spot_ladder: Sequence[Number] | None = None,
    volatility_ladder: Sequence[Number] | None = None,
    cash_flows: bool | None = None,
    skip_unsupported: bool | None = None,
    curve: Mapping[str, Any] | None = None,
    model: Mapping[str, Any] | None = None,
    simulation: Mapping[str, Any] | None = None,
    layout: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    device: Device = None,
) -> PriceResult:
    """Prices a rates or equity book by Monte Carlo, with every Greek by adjoint.

    >>> from gridstride import BlackScholes, European
    >>> model = BlackScholes(spot=100, rate=0.03, volatility=0.2)
    >>> result = price(model=model, book=[European(side="call", expiry="1Y", strike=100)])
    >>> round(result.price, 1), round(result.greeks.spot, 1)
    (9.4, 0.6)

    Each class below is short for a dictionary of its keys and its `type`, and help() on it explains every key.
    A time is years, a tenor such as "18M", or a date. A rate is a decimal, or a text such as "4.5%" or "450bp".

    Models
    ------
    BlackScholes      "black-scholes"     spot, rate, dividend, volatility
    Heston            "heston"            spot, rate, dividend, v0, kappa, theta, xi, rho
    LocalVolatility   "local-volatility"  calibrate: option prices or volatilities, which the two above take too
    LiborMarketModel  "lmm"               calibrate: swaption or cap volatilities; or volatility, periods, accrual
    SavedModel                            file: the result of calibrate(), or the file that it saved

    Equity trades
    -------------
    Each has a `side` ("call" or "put"), an `expiry` and a `strike` (a price, "95%" or "atm"). Several names in
    `underlying` make a basket or a spread by `weights`, or a best-of or worst-of by `combine`. A later `start` makes a
    forward start.

    European   "european"
    Digital    "digital"    pays 1
    Asian      "asian"      dates, schedule or frequency; average; fixings
    Barrier    "barrier"    barrier, knock; dates, schedule, frequency or monitoring="continuous"; rebate
    Bermudan   "bermudan"   dates, schedule or frequency
    American   "american"

    Rates trades
    ------------
    Each has an `expiry` (or a `start`), a `tenor` and a `strike` (a rate, "atm" or "atm+50bp"). A `side` is "payer" or
    "receiver". Those with a star need a curve with an index.

    Swap              "swap"         side; index, spread, frequency, day_count, and a notional for each period
    Fra *             "fra"          side
    Swaption          "swaption"     side; settlement
    Straddle *        "straddle"
    BermudanSwaption  "bermudan"     side; exercise_dates
    CancellableSwap * "cancellable"  side; exercise_dates, cancelled_by
    Cap, Floor        "cap", "floor"
    Collar *          "collar"       floor_strike

    Any other payoff
    ----------------
    ScriptedTrade  "script"  script, terms, fixings. It suits autocallables, cliquets, range accruals, CMS spreads and
                             their like, under any model. The script may be a function: see gridstride.script.

    Every trade may also have an `id`, a `notional` (negative if short) and a `position`.

    Parameters
    ----------
    job : A TOML file, or a dictionary with the same tables. The other arguments override it.
    book : All the trades: one or a list of classes or dictionaries, a pandas frame, a CSV file, or an ORE portfolio.
    assets : Several underlyings: a list of Assets or dictionaries, a dictionary of them by name, or a frame.
    curve, model, simulation, layout : These are laid over the job's tables of those names. See CurveQuotes, the models
        above, Simulation and Layout.
    paths, seed, precision, sampler, antithetic : By default 100,000 paths of seed 1, in f32, from Philox, unpaired.
    target_error : Runs until the standard error of the book's price is below this. `paths` is then a limit.
    greeks : "all" by default. "delta" leaves out those by volatilities.
    per_trade : Also finds each trade's own Greeks, with a pass for each.
    ladder : For rates, parallel shifts to reprice at.
    spot_ladder, volatility_ladder : For equity, moves of every spot as shares of it, and of every volatility.
    cash_flows : Lists each dated trade's payments. A script's expected ones are always listed.
    skip_unsupported : Leaves out the trades of an ORE portfolio that cannot be priced, and lists them in `skipped`.
    progress : Called with the work done and the work in all. False stops the run, with its result so far.
    device : By default a job that would end before a GPU had started runs on the CPU. For many such jobs, name one.

    Returns
    -------
    A PriceResult, with `price`, `greeks` and `trades`. Each number is an Estimate: a float with its standard `error`.
    Early exercise also gives an `upper` bound. See too closed_form(), differentiable_price() and exposure().
    """
    own = settings(paths=paths, seed=seed, greeks=greeks, precision=precision, sampler=sampler)
    own |= settings(target_error=target_error, antithetic=antithetic, per_trade=per_trade, ladder=ladder)
    own |= settings(spot_ladder=spot_ladder, volatility_ladder=volatility_ladder, cash_flows=cash_flows)
    tables = settings(curve=curve, model=model, simulation=simulation, layout=layout, skip_unsupported=skip_unsupported)
    call, native = prepared(job, "cpu" if is_automatic(device) else device, *book_changes(tables, own, book, assets))
    if is_automatic(device) and not call(_native.is_short_price, native):
        call = Call("auto")
    reported, read = call(_native.price, native, as_callback(progress), False)
    result = PriceResult(reported, BookRows(read, job, book))
    warn(result.warnings)
    return result


def closed_form(
    job: Job | None = None,
    *,
    book: Any = None,
    assets: Any = None,
    greeks: Literal["none", "delta", "all"] | None = None,
    per_trade: bool | None = None,
    cash_flows: bool | None = None,
    skip_unsupported: bool | None = None,
    curve: Mapping[str, Any] | None = None,
    model: Mapping[str, Any] | None = None,
    layout: Mapping[str, Any] | None = None,
) -> PriceResult:
    """Prices a book by formulas alone, so every error is 0. The arguments and the result are as for price().

    An equity book gets no risk by curve quote and no time decay.

    A trade that has no closed form is refused. These have one:

    - Equity: Europeans and digitals on one asset under Black-Scholes or Heston, on any curves of rates and dividend
      yields, and geometric Asians under Black-Scholes. The Greeks hold the model's parameters fixed.
    - Rates, on a curve with an index: swaps and FRAs, and the swaptions, straddles, caps, floors and collars that the
      quotes of `calibrate` cover. Each option also has the `normal_volatility` that its price implies.

    For arrays of options, see black_scholes(), black(), bachelier() and implied_volatility().

    >>> model = {"type": "black-scholes", "spot": 100, "rate": 0.03, "volatility": 0.2}
    >>> closed_form(model=model, book=[{"type": "european", "side": "call", "expiry": 1, "strike": 100}]).price
    9.4134034 ± 0
    """
    own = settings(greeks=greeks, per_trade=per_trade, cash_flows=cash_flows)
    tables = settings(curve=curve, model=model, layout=layout, skip_unsupported=skip_unsupported)
    call, native = prepared(job, "cpu", *book_changes(tables, own, book, assets))
    reported, read = call(_native.price, native, None, True)
    result = PriceResult(reported, BookRows(read, job, book))
    warn(result.warnings)
    return result
