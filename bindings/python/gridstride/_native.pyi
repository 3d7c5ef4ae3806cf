"""The compiled part. A function that computes takes a session and the caller's stream, and is reached through Call."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, TypeAlias

_Path: TypeAlias = str | PathLike[str]
_OnSession: TypeAlias = Callable[..., Any]

version: str

def run_command_line(words: Sequence[bytes], /) -> int: ...

class Session:
    def __init__(self, device: str, threads: int, instruction_set: str, /) -> None: ...
    device: str
    description: str
    stream: int

class Job:
    def __init__(self, file: _Path | None, changes: str, texts: dict[str, str], arrays: dict[str, Any], /) -> None: ...
    def add_dimension(self, array: str, name: str, coordinates: Sequence[float], /) -> None: ...

class Reported:
    def json(self) -> str: ...
    def table(self) -> str: ...
    def page(self) -> str: ...
    warnings: list[str]

class Curve:
    def discount(self, time: float, /) -> float: ...

class Picture:
    def take(self, name: str | None, /) -> Any: ...
    display: tuple[float, str]

class FlowRun:
    diagnostic_times: list[float]
    output_shape: list[int]
    output_dtype: str
    has_layers: bool
    time: float
    warnings: list[str]
    times: list[float]
    shape: list[int]
    size: tuple[float, float]
    first_member: int
    dtype: str
    fields: dict[str, str]

class ExactSum:
    def merge(self, other: ExactSum, /) -> None: ...
    def rounded(self, dtype: str, /) -> float: ...

class HashTable:
    size: int
    capacity: int

class SparseMatrix:
    rows: int

def new_array(session: Session, on_gpu: bool, shape: Sequence[int], dtype: str, /) -> Any: ...
def convolved_shape(x: Sequence[int], h: Sequence[int], mode: str, axis: int | None, /) -> list[int]: ...
def even_spacing(coordinates: Sequence[float], /) -> float | None: ...

class PoissonSettings:
    def __init__(
        self,
        spacing: Sequence[float],
        sides: Sequence[str],
        tolerance: float | None,
        max_iterations: int,
        method: str,
        balance: bool,
        /,
    ) -> None: ...
    def set_medium(
        self, coefficient: float, coefficients: object, helmholtz: float, helmholtzes: object, /
    ) -> None: ...
    def set_geometry(self, axisymmetric: bool, inner_radius: float, /) -> None: ...
    def add_slope(self, axis: int, end: str, slope: float, slopes: object, /) -> None: ...
    def set_report(self, charges: bool, capacitance: bool, electrodes: object, /) -> None: ...

def contracted_shape(indices: str, a: Sequence[int], b: Sequence[int], /) -> list[int]: ...
def fast_length(least: int, /) -> int: ...
def write_text(file: _Path, text: str, /) -> None: ...
def curve(job: Job, /) -> tuple[Reported, Curve]: ...
def formula_prices(rows: Any, is_normal: bool, prices: Any, /) -> None: ...
def formula_volatilities(rows: Any, is_normal: bool, refuses: bool, volatilities: Any, /) -> None: ...
def save_picture(file: _Path, radiance: Any, exposure: float, tone_map: str, /) -> None: ...
def devices() -> Reported: ...
def experiments() -> Reported: ...
def bench_solvers() -> list[str]: ...

wait: _OnSession
derivative: _OnSession
gradient: _OnSession
laplacian: _OnSession
poisson: _OnSession
convolve: _OnSession
fft: _OnSession
inverse_fft: _OnSession
exact_sum: _OnSession
exact_dot: _OnSession
sum: _OnSession
dot: _OnSession
segmented_sum: _OnSession
row_sums: _OnSession
spread: _OnSession
axpy: _OnSession
add: _OnSession
inclusive_scan: _OnSession
exclusive_scan: _OnSession
compact: _OnSession
sort: _OnSession
sort_by_key: _OnSession
histogram: _OnSession
transpose: _OnSession
copy_strided: _OnSession
hash_table: _OnSession
hash_insert: _OnSession
hash_find: _OnSession
hash_erase: _OnSession
hash_clear: _OnSession
hash_entries: _OnSession
gemm: _OnSession
lu_solve: _OnSession
cholesky_solve: _OnSession
contract: _OnSession
sparse_matrix: _OnSession
sparse_multiply: _OnSession
is_short_price: _OnSession
is_short_check: _OnSession
price: _OnSession
exposure: _OnSession
calibrate: _OnSession
flow_run: _OnSession
flow_advance: _OnSession
flow_read: _OnSession
flow_report: _OnSession
flow_save: _OnSession
flow_series: _OnSession
render: _OnSession
measure: _OnSession
