"""Python objects in the place of a job's files. They reach the same readers as the files do."""

import contextlib
import csv
import dataclasses
import datetime
import enum
import io
import itertools
import json
import math
import numbers
import os
import pathlib
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from . import _native
from ._call import Call
from ._context import Device
from ._errors import InputError
from ._labels import Labels
from ._libraries import library_of
from ._script_source import script_table

Path: TypeAlias = str | os.PathLike[str]
Job: TypeAlias = Path | Mapping[str, Any]
"""A TOML file, or a dictionary with the same tables."""

_Keys: TypeAlias = tuple[str, ...]

# Where a job names a file: of an array, or of a table with these columns if it is given as a dictionary.
_ARRAYS = {
    ("initial", "file"),
    ("initial", "u"),
    ("initial", "v"),
    ("physics", "topography"),
    ("forcing", "file"),
    ("scalar", "file"),
    ("simulation", "normals"),
}
_TABLES = {
    ("trades",): (),
    ("curve", "file"): ("tenor", "rate"),
    ("curve", "fixings"): ("date", "rate"),
    ("model", "calibrate"): ("expiry", "tenor", "volatility"),
    ("model", "file"): (),
    ("model", "closes"): ("date", "close"),
}
_CHAIN = ("expiry", "strike", "volatility")
_ASSET_TABLES = {"calibrate": _CHAIN, "file": (), "closes": ("date", "close")}
_LISTS = ("asset", "netting_set")
# The keys whose numbers go by the dates or names that pandas has for them.
_LABELLED = {"dividend", "dividends", "correlation", "fixings", "weights", "initial"}
# A fixing's label is a date, or negative years.
_PAST_TIME = r"\d{4}-\d\d-\d\d|-\d"


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _with_labels(key: object, value: Any) -> Any:
    """A series or a frame as the pairs or tables that a job has for that key. Anything else is left as it is."""
    if key not in _LABELLED or not hasattr(value, "iloc"):
        return value
    counts = value.index.dtype.kind in "iu"
    if hasattr(value, "columns"):
        if key == "correlation":
            return value.to_numpy() if counts else value.to_dict()
        if key == "fixings" and not counts and len(value.columns) > 1 and "date" not in value.columns:
            return value.to_dict()
        if counts or len(value.columns) > 1:
            return value.to_dict("records")
        value = value.iloc[:, 0]
    undated = key == "fixings" and not all(re.match(_PAST_TIME, str(label)) for label in value.index)
    return value if counts or undated else list(value.items())


def _as_in_a_job(key: object, value: Any) -> Any:
    """The tables and lists that a job has for that key, in place of a function or of pandas' objects."""
    if key == "script" and callable(value):
        return script_table(value)
    if key in ("terms", "defaults") and hasattr(value, "items"):
        # A script's lists have no labels, whatever their names are.
        return {name: each.to_numpy() if hasattr(each, "iloc") else each for name, each in value.items()}
    return _with_labels(key, value)


def plain(value: Any, depth: int = 0) -> Any:
    """What JSON can hold. A missing value is None."""
    if depth > 16:
        raise InputError("the job is nested too deeply")
    if isinstance(value, enum.Enum):
        return plain(value.value, depth + 1)
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, datetime.timedelta):
        return f"{value / datetime.timedelta(days=1):g}D"
    if type(value).__name__ == "timedelta64":
        months = value.dtype.name.endswith(("[M]", "[Y]"))
        return f"{value.astype('m8[M]').astype(int)}M" if months else plain(value.astype("m8[us]").item())
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) < 2**63 else str(value)
    if isinstance(value, numbers.Real):
        number = float(str(value)) if hasattr(value, "dtype") else float(value)  # an f32 as it prints
        return number if math.isfinite(number) else str(number)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.date):
        return value.isoformat()[:10]
    if type(value).__name__ in ("datetime64", "Decimal"):
        return str(value).partition("T")[0]
    if dataclasses.is_dataclass(value) and not isinstance(value, type | Mapping):
        return plain({field.name: getattr(value, field.name) for field in dataclasses.fields(value)}, depth)
    if isinstance(value, Mapping) or hasattr(value, "_asdict"):
        pairs = value if isinstance(value, Mapping) else value._asdict()
        return {str(key): plain(_as_in_a_job(key, each), depth + 1) for key, each in pairs.items()}
    if type(value).__name__ == "ndarray" and value.dtype.kind in "Mm":  # tolist() would give nanoseconds
        return plain(list(value) if value.ndim else value[()], depth + 1)
    if hasattr(value, "tolist"):
        return plain(value.tolist(), depth + 1)
    if isinstance(value, list | tuple | range | Iterator):
        return [plain(each, depth + 1) for each in value]
    raise InputError(f"a job cannot hold a {type(value).__name__}")


def _cell(value: Any) -> Any:
    """pandas makes a missing value NaN, and the whole numbers beside it reals."""
    cell = plain(value)
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "nan" and not isinstance(value, str) else cell


def _term(key: str, value: Any) -> Any:
    """One of a listed trade's. A notional that is missing from a frame's row is blank, and not the default."""
    cell = _cell(_as_in_a_job(key, value))
    return "" if key == "notional" and cell is None and value is not None else cell


def _index_names(frame: Any, header: _Keys) -> list[str]:
    """Those of the columns that a frame's index stands for. It has none if it only counts the rows."""
    names = list(frame.index.names)
    columns = {str(name).strip().lower() for name in frame.columns}
    if frame.index.dtype.kind == "M" and not header and names == [None]:
        return []
    if frame.index.dtype.kind == "M" and header != _CHAIN:
        header = ("date",)
    elif not header:
        header = ("id",)
        names = [None if re.search(r"(^|[ _]|trade)(id|name)$|^trade$", str(name).lower()) else name for name in names]
    counts = frame.index.names == [None] and frame.index.dtype.kind in "iu" and (len(header) < 3 or header == _CHAIN)
    found = [str(name or (header[k] if k < len(header) else "")) for k, name in enumerate(names)]
    return [] if counts or "" in found or columns & {name.lower() for name in found} else found


def _cell_text(heading: Any, value: Any) -> Any:
    """A list has semicolons between its items, and a number that goes by a name or a date has that in front.

    What only a script has, which is a function, a table of terms or a table of tables, is written as JSON.
    """
    if callable(value) or (hasattr(value, "items") and re.search("script$|terms$", str(heading).lower())):
        return json.dumps(plain(_as_in_a_job("script" if callable(value) else "terms", value)))
    if hasattr(value, "iloc"):
        keys = (key for key in ("fixings", "weights", "initial") if key.rstrip("s") in str(heading).lower())
        value = _with_labels(next(keys, None), value)
    cell = _cell(value)
    if not isinstance(cell, dict | list):
        return cell
    if isinstance(cell, dict) and any(isinstance(each, dict | list) for each in cell.values()):
        return json.dumps(cell)
    items = cell.items() if isinstance(cell, dict) else cell
    return ";".join("=".join(map(str, item)) if isinstance(item, list | tuple) else str(item) for item in items)


def table_text(table: Any, header: _Keys) -> str:
    """CSV, from a pandas frame or series, or from a dictionary of the last column by the others."""
    if hasattr(table, "to_frame") and header:
        table = table.to_frame(table.name if isinstance(table.name, str) else header[-1])
    if hasattr(table, "itertuples"):
        # A frame of typed trades has these two columns even if no trade gives them. A blank in them is refused.
        keys = {"position", "multiplier"} & {*table.columns}
        table = table.drop(columns=[key for key in keys if all(cell is None for cell in table[key])])
        names = _index_names(table, header)
        rows = [[*names, *table.columns]]
        for label, *cells in table.itertuples(name=None):
            rows.append([*(label if len(names) > 1 else [label] * len(names)), *cells])
    elif isinstance(table, Mapping) and header:
        rows = [[*header], *([*(key if isinstance(key, tuple) else [key]), last] for key, last in table.items())]
    else:
        raise InputError(f"a table must be a file or a pandas frame, not a {type(table).__name__}")
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell_text, itertools.chain(rows[0], itertools.repeat("")), row) for row in rows)
    return text.getvalue()


def laid_over(tables: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(tables)
    for key, value in changes.items():
        own = merged.get(key)
        both = isinstance(own, Mapping) and isinstance(value, Mapping) and key not in ("fixings", "cds", *_ASSET_TABLES)
        merged[key] = laid_over(own, value) if both and key not in _LISTS else value  # type: ignore[arg-type]
    return merged


def _without(tables: dict[str, Any], keys: _Keys, name: str) -> Any:
    """Takes out what stands for a file under those keys, if anything does, and leaves its name."""
    holder = tables if len(keys) == 1 else tables.get(keys[0])
    if not isinstance(holder, Mapping) or holder.get(keys[-1]) is None or is_path(holder[keys[-1]]):
        return None
    found = holder[keys[-1]]
    if keys[-1] == "calibrate" and isinstance(found, list | tuple) and all(map(is_path, found)):
        return None
    if len(keys) == 1:
        tables[keys[0]] = name
    else:
        tables[keys[0]] = {**holder, keys[1]: name}
    return found


def whole_job(job: Job | None, tables: Mapping[str, Any]) -> Mapping[str, Any]:
    """The tables, laid over those of the job if that is a file. One that cannot be read is refused later."""
    with contextlib.suppress(OSError, ValueError, RecursionError):
        if isinstance(job, str | os.PathLike) and pathlib.Path(job).is_file():
            return laid_over(tomllib.loads(pathlib.Path(job).read_text(encoding="utf-8-sig")), tables)
    return tables


def _is_equity(job: Job | None, tables: Mapping[str, Any]) -> bool:
    tables = whole_job(job, tables)
    return bool(tables.get("asset")) or str(tables["model"].get("type") or "lmm").strip().lower() != "lmm"


def listed_tables(tables: Any, key: str) -> list[Any]:
    """A table for each asset or netting set, from a list of them, a dictionary of them by `key`, or a frame."""
    if hasattr(tables, "itertuples"):
        named = key in tables.columns or (tables.index.dtype.kind in "iu" and tables.index.name != key)
        rows = (tables if named else tables.rename_axis(key).reset_index()).to_dict("records")
        return [{name: _cell(each) if isinstance(each, float) else each for name, each in row.items()} for row in rows]
    if isinstance(tables, Mapping) and all(isinstance(each, Mapping) for each in tables.values()):
        return [{key: name, **each} for name, each in tables.items()]
    listed = tables if isinstance(tables, list | tuple | Iterator) else [tables]
    return [dict(each) if isinstance(each, Mapping) else each for each in listed]


def _attached(table: Any, key: str, header: _Keys) -> str:
    """The text of the file that an object stands for."""
    if header or key == "trades":
        return table_text(table, header)
    if not hasattr(table, "_saved"):
        raise InputError("a model's file must be a file, or the result of calibrate()")
    return str(table._saved)


def _take_credit_tables(tables: dict[str, Any]) -> dict[str, str]:
    """Does as _take_tables() for CDS quotes that are frames or series. A dictionary of them stays in the job."""
    parties = {}
    if tables.get("netting_set") is not None:
        tables["netting_set"] = listed_tables(tables["netting_set"], "id")
        parties = {f"netting_set {position}": each for position, each in enumerate(tables["netting_set"], 1)}
    if isinstance(tables.get("exposure"), Mapping):
        parties["exposure"] = section = tables["exposure"] = dict(tables["exposure"])
        if isinstance(section.get("own_credit"), Mapping):
            parties["own_credit"] = section["own_credit"] = dict(section["own_credit"])
    texts = {}
    for place, party in parties.items():
        if isinstance(party, dict) and hasattr(party.get("cds"), "iloc"):
            quotes, party["cds"] = party["cds"], f"<{place}.cds>"
            if not hasattr(quotes, "columns"):
                quotes = quotes.rename_axis("tenor").rename("spread").reset_index()
            has_tenors = any(re.fullmatch(r"\d+[my]", str(name).lower()) for name in quotes.columns)
            texts[party["cds"]] = table_text(quotes, ("name" if has_tenors else "tenor", "spread"))
    return texts


def _take_tables(job: Job | None, tables: dict[str, Any]) -> dict[str, str]:
    """Takes out the objects that stand for text files, and returns their texts by the names left in their places."""
    texts = {}
    for keys, header in _TABLES.items():
        name = f"<{'.'.join(keys)}>"
        if (table := _without(tables, keys, name)) is not None:
            is_chain = keys[-1] == "calibrate" and _is_equity(job, tables)
            texts[name] = _attached(table, keys[-1], _CHAIN if is_chain else header)
    if tables.get("asset") is not None:
        tables["asset"] = listed_tables(tables["asset"], "name")
    for position, asset in enumerate(tables.get("asset") or (), 1):
        for key, header in _ASSET_TABLES.items():
            name = f"<asset {position}.{key}>"
            if (table := _without(asset, (key,), name)) is not None:
                texts[name] = _attached(table, key, header)
    return texts | _take_credit_tables(tables)


def prepared(job: Job | None, device: Device, *changes: Mapping[str, Any]) -> tuple[Call, _native.Job]:
    """The job with each of `changes` laid over it in turn, where None removes a key."""
    if not (job is None or is_path(job) or isinstance(job, Mapping)):
        raise InputError(f"a job must be a file or a dictionary, not a {type(job).__name__}")
    tables = dict(job) if isinstance(job, Mapping) else {}
    for each in changes:
        tables = laid_over(tables, each)
    if isinstance(tables.get("trades"), list | tuple | Iterator):
        listed = [
            {key: _term(key, value) for key, value in trade.items()} if isinstance(trade, Mapping) else trade
            for trade in tables["trades"]
        ]
        tables["trade"], tables["trades"] = [*listed, *(tables.get("trade") or ())], None

    texts, arrays = _take_tables(job, tables), {}
    for keys in sorted(_ARRAYS, key=lambda keys: (keys[0] != "initial", keys)):
        name = f"<{'.'.join(keys)}>"
        if (array := _without(tables, keys, name)) is not None:
            arrays[name] = library_of(array).to_numpy(array) if keys[1] == "normals" else array

    labels = {name: Labels(array) for name, array in arrays.items()}
    arrays = {name: labels[name].bare(array) for name, array in arrays.items()}
    call = Call(device, *arrays.values(), otherwise="auto")
    handles = {name: call.floats(array)[0].handle for name, array in arrays.items()}
    file = None if job is None or isinstance(job, Mapping) else job
    native = _native.Job(file, json.dumps(plain(tables)), texts, handles)
    for name, own in labels.items():
        for axis, dimension in enumerate(own.dimensions):
            is_spatial = axis >= len(own.dimensions) - 2
            native.add_dimension(name, dimension, (own.coordinates(axis) if is_spatial else None) or [])
    return call, native


def settings(**given: Any) -> dict[str, Any]:
    """Those that were given."""
    return {key: value for key, value in given.items() if value is not None}
