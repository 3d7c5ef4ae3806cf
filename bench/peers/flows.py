"""The peers of bench/flow.cpp: one solver, jitted by JAX on a GPU or on NumPy and SciPy on one core."""

import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

os.environ |= {"OMP_NUM_THREADS": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
DEVICE, PATTERN = sys.argv[1:]
GPU = DEVICE == "gpu"
if GPU:
    jax = import_module("jax")
    jax.config.update("jax_enable_x64", True)
    # Loops and transforms go into CUDA graphs too, which small grids need.
    GRAPHS = {"xla_gpu_enable_command_buffer": "FUSION,CUSTOM_CALL,WHILE", "xla_gpu_graph_min_graph_size": 1}
xp = import_module("jax.numpy" if GPU else "numpy")
fft = xp.fft if GPU else import_module("scipy.fft")


def step(w: Any, tables: tuple[Any, ...], h: float) -> Any:
    """Runge-Kutta with an integrating factor, and five transforms a stage."""
    ikx, iky, inverse, kept, half = tables
    shape = (w.shape[-2],) * 2

    def tendency(s: Any) -> Any:
        psi = inverse * s
        u, v, wx, wy = (fft.irfft2(z, shape) for z in (-iky * psi, ikx * psi, ikx * s, iky * s))
        return fft.rfft2(u * wx + v * wy) * kept

    a = tendency(w)
    middle = half * w
    b = tendency(half * (w + h / 2 * a))
    c = tendency(middle + h / 2 * b)
    d = tendency(half * (middle + h * c))
    return half * (middle + h / 6 * half * a + h / 3 * (b + c)) + h / 6 * d


def arrangements(n: int, steps: int) -> list[Callable[..., Any]]:
    def one_by_one(one: Callable[..., Any]) -> Callable[..., Any]:
        def run(w: Any, tables: tuple[Any, ...]) -> Any:
            for _ in range(steps):
                w = one(w, tables)
            return w

        return run

    def one(w: Any, tables: tuple[Any, ...]) -> Any:
        return step(w, tables, 1 / n)

    def looped(w: Any, tables: tuple[Any, ...]) -> Any:
        return jax.lax.fori_loop(0, steps, lambda _, s: one(s, tables), w)

    if not GPU:
        return [one_by_one(one)]
    return [one_by_one(jax.jit(one)), jax.jit(looped), jax.jit(looped, compiler_options=GRAPHS)]


def measure(n: int, members: int, steps: int, bits: int) -> dict[str, float]:
    kx, ky = np.fft.rfftfreq(n, 1 / n), np.fft.fftfreq(n, 1 / n)[:, None]
    squared = kx**2 + ky**2
    kept = (3 * abs(kx) < n) & (3 * abs(ky) < n) & (squared > 0)
    places = sum(np.exp(-1j * kx * x) * np.exp(-1j * ky * y) for x, y in ((2.5, 3), (3.7, 3.2)))
    first = n * n * 2 / (2 * np.pi) ** 2 * np.exp(-squared * 0.04) * places * kept

    def placed(array: Any) -> Any:
        return xp.asarray(array.astype(f"complex{2 * bits}" if np.iscomplexobj(array) else f"float{bits}"))

    tables = tuple(
        map(placed, (1j * kx, 1j * ky, -1 / np.maximum(squared, 1), -1.0 * kept, np.exp(-5e-4 / n * squared)))
    )
    start = placed(np.stack([first] * members) if members > 1 else first)
    best = []
    for run in arrangements(n, steps):
        seconds = []
        for _ in range(4):
            begin = time.perf_counter()
            w = run(start, tables)
            if GPU:
                w.block_until_ready()
            seconds.append(time.perf_counter() - begin)
        best.append(statistics.median(seconds[1:]) / steps)
    enstrophy = np.mean(np.asarray(fft.irfft2(w, (n, n)), "float64") ** 2) / 2
    return {"seconds: JAX" if GPU else "seconds: NumPy and SciPy": min(best), "answer": float(enstrophy)}


def main() -> None:
    works = [(256, 1, 200), (1024, 1, 200), (2048, 1, 20), (3072, 1, 20), (4096, 1, 20), (128, 256, 20)]
    results = []
    for n, members, steps in works if GPU else [(256, 1, 20), (1024, 1, 2)]:
        for bits in 64, 32:
            if re.search(PATTERN, name := f"arrays/{DEVICE}/Flow step, {members} of {n}^2 f{bits}"):
                results.append({"name": name} | measure(n, members, steps, bits))
    print(json.dumps({"benchmarks": results}))


if __name__ == "__main__":
    main()
