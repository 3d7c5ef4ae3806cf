#!/usr/bin/env python3
"""Prints the polynomial coefficients in exp2.hpp, gaussian.hpp, normal.hpp and simd_lanes.hpp.

Each is a Chebyshev interpolant computed to 50 digits, or for the f32 quantile a near-minimax ratio of two
polynomials, highest power first. Needs mpmath and NumPy.
"""

from collections.abc import Callable

import numpy as np
from mpmath import mp, mpf

mp.dps = 50


def quantile_ratio(s: mpf) -> mpf:
    """The quantile of 1 - q over 1 - 2q, at s = sqrt(2 - log2(q (1 - q))) / 2 - 2."""
    product = mpf(2) ** (2 - (2 * s + 4) ** 2)
    x = mp.sqrt(1 - 4 * product)
    return mp.sqrt(2) * mp.erfinv(x) / x


def tail_ratio(s: mpf) -> mpf:
    """The normal tail beyond x, over t times the density at x, at t = 1 / (1 + x / 4) = (s + 1) / 2."""
    t = (s + 1) / 2
    x = 4 * (1 / t - 1)
    return mp.ncdf(-x) / mp.npdf(x) / t


def show(name: str, f: Callable[[mpf], mpf], ends: list[mpf], degree: int, digits: int) -> None:
    coefficients = mp.chebyfit(f, ends, degree + 1)
    points = mp.linspace(ends[0], ends[1], 400)[1:]
    error = max(abs(mp.polyval(coefficients, x) / f(x) - 1) for x in points)
    print(f"{name}: relative error {mp.nstr(error, 2)}")
    print(", ".join(mp.nstr(c, digits) for c in coefficients))


def show_rational_quantile(degree: int) -> None:
    """The quantile of 1 - q over 1/2 - q, in log2(q (1 - q)), by least squares with Lawson's weights."""
    logs = -17.5 + 15.5 * np.cos(np.pi * (np.arange(1000) + 0.5) / 1000)
    exact = np.array([2 * float(quantile_ratio(mp.sqrt(2 - mpf(x)) / 2 - 2)) for x in logs])
    powers = np.vander(logs / 16, degree + 1)
    system = np.hstack([powers, -exact[:, None] * powers[:, 1:]])
    weights, below = np.ones_like(logs), np.ones_like(logs)
    for iteration in range(300):
        scale = weights / (exact * below)
        found = np.linalg.lstsq(system * scale[:, None], exact * powers[:, 0] * scale, rcond=None)[0]
        top, bottom = found[: degree + 1], np.append(1, found[degree + 1 :])
        below = powers @ bottom
        misses = np.abs(powers @ top / below / exact - 1)
        if iteration > 10:
            weights = weights * np.sqrt(misses / misses.max() + 1e-3) / weights.max()
    print(f"normal f32: relative error {misses.max():.2g}")
    for coefficients in top, bottom:
        print(", ".join(f"{c:.9g}" for c in coefficients * 16.0 ** np.arange(degree + 1)))


def main() -> None:
    half = [mpf(-0.5), mpf(0.5)]
    show("exp2 f32", lambda x: mpf(2) ** x, half, 5, 9)
    show("exp2 f64", lambda x: mpf(2) ** x, half, 11, 17)
    show("log2 f32", lambda x: mp.log(1 + x, 2) / x, [mp.sqrt(0.5) - 1, mp.sqrt(2) - 1], 8, 9)
    ends = [mp.sqrt(2 + bits) / 2 - 2 for bits in (2, 33)]  # q from 1/2 to 2^-33
    show_rational_quantile(5)
    show("normal f64", quantile_ratio, ends, 36, 17)
    show("tail f32", tail_ratio, [2 / (1 + mpf(9) / 4) - 1, mpf(1)], 8, 9)
    show("tail f64", tail_ratio, [2 / (1 + mpf(26) / 4) - 1, mpf(1)], 21, 17)


if __name__ == "__main__":
    main()
