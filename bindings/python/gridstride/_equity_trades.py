"""Typed classes for equity options."""

from collections.abc import Sequence
from dataclasses import field
from typing import Literal

from ._tables import Data, Number, Roll, Time
from ._trades import Trade


class _Option(Trade):
    side: Literal["call", "put"]
    strike: Number
    underlying: str | Sequence[str] | None = None
    weights: Data = None
    combine: Literal["sum", "best", "worst"] | None = None
    initial: Data = None
    start: Time | None = None
    calendar: str | None = None
    roll: Roll | None = None


class _ObservedOption(_Option):
    expiry: Time | None = None
    dates: int | None = None
    schedule: Data = None
    frequency: str | None = None
    first_date: Time | None = None


class European(_Option):
    """A call or a put that is exercised at its `expiry`. Every equity option has these keys, and those of Trade.

    strike : A price, a percentage such as "95%", or "atm". A spread's may be zero or negative.
    underlying : An asset's name, or several. With only one asset it may be left out.
    weights, combine : The underlying is the sum, the best or the worst of each weight times its asset's price.
    initial : A price for each asset, which then counts as its performance; or "start" for those at the start.
    start : When the strike is set. A later time makes a forward start.
    calendar, roll : Such as "nyse", and how a date moves off its holidays.
    """

    type: str = field(default="european", init=False)
    expiry: Time


class Digital(_Option):
    """It pays 1 if it ends in the money. The keys are those of European."""

    type: str = field(default="digital", init=False)
    expiry: Time


class American(_Option):
    """It can be exercised at any time until its expiry. The keys are those of European."""

    type: str = field(default="american", init=False)
    expiry: Time


class Bermudan(_ObservedOption):
    """It can be exercised on some dates and at its expiry. It has the keys of European, and one of the first three.

    dates : So many even steps to the expiry.
    schedule : These times, in order. The last is the default expiry.
    frequency : Such as "weekly" or "2M", forward from any `first_date` or `start`, or else back from the expiry.
    """

    type: str = field(default="bermudan", init=False)


class Asian(_ObservedOption):
    """An option on an average, of the dates that the keys of Bermudan give.

    average : "arithmetic" by default.
    fixings : The underlying's past levels, in order or by date.
    """

    type: str = field(default="asian", init=False)
    average: Literal["arithmetic", "geometric"] | None = None
    fixings: Data = None


class Barrier(_ObservedOption):
    """An option that knocks in or out, on the dates that the keys of Bermudan give.

    barrier : A price or a percentage. To touch it is enough.
    knock : Which way the underlying must go, and what then becomes of the option.
    monitoring : A "continuous" barrier has no dates.
    rebate : It is paid at the touch if that knocks the option out, or at expiry if the option never knocks in.
    touched : Whether the barrier was touched before today.
    """

    type: str = field(default="barrier", init=False)
    barrier: Number
    knock: Literal["down-out", "up-out", "down-in", "up-in"]
    monitoring: Literal["discrete", "continuous"] | None = None
    rebate: Number | None = None
    touched: bool | None = None
