"""Typed classes for swaps and options on rates."""

from collections.abc import Sequence
from dataclasses import field
from typing import Literal

from ._tables import Data, Day, Index, Number, Time
from ._trades import Trade


class _RatesTrade(Trade):
    expiry: Time | None = None
    tenor: Time
    strike: Number | Sequence[Number]
    notional: Number | Sequence[Number] = 1  # type: ignore[assignment]
    start: Day | None = None
    index: Index | None = None
    spread: Number | None = None
    frequency: Literal["annual", "semiannual", "quarterly", "monthly"] | None = None
    day_count: Literal["act/360", "act/365", "act/act", "30/360", "30e/360"] | None = None
    payment_lag: int | None = None
    stub: Literal["short-front", "long-front", "short-back", "long-back"] | None = None
    end_of_month: bool | None = None
    premium: Number | None = None
    premium_date: Day | None = None
    trade_date: Day | None = None


class _SidedTrade(_RatesTrade):
    side: Literal["payer", "receiver"]


class _OptionOnSwap(_RatesTrade):
    exercise_dates: Data = None
    settlement: Literal["physical", "cash", "par-yield"] | None = None


class Swap(_SidedTrade):
    """Fixed against floating, where the payer pays the fixed leg. Every rates trade has these keys, and those of Trade.

    expiry : When an option expires, or a swap starts. It is 0 for a swap from today's spot date.
    tenor : The length from then, or the date of maturity.
    strike : A rate, "atm", or an offset such as "atm+100bp".

    The rest need a curve with an index, whose conventions are the defaults.

    notional, strike : These may then have a number for each fixed period or caplet.
    start : The date on which accrual begins, in place of a swap's expiry.
    index, spread : The floating rate, and a rate that is added to it.
    frequency, day_count : Those of the fixed leg or the caplets.
    payment_lag : Business days.
    stub, end_of_month : Where an odd period goes, and whether a swap from a month's end rolls on month ends.
    premium, premium_date : An amount that the buyer pays, and when.
    trade_date : It does not affect the price.
    """

    type: str = field(default="swap", init=False)


class Fra(_SidedTrade):
    """A forward rate agreement, whose buyer is the payer. The keys are those of Swap."""

    type: str = field(default="fra", init=False)


class Swaption(_OptionOnSwap, _SidedTrade):
    """The right to enter a Swap at the `expiry`. Its `settlement` is "physical" by default."""

    type: str = field(default="swaption", init=False)


class Straddle(_OptionOnSwap):
    """A payer and a receiver Swaption at one strike."""

    type: str = field(default="straddle", init=False)


class BermudanSwaption(_OptionOnSwap, _SidedTrade):
    """The right to enter what is left of a Swap: on `exercise_dates`, or at each fixed period from the `expiry`."""

    type: str = field(default="bermudan", init=False)


class CancellableSwap(_SidedTrade):
    """A Swap that can be ended on its `exercise_dates`: by its holder, unless `cancelled_by` says otherwise."""

    type: str = field(default="cancellable", init=False)
    exercise_dates: Data = None
    cancelled_by: Literal["holder", "counterparty"] | None = None


class Cap(_RatesTrade):
    """A call on each period's floating rate. The keys are those of Swap, but for the side."""

    type: str = field(default="cap", init=False)


class Floor(_RatesTrade):
    """A put on each period's floating rate. The keys are those of Swap, but for the side."""

    type: str = field(default="floor", init=False)


class Collar(_RatesTrade):
    """A Cap at the `strike`, less a Floor at the `floor_strike`."""

    type: str = field(default="collar", init=False)
    floor_strike: Number | Sequence[Number]
