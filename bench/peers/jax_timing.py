"""Times a JAX function, and prints results in the JSON form of Google Benchmark, for run.py."""

import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import jax

Result = dict[str, Any]


def measure(price: Callable[..., Any], arguments: tuple[Any, ...], gradients: tuple[int, ...], paths: int) -> Result:
    """The first of `gradients` is by the deltas' inputs."""
    run: Callable[..., Any] = jax.jit(jax.value_and_grad(price, gradients) if gradients else price)
    result = jax.block_until_ready(run(*arguments))
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        jax.block_until_ready(run(*arguments))
        seconds.append(time.perf_counter() - start)
    return {
        "items_per_second": paths / statistics.median(seconds),
        "paths": paths,
        "price": float(result[0] if gradients else result),
        "delta_sum": float(result[1][0].sum()) if gradients else 0.0,
    }


def report(benchmarks: dict[str, Callable[[], Result]]) -> None:
    """Runs those whose names match the command's argument. Names are work/engine/precision/greeks."""
    if jax.default_backend() != "gpu":
        sys.exit("JAX has no GPU")
    pattern = sys.argv[1] if len(sys.argv) > 1 else ""
    results = [{"name": name} | run() for name, run in benchmarks.items() if re.search(pattern, name)]
    print(json.dumps({"benchmarks": results}))
