"""Times a JAX function, and prints results in the JSON form of Google Benchmark, for run.py."""

import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax

Result = dict[str, Any]
Function = Callable[..., Any]


def compiled(price: Function, arguments: tuple[Any, ...], gradients: tuple[int, ...]) -> Function:
    run: Function = jax.jit(jax.value_and_grad(price, gradients) if gradients else price).lower(*arguments).compile()
    return run


def seconds_of(run: Function, arguments: tuple[Any, ...], repeats: int) -> float:
    """Returns the median, after one run that is not timed."""
    jax.block_until_ready(run(*arguments))
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        jax.block_until_ready(run(*arguments))
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def result_of(run: Function, arguments: tuple[Any, ...], gradients: tuple[int, ...], paths: int) -> Result:
    """The first of `gradients` is by the deltas' inputs."""
    seconds = seconds_of(run, arguments, 3)
    result = run(*arguments)
    return {
        "items_per_second": paths / seconds,
        "paths": paths,
        "price": float(result[0] if gradients else result),
        "delta_sum": float(result[1][0].sum()) if gradients else 0.0,
    }


def measure(price: Function, arguments: tuple[Any, ...], gradients: tuple[int, ...], paths: int) -> Result:
    return result_of(compiled(price, arguments, gradients), arguments, gradients, paths)


def fastest(arrangements: dict[str, Function], arguments: tuple[Any, ...], gradients: tuple[int, ...]) -> Function:
    """Compiles the arrangements of one price side by side, and tells each one's time on the standard error."""
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda price: compiled(price, arguments, gradients), arrangements.values()))
    seconds = [seconds_of(run, arguments, 1) for run in runs]
    for name, taken in zip(arrangements, seconds, strict=True):
        print(f"{name}: {1e3 * taken:.1f} ms", file=sys.stderr)
    return runs[seconds.index(min(seconds))]


def report(benchmarks: dict[str, Callable[[], Result]]) -> None:
    """Runs those whose names match the command's argument. Names are work/engine/precision/greeks."""
    if jax.default_backend() != "gpu":
        sys.exit("JAX has no GPU")
    pattern = sys.argv[1] if len(sys.argv) > 1 else ""
    results = [{"name": name} | run() for name, run in benchmarks.items() if re.search(pattern, name)]
    print(json.dumps({"benchmarks": results}))
