"""Linear algebra on reals: by cuBLAS, cuSOLVER and cuSPARSE on a GPU, and by OpenBLAS on the CPU."""

from collections.abc import Callable
from typing import Any

from . import _native
from ._call import Call
from ._context import Device
from ._errors import InputError
from ._libraries import Array


def _check_beta(beta: float, out: Array) -> None:
    if beta != 0 and out is None:
        raise InputError("beta multiplies out, so it needs one")


def gemm(
    a: Array,
    b: Array,
    *,
    alpha: float = 1.0,
    beta: float = 0.0,
    transpose_a: bool = False,
    transpose_b: bool = False,
    tf32: bool = False,
    out: Array = None,
    device: Device = None,
) -> Array:
    """alpha * a @ b + beta * out. Either matrix may be a batch. `tf32` lets a GPU round f32 factors to 11 bits."""
    _check_beta(beta, out)
    call = Call(device, a, b, out)
    x, y = call.floats(a, b)
    rows = x.shape[-1:] if transpose_a else x.shape[-2:-1]
    columns = y.shape[-2:-1] if transpose_b else y.shape[-1:]
    c = call.output((*(x.shape[:-2] or y.shape[:-2]), *rows, *columns), x.dtype, out)
    call(_native.gemm, x.handle, y.handle, c.handle, alpha, beta, transpose_a, transpose_b, tf32)
    return call.result(c)


def _solve(function: Callable[..., Any], a: Array, b: Array, out: Array, device: Device) -> Array:
    call = Call(device, a, b, out)
    matrix, sides = call.floats(a, b)
    x = call.output(sides.shape, sides.dtype, out)
    call(function, matrix.handle, sides.handle, x.handle)
    return call.result(x)


def lu_solve(a: Array, b: Array, *, out: Array = None, device: Device = None) -> Array:
    """Solves a @ x = b with partial pivoting. Raises SingularMatrix.

    `a` is (n, n) or a batch (m, n, n). `b` has one axis fewer, or as many for several right-hand sides as columns.
    """
    return _solve(_native.lu_solve, a, b, out, device)


def cholesky_solve(a: Array, b: Array, *, out: Array = None, device: Device = None) -> Array:
    """As lu_solve(), for positive definite matrices, of which it reads the lower triangle. Raises IndefiniteMatrix."""
    return _solve(_native.cholesky_solve, a, b, out, device)


def contract(
    indices: str, a: Array, b: Array, *, tf32: bool = False, out: Array = None, device: Device = None
) -> Array:
    """As numpy.einsum of two arrays, such as "bij,bjk->bik". Extents of 1 do not broadcast."""
    call = Call(device, a, b, out)
    x, y = call.floats(a, b)
    result = call.output(_native.contracted_shape(indices, x.shape, y.shape), x.dtype, out)
    call(_native.contract, indices, x.handle, y.handle, result.handle, tf32)
    return call.result(result)


class SparseMatrix:
    """A copy of a matrix in compressed sparse rows, on the device of its arrays or on `device`.

    Row r has the entries offsets[r]:offsets[r + 1] of `indices`, which are its columns, and of `values`.
    """

    def __init__(self, columns: int, offsets: Array, indices: Array, values: Array, *, device: Device = None) -> None:
        call = Call(device, values, offsets, indices)
        (entries,) = call.floats(values)
        places = call.take(indices)
        starts = call.unchanged(offsets, places.dtype)
        self._matrix = call(_native.sparse_matrix, columns, starts.handle, places.handle, entries.handle)
        self._context = call.context
        self._dtype = entries.dtype
        self.shape: tuple[int, int] = (self._matrix.rows, columns)

    @classmethod
    def from_scipy(cls, matrix: Any, *, device: Device = None) -> "SparseMatrix":
        """From any sparse matrix of SciPy's or of cupyx's."""
        rows = matrix.tocsr()
        return cls(rows.shape[1], rows.indptr, rows.indices, rows.data, device=device)

    def multiply(self, x: Array, *, alpha: float = 1.0, beta: float = 0.0, out: Array = None) -> Array:
        """alpha * self @ x + beta * out, in the matrix's precision."""
        _check_beta(beta, out)
        call = Call(self._context, x, out)
        y = call.output(self.shape[:1], self._dtype, out)
        call(_native.sparse_multiply, self._matrix, call.take(x, self._dtype).handle, y.handle, alpha, beta)
        return call.result(y)

    def __matmul__(self, x: Array) -> Array:
        return self.multiply(x)
