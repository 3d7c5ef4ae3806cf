"""Results, as the command's JSON with attributes for its keys."""

import json
from collections.abc import Iterator
from typing import Any, ClassVar

from . import _native


class Record:
    """A JSON object, whose keys are also attributes."""

    _kinds: ClassVar[dict[str, type["Record"]]] = {}

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data
        self.__dict__.update((key, self._wrapped(key, value)) for key, value in data.items())

    def _wrapped(self, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._wrapped(key, each) for each in value]
        if not isinstance(value, dict):
            return value
        return (Estimate if "error" in value else self._kinds.get(key, Record))(value)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"this result has no {name!r}; it has {', '.join(self.__dict__.get('_data', ()))}")

    def __getitem__(self, key: str) -> Any:
        return self.__dict__[key]

    def keys(self) -> list[str]:
        return list(self._data)

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __contains__(self, key: str) -> bool:
        return key in self._data

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._data == other._data

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={self[key]!r}' for key in self._data)})"

    def to_dict(self) -> dict[str, Any]:
        """Plain dictionaries and lists."""
        return dict(json.loads(json.dumps(self._data)))


class Estimate(Record):
    """A simulated number and one standard error of it, or None from a single path. Risk by quote has a `label` too."""

    value: float
    error: float | None

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, form: str) -> str:
        return format(self.value, form) if form else repr(self)

    def __repr__(self) -> str:
        label = f"{self.label}: " if "label" in self else ""
        return f"{label}{self.value:.8g}" + ("" if self.error is None else f" ± {self.error:.2g}")


class Report(Record):
    """All that a command gives. It prints as the command's table."""

    warnings: list[str]

    def __init__(self, reported: _native.Reported) -> None:
        super().__init__(json.loads(reported.json()))
        self.warnings = reported.warnings
        self._table = reported.table()

    def __repr__(self) -> str:
        return self._table.rstrip()


class PagedReport(Report):
    def __init__(self, reported: _native.Reported) -> None:
        super().__init__(reported)
        self._page: _native.Reported | str = reported

    def to_html(self) -> str:
        """The self-contained page that the command's --report writes."""
        if not isinstance(self._page, str):
            self._page = self._page.page()
        return self._page

    def __getstate__(self) -> dict[str, Any]:
        self.to_html()
        return self.__dict__


def frame(rows: list[dict[str, Any]], index: str | list[str], columns: list[str] | None = None) -> Any:
    """A pandas.DataFrame, with a column for each number in the rows and an `_error` column for each estimate's."""
    import pandas

    def flat(row: dict[str, Any]) -> dict[str, Any]:
        cells: dict[str, Any] = {}
        for key, value in row.items():
            if isinstance(value, dict) and "error" in value:
                cells |= {key: value["value"], f"{key}_error": value["error"]}
            elif not isinstance(value, dict | list):
                cells[key] = value
        return cells

    return pandas.DataFrame([flat(row) for row in rows], columns=columns).set_index(index)
