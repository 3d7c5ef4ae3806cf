"""Fits of a model to its quotes."""

from collections.abc import Mapping
from typing import Any, Literal

from . import _native
from ._call import Call
from ._context import Device, Progress, as_callback, is_automatic
from ._errors import InputError, warn
from ._jobs import Job, Path, prepared, settings
from ._records import PagedReport, TypedRecord, frame
from .results import FittedAsset, FittedQuote, LeftOutQuote, MarketLines, Run


class Calibration(TypedRecord, PagedReport):
    """The keys of `gridstride calibrate --json`. It can stand for a saved model, as `model={"file": fit}`.

    A fit to swaptions has `smile` and `arbitrages`, and one to equity options has `assets` and `left_out`.
    """

    rms: float
    simulated_rms: float | None
    quotes: list[FittedQuote]
    smile: list[FittedQuote]
    smile_rms: float | None
    simulated_smile_rms: float | None
    arbitrages: list[str]
    date: str | None
    assets: list[FittedAsset]
    left_out: list[LeftOutQuote]
    market_lines: list[MarketLines]
    run: Run

    def __init__(self, reported: _native.Reported, saved: str) -> None:
        super().__init__(reported)
        self._saved = saved

    def save(self, file: Path) -> None:
        """Writes the model as `gridstride calibrate -o` does."""
        _native.write_text(file, self._saved)

    def to_pandas(self, table: Literal["quotes", "smile", "expiries", "left_out"] = "quotes") -> Any:
        """A frame by `label`: of the market, model and simulated volatilities, or of another of the fit's lists.

        For rates, "quotes" are those at the money and "smile" the rest. "expiries" go by `asset` too.
        """
        index = ["label"]
        if table == "expiries" and "assets" in self:
            rows = [{"asset": asset["name"]} | row for asset in self._data["assets"] for row in asset[table]]
            index = ["asset", "label"]
        elif table in ("quotes", "smile", "left_out") and table in self:
            rows = self._data[table]
        else:
            raise InputError(
                f"the tables are quotes, and smile for rates or expiries and left_out for equity; not {table!r}"
            )
        return frame(rows, index, None if rows else index)


def calibrate(
    job: Job | None = None,
    *,
    assets: Any = None,
    curve: Mapping[str, Any] | None = None,
    model: Mapping[str, Any] | None = None,
    layout: Mapping[str, Any] | None = None,
    paths: int | None = None,
    seed: int | None = None,
    precision: Literal["f32", "f64"] | None = None,
    sampler: Literal["philox", "sobol"] | None = None,
    simulation: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    device: Device = None,
) -> Calibration:
    """Fits a job's model to the swaptions or equity options of its `calibrate` keys, and checks it by simulation.

    The check takes `paths`: by default 65,536 from Sobol's `sampler`, or 0 for none. Of the job's [simulation] it keeps
    only the seed, the precision, the scheme and the steps. The other arguments are those of price().
    """
    changes = settings(curve=curve, model=model, layout=layout, asset=assets, simulation=simulation)
    own = {"simulation": settings(seed=seed, precision=precision)}
    call, native = prepared(job, "cpu" if is_automatic(device) else device, changes, own)
    asked = {**(simulation or {}), **settings(paths=paths, sampler=sampler)}
    check = None if asked.get("paths") is None else int(float(asked["paths"])), asked.get("sampler") or ""
    if is_automatic(device) and not call(_native.is_short_check, native, *check):
        call = Call("auto")
    result = Calibration(*call(_native.calibrate, native, *check, as_callback(progress)))
    warn(result.warnings)
    return result
