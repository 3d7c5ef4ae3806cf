"""Two-dimensional turbulence in a periodic box."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

from . import _native
from ._call import Call
from ._context import Device
from ._errors import InputError, warn
from ._grids import for_each_axis
from ._jobs import Job, Path, prepared, settings
from ._libraries import Array, library_of
from ._records import Report

Field: TypeAlias = Literal["vorticity", "u", "v", "scalar", "streamfunction", "potential_vorticity"]


class Flow:
    """A run that you step yourself.

    `job` is a TOML file or a dictionary with the same tables, and needs no end. Further `tables`, such as
    `physics={"viscosity": 1e-3}`, are laid over it. `vorticity` is short for `initial={"file": array}`, and fields are
    read back to its library and device. With `resume` the run goes on from that checkpoint.
    """

    _needs_end = False

    def __init__(
        self,
        job: Job | None = None,
        *,
        vorticity: Array = None,
        resume: Path | None = None,
        device: Device = None,
        **tables: Mapping[str, Any],
    ) -> None:
        start = {} if vorticity is None else {"initial": {"file": vorticity}}
        call, native = prepared(job, device, settings(**tables), start)
        self._run: _native.FlowRun = call(_native.flow_run, native, self._needs_end, resume)
        self._context = call.context
        self._like = call.result(call.output([1], "float32"))
        warn(self._run.warnings)

    @property
    def time(self) -> float:
        """That of the member furthest behind."""
        return self._run.time

    def advance(self, time: float | None = None, *, steps: int | None = None) -> None:
        """To just that time, or by that many steps if they end first. After Ctrl-C the run can still go on."""
        Call(self._context)(_native.flow_advance, self._run, time, steps)

    def read(
        self, field: Field = "vorticity", *, points: int | Sequence[int] | None = None, out: Array = None
    ) -> Array:
        """[y, x], after an axis of members and one of layers where there are several.

        With `points` it is on that grid, and has the modes that the grid can hold.
        """
        shape = self._run.shape
        if points is not None:
            counts = for_each_axis(points)
            shape[-2:] = map(int, counts * 2 if len(counts) == 1 else counts)
        return self._read(field, shape, self._run.dtype, out)

    def _read(self, field: str, shape: Sequence[int], dtype: str, out: Array = None) -> Array:
        call = Call(self._context, self._like, out)
        values = call.output(shape, dtype, out)
        call(_native.flow_read, self._run, field, values.handle, *shape[-2:])
        return call.result(values)

    def diagnostics(self) -> Report:
        """The keys of `gridstride flow --json`: `time`, `steps`, `energy`, `enstrophy`, budgets and spectra."""
        report = Report(Call(self._context)(_native.flow_report, self._run))
        warn(report.warnings[len(self._run.warnings) :])  # those of the start were given then
        return report

    def save(self, file: Path) -> None:
        """Writes a checkpoint, which the command can resume too."""
        Call(self._context)(_native.flow_save, self._run, file)


class _WholeFlow(Flow):
    _needs_end = True


class FlowResult(Report):
    """The keys of `gridstride flow --json` at the end, with what was kept at each of the job's output `times`.

    `vorticity` is the last field in full, and `fields` has a list for each that the job's [output] asks for.
    """

    time: float
    steps: int
    energy: float
    enstrophy: float

    def __init__(self, run: Flow) -> None:
        native = run._run
        if native.time > native.times[-1]:
            raise InputError(f"the run is already at time {native.time:g}, past its end at {native.times[-1]:g}")
        self.times = [time for time in native.times if time >= native.time]
        self.fields: dict[str, list[Array]] = {name: [] for name in native.fields}
        self._diagnostic_times = [time for time in native.diagnostic_times if time >= native.time] or self.times
        self._series = {}
        field_times = set(self.times)
        for time in sorted(field_times.union(self._diagnostic_times)):
            run.advance(time)
            self._series[time] = Call(run._context)(_native.flow_series, native)
            for name, kept in self.fields.items() if time in field_times else ():
                kept.append(run._read(name, native.output_shape, native.output_dtype))
        super().__init__(Call(run._context)(_native.flow_report, native))
        self.vorticity: Array = run.read()
        self._meanings = native.fields
        self._size = native.size
        self._points = native.output_shape[-2:]
        self._layers = {"layer": [1, 2]} if native.has_layers else {}
        self._first_member = native.first_member

    def to_xarray(self, *, diagnostics: bool = False) -> Any:
        """A Dataset with the variables and coordinates of the command's NetCDF file.

        With `diagnostics` it has no fields, and its times are those of the job's `diagnostics_every`.
        """
        import numpy
        import xarray

        times = self._diagnostic_times if diagnostics else self.times
        members = self.run.members
        leading = ["time", "member"]
        variables = {}
        for k, (name, meaning, by_shell, _) in enumerate(self._series[times[0]]):
            values = numpy.array([self._series[time][k][3] for time in times])
            parts = ([*leading, "wavenumber"], values) if by_shell else (leading, values[..., 0])
            variables[name] = (*parts, {"long_name": meaning})
        for name, kept in () if diagnostics else self.fields.items():
            values = numpy.stack([library_of(field).to_numpy(field) for field in kept])
            values = values.reshape(len(kept), members, *map(len, self._layers.values()), *self._points)
            variables[name] = ([*leading, *self._layers, "y", "x"], values, {"long_name": self._meanings[name]})
        axes = {
            axis: numpy.arange(n) * (size / n) for axis, n, size in zip("yx", self._points, self._size, strict=True)
        }
        axes |= {"member": self._first_member + numpy.arange(members), "wavenumber": self.spectra.wavenumber}
        dataset = xarray.Dataset(variables, {"time": times, **self._layers, **axes})
        return dataset if members > 1 else dataset.squeeze("member", drop=True)

    def to_pandas(self) -> Any:
        """The diagnostics that are one number, by `time` and for an ensemble by `member`."""
        import pandas

        rows = [
            {"time": time, "member": self._first_member + member}
            | {name: values[member][0] for name, _, by_shell, values in self._series[time] if not by_shell}
            for time in self._diagnostic_times
            for member in range(self.run.members)
        ]
        table = pandas.DataFrame(rows).set_index(["time", "member"])
        return table if self.run.members > 1 else table.droplevel("member")


def flow(
    job: Job | None = None,
    *,
    vorticity: Array = None,
    resume: Path | None = None,
    device: Device = None,
    **tables: Mapping[str, Any],
) -> FlowResult:
    """Runs a job to its end, with the arguments of Flow. The output stays in memory."""
    whole = _WholeFlow(job, vorticity=vorticity, resume=resume, device=device, **tables)
    result = FlowResult(whole)
    warn(result.warnings[len(whole._run.warnings) :])  # those of the start were given then
    return result
