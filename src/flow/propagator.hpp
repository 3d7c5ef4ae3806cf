/// The exact solution of the linear terms over a time, for one mode of one layer or two.
#pragma once

#include <array>
#include <cmath>

#include "core/complex.hpp"

namespace gridstride::flow {

template <class Real, int layers>
using Column = std::array<Complex<Real>, layers>;
template <class Real, int layers>
using Matrix = std::array<Column<Real, layers>, layers>;

GS_INLINE Complex<double> quotient(Complex<double> a, Complex<double> b) {
  return a * conjugate(b) * (1 / norm(b));
}

GS_INLINE Complex<double> square_root(Complex<double> z) {
  const double larger = std::sqrt((std::hypot(z.re, z.im) + std::abs(z.re)) / 2);
  const double smaller = larger > 0 ? z.im / (2 * larger) : 0;
  return z.re >= 0 ? Complex<double>{larger, smaller} : Complex<double>{smaller, larger};
}

/// Returns exp(z) − 1, and that over z.
GS_INLINE std::array<Complex<double>, 2> exponentials(Complex<double> z) {
  Complex<double> e{std::expm1(z.re), 0};
  if (z.im != 0) {
    const double sine = std::sin(z.im / 2);
    e = {e.re - (2 * sine * sine * (1 + e.re)), (1 + e.re) * 2 * sine * std::cos(z.im / 2)};
  }
  return {e, norm(z) > 1e-40 ? quotient(e, z) : Complex<double>{1, 0}};
}

/// Returns the same two functions of a matrix. For two layers, that is by Sylvester's formula.
template <int layers>
GS_INLINE std::array<Matrix<double, layers>, 2> exponentials(const Matrix<double, layers>& a) {
  std::array<Matrix<double, layers>, 2> results;
  if constexpr (layers == 1) {
    const auto [e, share] = exponentials(a[0][0]);
    results[0][0][0] = e;
    results[1][0][0] = share;
  } else {
    // The eigenvalues are mean ± gap.
    const Complex<double> mean = (a[0][0] + a[1][1]) * 0.5;
    const Complex<double> skew = (a[0][0] - a[1][1]) * 0.5;
    const Complex<double> gap = square_root((skew * skew) + (a[0][1] * a[1][0]));
    const auto high = exponentials(mean + gap);
    const auto low = exponentials(mean - gap);
    // Where they all but meet, as at the edge of an instability, the slope is taken over a wider gap.
    const bool meet = norm(gap) < 1e-10;
    const Complex<double> wider = meet ? Complex<double>{1e-5, 0} : gap;
    const auto higher = meet ? exponentials(mean + wider) : high;
    const auto lower = meet ? exponentials(mean - wider) : low;
    for (int k = 0; k < 2; ++k) {
      const Complex<double> middle = (high[k] + low[k]) * 0.5;
      const Complex<double> slope = quotient(higher[k] - lower[k], wider * 2.0);
      results[k] = {{{middle + (slope * skew), slope * a[0][1]}, {slope * a[1][0], middle - (slope * skew)}}};
    }
  }
  return results;
}

}  // namespace gridstride::flow
