"""A job in which some numbers are arrays of PyTorch or JAX, as a function of those arrays."""

import dataclasses
import functools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

from ._errors import InputError
from ._input_greeks import InputGreeks, Place, value_at
from ._jobs import Job, laid_over, listed_tables, settings, whole_job
from ._price_result import PriceResult
from ._pricing import price

# The rounding that a correlation matrix may have from being computed in f32.
_ROUNDING = 1e-6


def framework_of(value: object) -> str | None:
    """Neither library is imported for this, since an array of one shows that it is loaded."""
    for module, name in ("torch", "Tensor"), ("jax", "Array"):
        if isinstance(value, getattr(sys.modules.get(module), name, ())):
            return module
    return None


@dataclasses.dataclass
class _Slot:
    position: int


def _mapped(value: Any, change: Callable[[Any, Place], Any], place: Place = ()) -> Any:
    """A copy of some tables and lists, with change(leaf, its place) for each leaf."""
    if len(place) > 16:
        raise InputError("the job is nested too deeply")
    if dataclasses.is_dataclass(value) and not isinstance(value, type | Mapping | _Slot):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: _mapped(each, change, (*place, key)) for key, each in value.items()}
    if isinstance(value, list | tuple | Iterator):
        return [_mapped(each, change, (*place, k)) for k, each in enumerate(value)]
    return change(value, place)


def _name(place: Place) -> str:
    return str(place[0]) + "".join(f"[{key!r}]" for key in place[1:])


def _tidied(matrix: Any) -> Any:
    """Makes a computed correlation matrix exactly symmetric with a diagonal of 1, if only rounding is in the way."""
    import numpy

    try:
        given = numpy.array(matrix, float)
    except (TypeError, ValueError):
        return matrix
    if not isinstance(matrix, list) or given.ndim != 2 or given.shape[0] != given.shape[1]:
        return matrix
    tidy = (given + given.T) / 2
    numpy.fill_diagonal(tidy, 1)
    return tidy.tolist() if abs(tidy - given).max() <= _ROUNDING else matrix


class ArrayJob:
    """It moves its arrays to `arrays`, in the order in which its methods take them.

    It keeps none itself, since JAX holds on to a compiled function's job after the tracers in it have expired.
    """

    def __init__(self, job: Job | None, arguments: dict[str, Any], arrays: list[Any]) -> None:
        # The market is merged first, so that a number that an argument overrides is not taken for an input.
        market = settings(model=arguments.pop("model", None), curve=arguments.pop("curve", None))
        market |= settings(asset=arguments.pop("assets", None))
        self._file = None if isinstance(job, Mapping) else job
        tables = laid_over(job, market) if isinstance(job, Mapping) else market
        if tables.get("asset") is not None:
            tables["asset"] = listed_tables(tables["asset"], "name")
        self.per_trade = bool(arguments.get("per_trade"))
        self._places: list[Place] = []
        self._tables = _mapped(tables, functools.partial(self._take, arrays))
        self._arguments = _mapped(arguments, functools.partial(self._take, arrays))
        self._refusals: dict[int, str] = {}

    def _take(self, arrays: list[Any], value: Any, place: Place) -> Any:
        if framework_of(value):
            arrays.append(value)
            self._places.append(place)
            return _Slot(len(arrays) - 1)
        cells = value.to_numpy() if hasattr(value, "iloc") else value
        if type(cells).__name__ == "ndarray" and cells.dtype == object and any(map(framework_of, cells.flat)):
            raise InputError(f"{_name(place)} has arrays inside a frame or an array; use a dictionary or a list")
        return value

    def shape(self) -> tuple[int, ...]:
        """That of the price, as far as it can be known before the job has run."""
        book = self._arguments.get("book")
        if self.per_trade and not (isinstance(book, list) or hasattr(book, "itertuples")):
            raise InputError("per_trade needs `book` as a list or a frame, so that the number of trades is known")
        return (len(book),) if self.per_trade else ()

    def _run(self, values: Sequence[Any], **overrides: Any) -> tuple[PriceResult, Mapping[str, Any]]:
        def filled(value: Any, _: Place) -> Any:
            return values[value.position] if isinstance(value, _Slot) else value

        tables, arguments = _mapped(self._tables, filled), _mapped(self._arguments, filled) | overrides
        model = tables.get("model")
        if isinstance(model, dict) and "correlation" in model:
            model["correlation"] = _tidied(model["correlation"])
        if self._file is None:
            result = price(tables, **arguments)
        else:
            market = {"model": model, "curve": tables.get("curve"), "assets": tables.get("asset")}
            result = price(self._file, **market, **arguments)
        if self.per_trade and (len(result.trades),) != self.shape():
            raise InputError(f"the book has {self.shape()[0]} rows, and {len(result.trades)} of them are trades")
        return result, whole_job(self._file, tables)

    def _prices(self, result: PriceResult) -> Any:
        import numpy

        return numpy.array([trade.price for trade in result.trades] if self.per_trade else result.price, float)

    def price(self, arrays: Sequence[Any]) -> Any:
        """Returns the price alone as a NumPy array, from a run that finds no Greeks."""
        return self._prices(self._run([array.tolist() for array in arrays], greeks="none", per_trade=False)[0])

    def price_and_slopes(self, arrays: Sequence[Any]) -> list[Any]:
        """Returns the price and then its derivative by each array, whose shape is the price's and then the array's.

        A derivative that the Greeks do not give is NaN, and require_slope() then says why.
        """
        import numpy

        alone = {"per_trade": False} if self._arguments.get("greeks") == "none" else {}
        result, tables = self._run([array.tolist() for array in arrays], **alone)
        finder = InputGreeks(tables, result)
        positions = result._data["trades"] if self.per_trade else [result._data]
        found = [self._prices(result)]
        for k, (place, array) in enumerate(zip(self._places, arrays, strict=True)):
            slopes = numpy.full((len(positions), *array.shape), numpy.nan)
            try:
                for element in numpy.ndindex(*array.shape):
                    terms = finder.terms((*place, *element))
                    slopes[:, *element] = [
                        sum(weight * value_at(each["greeks"], greek)["value"] for greek, weight in terms)
                        for each in positions
                    ]
            except InputError as error:
                self._refusals[k] = f"the price cannot be differentiated by {_name(place)}: {error}"
            found.append(slopes if self.per_trade else slopes[0, ...])
        return found

    def require_slope(self, position: int) -> None:
        if position in self._refusals:
            raise InputError(self._refusals[position])


def refuse_second_derivative() -> NoReturn:
    raise InputError("a price can be differentiated only once; price() gives its gamma and cross_gamma")
