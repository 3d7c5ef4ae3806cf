#!/usr/bin/env python3
"""Prints the polynomial coefficients in exp2.hpp, gaussian.hpp and normal.hpp.

Each is a Chebyshev interpolant computed to 50 digits, highest power first. Needs mpmath.
"""

from collections.abc import Callable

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


def main() -> None:
    half = [mpf(-0.5), mpf(0.5)]
    show("exp2 f32", lambda x: mpf(2) ** x, half, 5, 9)
    show("exp2 f64", lambda x: mpf(2) ** x, half, 11, 17)
    ends = [mp.sqrt(2 + bits) / 2 - 2 for bits in (2, 33)]  # q from 1/2 to 2^-33
    show("normal f32", quantile_ratio, ends, 16, 9)
    show("normal f64", quantile_ratio, ends, 36, 17)
    show("tail f32", tail_ratio, [2 / (1 + mpf(9) / 4) - 1, mpf(1)], 8, 9)
    show("tail f64", tail_ratio, [2 / (1 + mpf(26) / 4) - 1, mpf(1)], 21, 17)


if __name__ == "__main__":
    main()
