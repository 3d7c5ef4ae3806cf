"""The base of the typed classes that stand for a job's tables, and the kinds of value that their keys take."""

import dataclasses
import datetime
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self, SupportsFloat, TypeAlias, dataclass_transform

Number: TypeAlias = SupportsFloat | str
"""A number, or a text with its unit, such as "4.5%", "25bp" or "10m"."""
Day: TypeAlias = datetime.date | str
Time: TypeAlias = SupportsFloat | str | datetime.date | datetime.timedelta
"""Years from today, a tenor such as "18M", or a date."""
Data: TypeAlias = Any
"""A list, a dictionary, an array, a pandas series or frame, or where the key names one, a file."""

Overnight: TypeAlias = Literal["SOFR", "ESTR", "SONIA", "TONA", "SARON", "FEDFUNDS"]
Index: TypeAlias = Overnight | Literal["EURIBOR3M", "EURIBOR6M"]
Compounding: TypeAlias = Literal["continuous", "annual", "semiannual", "quarterly", "monthly"]
Roll: TypeAlias = Literal["following", "modified-following", "preceding", "modified-preceding", "unadjusted"]


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(dataclasses.field,))
class Table(Mapping[str, Any]):
    """Each subclass is a frozen dataclass, and also the mapping of those of its keys that are not None.

    So it goes wherever a dictionary does, to the same reader, which has the defaults and the checks.
    """

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, kw_only=True, frozen=True, repr=False)

    def __getitem__(self, key: str) -> Any:
        if key not in self._keys() or (value := getattr(self, key)) is None:
            raise KeyError(key)
        return value

    def __iter__(self) -> Iterator[str]:
        return (key for key in self._keys() if getattr(self, key) is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _keys(self) -> dict[str, "dataclasses.Field[Any]"]:
        fields: dict[str, dataclasses.Field[Any]] = vars(type(self))["__dataclass_fields__"]
        return fields

    def __repr__(self) -> str:
        given = (f"{key}={value!r}" for key, value in self.items() if value is not self._keys()[key].default)
        return f"{type(self).__name__}({', '.join(given)})"

    def replace(self, **changes: Any) -> Self:
        """Returns a copy with those keys changed."""
        return dataclasses.replace(self, **changes)  # type: ignore[type-var]
