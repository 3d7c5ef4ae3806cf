"""Monte Carlo pricing with adjoint Greeks, and solvers on grids, on a GPU or a CPU.

A job runs on a usable GPU, or else on the CPU, which also takes prices that are short. A function on arrays runs where
they are, takes those of NumPy, CuPy, PyTorch and JAX without a copy, and returns the same kind. `device=` chooses
otherwise, and `out=` takes the result.
"""

from . import script
from ._blocks import add, axpy, compact, copy_strided, histogram, scan, sort, sort_by_key, transpose
from ._context import Context
from ._errors import (
    Error,
    GridstrideWarning,
    IndefiniteMatrix,
    InputError,
    MatrixError,
    NotConverged,
    RunError,
    SingularMatrix,
    TableFull,
)
from ._exposure import ExposurePoint, ExposureResult, NettingSetExposure, TradeShare, exposure
from ._flow import Flow, FlowResult, flow
from ._grids import (
    PoissonResult,
    convolve,
    derivative,
    fast_length,
    fft,
    gradient,
    ifft,
    irfft,
    laplacian,
    poisson,
    rfft,
)
from ._hash_table import HashTable
from ._linalg import SparseMatrix, cholesky_solve, contract, gemm, lu_solve
from ._machine import ProbeResult, bench, devices, probe
from ._native import version as __version__
from ._pricing import Calibration, Curve, ExpectedCashFlow, Greeks, PriceResult, TradePrice, calibrate, curve, price
from ._records import Estimate, Record, Report
from ._render import Picture, render
from ._sums import ExactSum, dot, segmented_sum, sum

__all__ = [
    "Calibration",
    "Context",
    "Curve",
    "Error",
    "Estimate",
    "ExactSum",
    "ExpectedCashFlow",
    "ExposurePoint",
    "ExposureResult",
    "Flow",
    "FlowResult",
    "Greeks",
    "GridstrideWarning",
    "HashTable",
    "IndefiniteMatrix",
    "InputError",
    "MatrixError",
    "NettingSetExposure",
    "NotConverged",
    "Picture",
    "PoissonResult",
    "PriceResult",
    "ProbeResult",
    "Record",
    "Report",
    "RunError",
    "SingularMatrix",
    "SparseMatrix",
    "TableFull",
    "TradePrice",
    "TradeShare",
    "__version__",
    "add",
    "axpy",
    "bench",
    "calibrate",
    "cholesky_solve",
    "compact",
    "contract",
    "convolve",
    "copy_strided",
    "curve",
    "derivative",
    "devices",
    "dot",
    "exposure",
    "fast_length",
    "fft",
    "flow",
    "gemm",
    "gradient",
    "histogram",
    "ifft",
    "irfft",
    "laplacian",
    "lu_solve",
    "poisson",
    "price",
    "probe",
    "render",
    "rfft",
    "scan",
    "script",
    "segmented_sum",
    "sort",
    "sort_by_key",
    "sum",
    "transpose",
]

for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__  # as tracebacks and pickles are to name them
