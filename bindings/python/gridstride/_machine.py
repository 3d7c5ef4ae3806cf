"""What the machine has, and how fast it is."""

from collections.abc import Sequence
from typing import Any

from . import _native
from ._call import Call
from ._context import Device
from ._errors import warn
from ._records import PagedReport, Record, Report, frame


class ProbeResult(PagedReport):
    """The keys of `gridstride probe --json`. A wrong result is an experiment's `outcome`, and one of the `doubts`."""

    summary: str
    doubts: list[str]
    experiments: list[Record]

    def to_pandas(self) -> Any:
        """Every measurement, by `experiment` and `label`."""
        rows = [
            {"experiment": found["name"]} | each
            for found in self._data["experiments"]
            for each in found["measurements"]
        ]
        columns = ["experiment", "label", "value", "spread", "unit", "theoretical", "series", "x"]
        return frame(rows, ["experiment", "label"], columns)


def devices() -> Report:
    """The keys of `gridstride devices --json`: `gpus`, `cpu`, versions, and `no_gpu` with the reason for none."""
    return Report(_native.devices())


def _measured(
    names: Sequence[str], solvers: Sequence[str], repeats: int, memory_bytes: int | None, device: Device
) -> ProbeResult:
    return ProbeResult(Call(device, otherwise="auto")(_native.measure, names, solvers, repeats, memory_bytes))


def probe(*experiments: str, repeats: int = 11, memory_bytes: int | None = None, device: Device = None) -> ProbeResult:
    """Runs those experiments, or all of them. `memory_bytes` bounds their arrays."""
    names = experiments or [each.name for each in Report(_native.experiments()).experiments]
    result = _measured(names, [], repeats, memory_bytes, device)
    warn(result.warnings)
    return result


def bench(*solvers: str, repeats: int = 11, memory_bytes: int | None = None, device: Device = None) -> ProbeResult:
    """Times those solvers, or all of them. The result's `solvers` has each one's `limit` and `share` of it."""
    result = _measured([], solvers or _native.bench_solvers(), repeats, memory_bytes, device)
    warn(result.warnings)
    return result
