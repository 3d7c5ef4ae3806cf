import warnings
from collections.abc import Iterable


class Error(Exception):
    """The base of every exception that gridstride raises on purpose."""


class InputError(Error, ValueError):
    """The input is wrong. The message names the file, key or trade, and the cause."""


class RunError(Error, RuntimeError):
    """The input was valid but the run failed: no such GPU, no memory, a blow-up."""


class NotConverged(RunError):
    """Poisson's solver stopped after `iterations`, at the relative `residual`."""

    def __init__(self, message: str, iterations: int = 0, residual: float = 0) -> None:
        super().__init__(message)
        self.iterations = iterations
        self.residual = residual


class TableFull(RunError):
    """The hash table is as it was before the call."""


class MatrixError(InputError):
    """A matrix cannot be factored. `matrix` is the first such in the batch."""

    def __init__(self, message: str, matrix: int = 0) -> None:
        super().__init__(message)
        self.matrix = matrix


class SingularMatrix(MatrixError):
    """From lu_solve()."""


class IndefiniteMatrix(MatrixError):
    """From cholesky_solve()."""


class GridstrideWarning(UserWarning):
    """Input that is legal but probably not what was meant, or a result to doubt."""


def warn(messages: Iterable[str]) -> None:
    """For a public function to call, so that the warning points at its caller."""
    for message in messages:
        warnings.warn(message, GridstrideWarning, stacklevel=3)
