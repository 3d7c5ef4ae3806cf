"""Monte Carlo pricing with adjoint Greeks, and solvers on grids, on a GPU or a CPU.

A job runs on a usable GPU, or else on the CPU, which also takes prices that are short. A function on arrays runs where
they are, takes those of NumPy, CuPy, PyTorch and JAX without a copy, and returns the same kind. `device=` chooses
otherwise, and `out=` takes the result.
"""

from . import results, script
from ._blocks import add, axpy, compact, copy_strided, histogram, scan, sort, sort_by_key, transpose
from ._calibration import Calibration, calibrate
from ._context import Context
from ._curves import Curve, curve
from ._differentiable import differentiable_price
from ._equity_trades import American, Asian, Barrier, Bermudan, Digital, European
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
from ._formulas import bachelier, black, black_scholes, implied_volatility
from ._grids import (
    convolve,
    derivative,
    fast_length,
    fft,
    gradient,
    ifft,
    irfft,
    laplacian,
    rfft,
)
from ._hash_table import HashTable
from ._linalg import SparseMatrix, cholesky_solve, contract, gemm, lu_solve
from ._machine import ProbeResult, bench, devices, probe
from ._models import Asset, BlackScholes, CurveQuotes, Heston, LiborMarketModel, LocalVolatility, SavedModel
from ._native import version as __version__
from ._poisson import Electrode, PoissonResult, poisson
from ._price_result import PriceResult
from ._pricing import closed_form, price
from ._rates_trades import BermudanSwaption, CancellableSwap, Cap, Collar, Floor, Fra, Straddle, Swap, Swaption
from ._records import Estimate, Record, Report
from ._render import Picture, render
from ._settings import Collateral, Credit, ExposureSettings, FileLayout, Layout, NettingSet, Simulation
from ._sums import ExactSum, dot, segmented_sum, sum
from ._trades import Schedule, ScriptedTrade, Trade
from .results import ExpectedCashFlow, Greeks, TradePrice

__all__ = [
    "American",
    "Asian",
    "Asset",
    "Barrier",
    "Bermudan",
    "BermudanSwaption",
    "BlackScholes",
    "Calibration",
    "CancellableSwap",
    "Cap",
    "Collar",
    "Collateral",
    "Context",
    "Credit",
    "Curve",
    "CurveQuotes",
    "Digital",
    "Electrode",
    "Error",
    "Estimate",
    "European",
    "ExactSum",
    "ExpectedCashFlow",
    "ExposurePoint",
    "ExposureResult",
    "ExposureSettings",
    "FileLayout",
    "Floor",
    "Flow",
    "FlowResult",
    "Fra",
    "Greeks",
    "GridstrideWarning",
    "HashTable",
    "Heston",
    "IndefiniteMatrix",
    "InputError",
    "Layout",
    "LiborMarketModel",
    "LocalVolatility",
    "MatrixError",
    "NettingSet",
    "NettingSetExposure",
    "NotConverged",
    "Picture",
    "PoissonResult",
    "PriceResult",
    "ProbeResult",
    "Record",
    "Report",
    "RunError",
    "SavedModel",
    "Schedule",
    "ScriptedTrade",
    "Simulation",
    "SingularMatrix",
    "SparseMatrix",
    "Straddle",
    "Swap",
    "Swaption",
    "TableFull",
    "Trade",
    "TradePrice",
    "TradeShare",
    "__version__",
    "add",
    "axpy",
    "bachelier",
    "bench",
    "black",
    "black_scholes",
    "calibrate",
    "cholesky_solve",
    "closed_form",
    "compact",
    "contract",
    "convolve",
    "copy_strided",
    "curve",
    "derivative",
    "devices",
    "differentiable_price",
    "dot",
    "exposure",
    "fast_length",
    "fft",
    "flow",
    "gemm",
    "gradient",
    "histogram",
    "ifft",
    "implied_volatility",
    "irfft",
    "laplacian",
    "lu_solve",
    "poisson",
    "price",
    "probe",
    "render",
    "results",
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
