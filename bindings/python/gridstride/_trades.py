"""What every typed trade has, and the trade whose payoff is a script."""

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any, Literal

from ._jobs import Path
from ._tables import Data, Index, Number, Roll, Table, Time


class Trade(Table):
    """The base of the typed trades, each of which has these keys.

    id : Any text. The default is "trade 1" and so on.
    notional : Negative for a short position. For equity it is the number of options.
    position : "sell" or "short" makes the notional negative.
    multiplier : For equity, the shares in each option.
    currency : If it is given, it must be that of the whole book.
    netting_set, counterparty : These say which netting set exposure() puts the trade in.
    """

    id: str | int | None = None
    notional: Number = 1
    position: Literal["buy", "sell", "long", "short"] | None = None
    multiplier: Number | None = None
    currency: str | None = None
    netting_set: str | None = None
    counterparty: str | None = None


class ScriptedTrade(Trade):
    """Any payoff, under a rates or an equity model. It also has the keys of Trade.

    script : A function as gridstride.script explains, a file, or {"text": ...}.
    terms : Its named constants: numbers, dates, names, lists and Schedules.
    fixings : What it observed in the past, by date.
    index : For rates, the index of its rate() and swap_rate().
    """

    type: str = field(default="script", init=False)
    script: Callable[..., object] | Path | Mapping[str, Any]
    terms: Mapping[str, Any] | None = None
    fixings: Data = None
    index: Index | None = None


class Schedule(Table):
    """A list of dates among a script's terms.

    last : Its last date.
    first : Its first, which may be past. Without it, the schedule steps back from `last`.
    frequency : Such as "daily", "quarterly" or "3M".
    calendar, roll : Such as "nyse", and how a date moves off its holidays.
    count : In place of those four, so many evenly spaced times.
    """

    last: Time
    first: Time | None = None
    frequency: str | None = None
    calendar: str | None = None
    roll: Roll | None = None
    count: int | None = None
