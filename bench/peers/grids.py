"""The peers of bench/grid.cpp: CuPy and JAX on a GPU, or SciPy and PyAMG on one core. Prints JSON for run.py."""

import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
DEVICE, PATTERN = sys.argv[1:]
GPU = DEVICE == "gpu"
xp = import_module("cupy" if GPU else "numpy")
fft, ndimage, signal = (import_module(f"{'cupyx.' * GPU}scipy.{name}") for name in ("fft", "ndimage", "signal"))
NINE_POINT = [1 / 280, -4 / 105, 1 / 5, -4 / 5, 0, 4 / 5, -1 / 5, 4 / 105, -1 / 280]
# Each is a peer's name and one arrangement of it. The fastest counts.
Calls = Iterator[tuple[str, Callable[[], Any]]]


def sawtooth(shape: tuple[int, ...], kind: str) -> Any:
    indices = xp.arange(int(xp.prod(xp.array(shape))), dtype="int64")
    return ((indices * 7919 % 1009).astype(kind) / 1009 - 0.25).reshape(shape)


def derivative(n: int, axis: int) -> Calls:
    f = sawtooth((n, n, n), "float32")
    weights = xp.array(NINE_POINT, "float32")
    yield "CuPy" if GPU else "SciPy", partial(ndimage.correlate1d, f, weights, axis, xp.empty_like(f), "wrap")
    if GPU:
        jax = import_module("jax")
        rolled = jax.jit(lambda g: sum(w * jax.numpy.roll(g, 4 - k, axis) for k, w in enumerate(NINE_POINT) if w))
        given = jax.numpy.from_dlpack(f)
        yield "JAX", lambda: rolled(given).block_until_ready()


def box(n: int) -> Calls:
    f = sawtooth((n, n), "float64")[1:-1, 1:-1].copy()
    line = -4 * xp.sin(xp.pi * xp.arange(1, n - 1) / (2 * n - 2)) ** 2
    eigenvalues = line[:, None] + line

    def sines(values: Any) -> Any:
        """CuPy has no transform of type 1, which these sides need."""
        for _ in range(2):
            odd = xp.zeros((n - 2, 2 * n - 2))
            odd[:, 1 : n - 1] = values
            values = xp.fft.rfft(odd)[:, 1 : n - 1].imag.T
        return values

    if GPU:
        scaled = eigenvalues * (n - 1) ** 2 / 4
        yield "CuPy, by rfft", lambda: sines(sines(f) / scaled)
        yield "CuPy, dstn of type 2", lambda: fft.idstn(fft.dstn(f) / eigenvalues) is None
    else:
        yield "SciPy", lambda: fft.idstn(fft.dstn(f, 1) / eigenvalues, 1)


def electrodes(rank: int, n: int) -> Calls:
    pyamg = import_module("pyamg")
    *planes, y, x = xp.indices((n,) * rank)
    z = planes[0] if planes else xp.full_like(x, n // 2)
    fixed = xp.full(x.shape, xp.nan)
    spanned = xp.maximum(abs(x - n // 2), abs(z - n // 2)) < n // 4
    fixed[spanned & (y == 2 * (n // 5) + 1)] = 1
    fixed[spanned & (y == 2 * (3 * n // 10) + 1)] = -1
    fixed[(x - n // 3) ** 2 + (y - n // 5) ** 2 + (z - n // 2) ** 2 < (n / 16) ** 2] = 0.5
    fixed[(xp.minimum.reduce([x, y, z]) == 0) | (xp.maximum.reduce([x, y, z]) == n - 1)] = 0
    free = xp.isnan(fixed).ravel()
    u = xp.nan_to_num(fixed).ravel()
    rows = pyamg.gallery.poisson(fixed.shape, format="csr")[free]
    matrix, b = rows[:, free], -(rows @ u)

    def solve(build: Callable[[Any], Any]) -> Any:
        u[free] = build(matrix).solve(b, tol=1e-10, accel="cg")
        return u

    for build in pyamg.ruge_stuben_solver, pyamg.smoothed_aggregation_solver:
        yield "PyAMG", partial(solve, build)


def convolution(x_shape: tuple[int, ...], h_shape: tuple[int, ...]) -> Calls:
    x, h = sawtooth(x_shape, "float32"), sawtooth(h_shape, "float32")
    best = "CuPy's best" if GPU else "SciPy's best"
    yield "CuPy oaconvolve" if GPU else best, partial(signal.oaconvolve, x, h)
    yield best, partial(signal.fftconvolve, x, h)
    if h.size < 100:
        yield best, partial(signal.convolve, x, h, method="direct")


def measure(calls: Calls) -> dict[str, float]:
    figures: dict[str, float] = {}
    for peer, call in calls:
        seconds = []
        for _ in range(1 if peer == "PyAMG" else 4):
            start = time.perf_counter()
            result = call()
            if GPU:
                xp.cuda.runtime.deviceSynchronize()
            seconds.append(time.perf_counter() - start)
        key = f"seconds: {peer}"
        figures[key] = min(statistics.median(seconds[1:] or seconds), figures.get(key, float("inf")))
        if isinstance(result, xp.ndarray):
            figures["answer"] = float((result.astype("float64") ** 2).sum())
    return figures


def main() -> None:
    cube, square, bits = (512, 4097, 26) if GPU else (256, 1025, 23)
    works = {f"Derivative, {cube}^3 f32, axis {axis}, periodic": derivative(cube, axis) for axis in range(3)}
    works[f"Poisson on a box, {square}^2 f64"] = box(square)
    for rank, n in () if GPU else ((2, 513), (2, square), (3, cube // 2 + 1)):
        works[f"Poisson with electrodes, {n}^{rank} f64"] = electrodes(rank, n)
    for taps in 63, 1025, 16385:
        works[f"Convolution, 2^{bits} f32, {taps} taps"] = convolution((2**bits,), (taps,))
    for taps in 7, 63:
        works[f"Convolution, {square}^2 f32, {taps}^2 taps"] = convolution((square, square), (taps, taps))
    named = {f"arrays/{DEVICE}/{work}": calls for work, calls in works.items()}
    results = [{"name": name} | measure(calls) for name, calls in named.items() if re.search(PATTERN, name)]
    print(json.dumps({"benchmarks": results}))


if __name__ == "__main__":
    main()
