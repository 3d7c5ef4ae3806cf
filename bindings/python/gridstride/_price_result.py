"""The result of pricing a book, and its tables for pandas."""

from typing import Any, Literal

from . import _native
from ._book_rows import BookRows, TradeIndex
from ._errors import InputError
from ._records import Estimate, PagedReport, TypedRecord, frame
from .results import ClosedForm, FitSummary, Greeks, MarketLines, Run, Rung, SkippedTrade, TradePrice


def _trade_row(trade: dict[str, Any]) -> dict[str, Any]:
    greeks = trade.get("greeks", {})
    row = {**trade, **greeks}
    for asset in greeks.get("assets", ()):
        row |= {f"{greek}_{asset['name']}": asset[greek] for greek in asset if greek != "name"}
    if exact := trade.get("closed_form"):
        row["closed_form"] = exact["price"]
        row |= {f"{greek}_closed_form": value for greek, value in exact.get("greeks", {}).items()}
    return row


class BookReport(TypedRecord, PagedReport):
    """What the reports on a book have in common."""

    greeks: Greeks
    calibration: FitSummary
    skipped: list[SkippedTrade]
    market_lines: list[MarketLines]
    run: Run
    # A result that the first release pickled has only this.
    _book = BookRows(([], [], []), None, None)

    def __init__(self, reported: _native.Reported, book: BookRows) -> None:
        super().__init__(reported)
        self._book = book


class PriceResult(BookReport):
    """The keys of `gridstride price --json`. `run` has the device, paths, seed and seconds."""

    price: Estimate
    trades: list[TradePrice]
    closed_form: ClosedForm
    ladder: list[Rung]
    spot_ladder: list[Rung]
    volatility_ladder: list[Rung]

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
        *,
        index: TradeIndex = "book",
    ) -> Any:
        """A frame of the trades' prices, the book's Greeks, each asset's by `name`, a ladder, or the payments.

        If the book was a frame, trades and payments have its index, so `book.join(result.to_pandas())` works.
        Otherwise, or with index="id", they go by `id`.

        With per_trade, the trades also have a column for each Greek that is one number, such as `spot_A` for an asset.
        Exact values are in `closed_form`, and in columns such as `spot_closed_form`.
        """
        trades = self._data["trades"]
        if table == "greeks":
            return self._greek_frame()
        if table == "trades":
            return self._book.indexed(frame([_trade_row(trade) for trade in trades], "id"), index, range(len(trades)))
        if table == "assets" and table in self.greeks:
            return frame(self._data["greeks"][table], "name")
        if table.endswith("cash_flows") and any(table in trade for trade in trades):
            return self._payment_frame(table, index)
        if not table.endswith("ladder") or table not in self:
            raise InputError(
                "the tables are trades, greeks and, if the job has them, assets, ladder, spot_ladder, "
                f"volatility_ladder, cash_flows and expected_cash_flows; not {table!r}"
            )
        return frame(self._data[table], "shift")

    def _greek_frame(self) -> Any:
        greeks = self.greeks.to_pandas()
        if exact := self._data.get("closed_form", {}).get("greeks"):
            greeks["closed_form"] = [exact.get(greek) for greek, _ in greeks.index]
        return greeks

    def _payment_frame(self, table: str, index: TradeIndex) -> Any:
        rows, owners = [], []
        for position, trade in enumerate(self._data["trades"]):
            for flow in trade.get(table, ()):
                value = {} if "value" in flow else {"value": flow["amount"] * flow["discount"]}
                rows.append({"id": trade["id"]} | flow | value)
                owners.append(position)
        return self._book.indexed(frame(rows, "id", None if rows else ["id"]), index, owners)
