/// The stochastic variance of a model with a smile, and its adjoint.
///
/// Every volatility is multiplied by r = 2^(y - shift), where y is an Ornstein-Uhlenbeck process that is
/// independent of the forwards' draws, as in Scott (1987). So a path's y can be simulated before its
/// forwards, and a step of the forwards can still be undone.
#pragma once

#include <array>
#include <numbers>

#include "core/exp2.hpp"
#include "finance/rates/kernel/path.hpp"

namespace gridstride::finance::rates {

template <class Path>
GS_OUTLINE void simulate_variance(const Path path) {
  using Lane = Path::Lane;
  const auto& program = path.program;
  const int steps = program.steps;
  const Column<Lane> y = path.history.from(program.variances);
  // Without a draw of its own this reads a factor's, and every deviation is zero.
  const Column<Lane> draws = path.history.from(program.draws.factors - 1);
  Lane now(0);
  y[0] = now;
  GS_NO_UNROLL
  for (int first = 0; first < steps; first += group_size) {
    std::array<Lane, group_size> loaded;
    GS_UNROLL
    for (int k = 0; k < group_size; ++k)
      loaded[k] = draws[(first + k < steps ? first + k : first) * program.draws.factors];
    GS_UNROLL
    for (int k = 0; k < group_size; ++k) {
      const auto step = program.variance_steps[first + k];
      y[first + k + 1] = now = mul_add(step.deviation, loaded[k], Lane(step.decay) * now);
    }
  }
}

/// Returns r, the factor on every volatility over a step.
template <class Path>
GS_INLINE Path::Lane volatility_factor(const Path& path, int step) {
  using Lane = Path::Lane;
  const auto own = path.program.variance_steps[step];
  return exp2_bounded(path.history[path.program.variances + own.held] - Lane(own.shift));
}

/// Outputs the derivative by the log of each step's deviation, given those by the log of each step's r. A
/// deviation moves every later y, and through the variance of y every later shift.
template <class Path>
GS_OUTLINE void differentiate_variance(const Path path) {
  using Lane = Path::Lane;
  using Real = Path::Real;
  constexpr Real ln2 = std::numbers::ln2_v<Real>;
  const auto& program = path.program;
  const int steps = program.steps;
  const Column<Lane> y = path.history.from(program.variances);
  const Column<Lane> by_step = path.history.from(program.by_step);
  Lane by_mean(0);
  Lane by_variance(0);
  Lane by_parts(0);
  GS_NO_UNROLL
  for (int first = ((steps + group_size - 1) / group_size * group_size) - group_size; first >= 0;
       first -= group_size) {
    std::array<Lane, group_size> found;
    GS_UNROLL
    for (int k = group_size - 1; k >= 0; --k) {
      const auto step = program.variance_steps[first + k];
      const Lane innovation = mul_add(-step.decay, y[first + k], y[first + k + 1]);
      found[k] = mul_add(Real(-2) * ln2 * ln2 * step.deviation * step.deviation, by_variance,
                         Lane(ln2) * innovation * by_mean);
      if (first + k < steps) by_parts += by_step[first + k];
      const Lane own = step.held == first + k ? by_parts : Lane(0);
      if (step.held == first + k) by_parts = Lane(0);
      by_mean = mul_add(step.decay, by_mean, own);
      by_variance = mul_add(step.decay * step.decay, by_variance, own);
    }
    path.outputs.add(found, [start = program.variance_outputs + first](int k) { return start + k; });
  }
}

}  // namespace gridstride::finance::rates
