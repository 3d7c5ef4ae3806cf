"""Results, as the command's JSON with attributes for its keys."""

import inspect
import json
import typing
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self

from . import _native
from ._notebook import Plots, plots, summary


class Record:
    """A JSON object, whose keys are also attributes."""

    _kinds: ClassVar[dict[str, type["Record"]]] = {}

    def __init_subclass__(cls) -> None:
        """Notes the class of each field that is annotated as a record, a list of them, or perhaps None."""
        cls._kinds = dict(cls._kinds)
        for key, hint in inspect.get_annotations(cls).items():
            kind = next(iter(typing.get_args(hint)), hint)
            if isinstance(kind, type) and issubclass(kind, Record):
                cls._kinds[key] = kind

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data
        self.__dict__.update((key, self._wrapped(key, value)) for key, value in data.items())

    def _wrapped(self, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._wrapped(key, each) for each in value]
        if not isinstance(value, dict):
            return value
        is_estimate = "error" in value and isinstance(value.get("value"), float | int)
        return (Estimate if is_estimate else self._kinds.get(key, Record))(value)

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


class TypedRecord(Record):
    """A record that declares every key that it can have. Reading one that this result lacks is an AttributeError."""

    if TYPE_CHECKING:
        # With the method hidden, a type checker refuses any name that is not declared.
        __getattr__: ClassVar[None]  # type: ignore[assignment, misc]


class Estimate(TypedRecord, float):
    """A simulated number and one standard error of it, or None from a single path. Risk by quote has a `label` too.

    It is a float. Arithmetic on it gives plain floats, since the errors of one run's numbers are correlated.
    """

    value: float
    error: float | None
    label: str

    def __new__(cls, data: dict[str, Any] | None = None) -> Self:
        if data is None:
            return typing.cast(Self, _EarlierEstimate({}))
        return float.__new__(cls, data["value"])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._data,)

    def __eq__(self, other: object) -> bool:
        """Two estimates are equal if their errors are too."""
        return self._data == other._data if isinstance(other, Record) else float.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return self._data != other._data if isinstance(other, Record) else float.__ne__(self, other)

    __hash__ = float.__hash__  # type: ignore[assignment]
    # With these two, pandas would take it for a list or a dictionary.
    __iter__ = None  # type: ignore[assignment]
    keys = property()

    def __format__(self, form: str) -> str:
        return format(self.value, form) if form else repr(self)

    def __repr__(self) -> str:
        label = f"{self.label}: " if "label" in self else ""
        return f"{label}{self.value:.8g}" + ("" if self.error is None else f" ± {self.error:.2g}")


class _EarlierEstimate(Record):
    """An Estimate from a pickle of the first release, which gives the value too late for a float to be made."""

    def __float__(self) -> float:
        return float(self.value)

    __format__ = Estimate.__format__
    __repr__ = Estimate.__repr__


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
    """A report that also has an HTML page, which a notebook shows."""

    _page: _native.Reported | str = ""

    def __init__(self, reported: _native.Reported) -> None:
        super().__init__(reported)
        self._page = reported

    def to_html(self) -> str:
        """The self-contained page that the command's --report writes."""
        if not isinstance(self._page, str):
            self._page = self._page.page()
        return self._page

    def plot(self, title: str = "") -> Plots:
        """The page's charts and heat maps, for a notebook: all of them, or those whose titles contain `title`."""
        return plots(self.to_html(), title)

    def _repr_html_(self) -> str | None:
        return summary(page) if (page := self.to_html()) else None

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
