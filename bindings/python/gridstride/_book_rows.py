"""Which row of a user's frame each trade came from, so that results join back to it."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

from ._errors import InputError
from ._jobs import Job, table_text

TradeIndex: TypeAlias = Literal["book", "id"]

_PLACE = "<trades>:"


def _rows_at(book: Any, places: list[str]) -> list[int]:
    """The reader passes over blank rows, and a cell may have several lines, so this counts the lines of its text."""
    reader = csv.reader(io.StringIO(table_text(book, ())))
    row_of_line = [0]
    for row, _ in enumerate(reader, -1):
        row_of_line += [row] * (reader.line_num + 1 - len(row_of_line))
    return [row_of_line[int(place.removeprefix(_PLACE))] for place in places]


class BookRows:
    """A book as it was read. `struck_today` has the ids of the trades whose terms were set from today's market."""

    def __init__(self, read: tuple[list[str], list[str], list[int]], job: Job | None, book: Any) -> None:
        ids, places, struck_today = read
        self.struck_today = [ids[trade] for trade in struck_today]
        self._labels: Any = None
        if book is None and isinstance(job, Mapping):
            book = job.get("trades")
        if not hasattr(book, "itertuples"):
            return
        self._ids = ids
        self._names = {*book.columns, *book.index.names}
        own = [place for place in places if place.startswith(_PLACE)]
        self._labels = book.index if len(own) == len(book) else book.index.take(_rows_at(book, own))
        if len(own) < len(ids):
            import pandas

            # The job's own [[trade]] tables come after the frame, and go by their ids.
            self._labels = pandas.Index([*self._labels, *ids[len(own) :]], tupleize_cols=False)

    def indexed(self, table: Any, index: TradeIndex, trades: Sequence[int] | None = None) -> Any:
        """Gives a frame by `id` the book's own index. `trades` has each row's position, unless its id is to say."""
        if index not in ("book", "id"):
            raise InputError(f"index must be 'book' or 'id', not {index!r}")
        if index == "id" or self._labels is None:
            return table
        if trades is None:
            positions = {name: position for position, name in enumerate(self._ids)}
            if len(positions) < len(self._ids):
                raise InputError("several trades have one id, so their rows cannot be told apart; use index='id'")
            trades = [positions[name] for name in table.index.get_level_values("id")]
        # A column that the book has too would be in the way of a join.
        table = table.reset_index().drop(columns=[name for name in table.index.names if name in self._names])
        return table.set_axis(self._labels.take(trades))
