/// One path of Giles' benchmark in the textbook way: plain loops, sizes fixed at compile time, and an adjoint
/// that reads every rate of every step back from a tape. The scalar loop and the tape kernel both run it.
#pragma once

#include <array>
#include <cmath>

#include "giles.hpp"
#include "gridstride/device/detail/portable.hpp"

namespace giles {

template <class Real>
using Curve = std::array<Real, periods>;

/// Read at run time, as a user's would be.
template <class Real>
struct Inputs {
  Curve<Real> volatilities;
  std::array<int, 5> tenors;
  std::array<Real, 3> fixed_rates;

  static Inputs standard() {
    Inputs inputs{.volatilities = {},
                  .tenors = tenor_periods,
                  .fixed_rates = {Real(strikes[0]), Real(strikes[1]), Real(strikes[2])}};
    inputs.volatilities.fill(Real(volatility));
    return inputs;
  }
};

/// The book's deflated value, and with `deltas` its derivative by each rate at expiry.
template <bool deltas, class Real>
GS_INLINE Real book_value(const Inputs<Real>& inputs, const Curve<Real>& rates, Curve<Real>& adjoint) {
  constexpr Real tau = accrual;
  std::array<Real, periods - steps> bonds;
  std::array<Real, periods - steps> annuities;
  std::array<Real, periods - steps> by_bond{};
  std::array<Real, periods - steps> by_annuity{};
  Real bond = 1;
  Real annuity = 0;
  for (int k = 0; k < periods - steps; ++k) {
    bonds[k] = bond /= 1 + (tau * rates[steps + k]);
    annuities[k] = annuity += tau * bond;
  }
  Real scale = notional;
  for (int i = 0; i < steps; ++i) scale /= 1 + (tau * rates[i]);

  Real value = 0;
  for (const int tenor : inputs.tenors) {
    for (const Real strike : inputs.fixed_rates) {
      const Real swap = 1 - bonds[tenor - 1] - (strike * annuities[tenor - 1]);
      if (swap <= 0) continue;
      value += scale * swap;
      if constexpr (deltas) {
        by_bond[tenor - 1] -= scale;
        by_annuity[tenor - 1] -= scale * strike;
      }
    }
  }
  if constexpr (deltas) {
    Real annuity_adjoint = 0;
    Real later = 0;
    for (int k = periods - steps - 1; k >= 0; --k) {
      annuity_adjoint += by_annuity[k];
      later += (by_bond[k] + (tau * annuity_adjoint)) * bonds[k];
      adjoint[steps + k] = -tau * later / (1 + (tau * rates[steps + k]));
    }
    for (int i = 0; i < steps; ++i) adjoint[i] = -tau * value / (1 + (tau * rates[i]));
  }
  return value;
}

/// Returns the path's value; with `deltas`, leaves its derivative by each of today's rates in `adjoint`.
template <bool deltas, class Real, class Draw>
GS_INLINE Real taped_path(const Inputs<Real>& inputs, Draw& draw, Curve<Real>& adjoint) {
  constexpr Real tau = accrual;
  Curve<Real> rates;
  std::array<Curve<Real>, deltas ? steps + 1 : 1> tape;
  for (int i = 0; i < periods; ++i) tape[0][i] = rates[i] = Real(forward);
  for (int n = 0; n < steps; ++n) {
    const Real shock = std::sqrt(tau) * draw();
    Real drift = 0;
    for (int i = n + 1; i < periods; ++i) {
      const Real sigma = inputs.volatilities[i - n - 1];
      drift += sigma * tau * rates[i] / (1 + (tau * rates[i]));
      rates[i] *= std::exp(sigma * ((tau * (drift - (sigma / 2))) + shock));
      if constexpr (deltas) tape[n + 1][i] = rates[i];
    }
  }
  const Real value = book_value<deltas>(inputs, rates, adjoint);
  if constexpr (deltas) {
    for (int n = steps - 1; n >= 0; --n) {
      Real by_drift = 0;
      for (int i = periods - 1; i > n; --i) {
        const Real sigma = inputs.volatilities[i - n - 1];
        const Real by_log = adjoint[i] * tape[n + 1][i];
        const Real weight = tau / (1 + (tau * tape[n][i]));
        by_drift += sigma * by_log;
        adjoint[i] = (by_log / tape[n][i]) + (by_drift * sigma * weight * weight);
      }
    }
  }
  return value;
}

}  // namespace giles
