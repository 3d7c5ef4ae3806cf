"""Discount factors from a market's quotes."""

import datetime
from collections.abc import Mapping
from typing import Any

from . import _native
from ._errors import warn
from ._jobs import prepared, settings
from ._records import PagedReport, TypedRecord, frame
from ._tables import Compounding, Index
from .results import MarketLines, Pillar, Run


class Curve(TypedRecord, PagedReport):
    """The keys of `gridstride curve --json`."""

    date: str
    index: str
    pillars: list[Pillar]
    market_lines: list[MarketLines]
    run: Run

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
    index: Index | None = None,
    fixings: Any = None,
    futures_volatility: float | str | None = None,
    compounding: Compounding | None = None,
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
