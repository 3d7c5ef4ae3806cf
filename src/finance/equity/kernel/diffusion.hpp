/// The state that both equity models share, and the exact Black-Scholes step with its pathwise derivatives.
#pragma once

#include <array>
#include <cstddef>

#include "finance/equity/kernel/program.hpp"

namespace gridstride::finance::equity {

template <class Lane, std::size_t count>
GS_INLINE std::array<Lane, count> zeros() {
  std::array<Lane, count> values;
  GS_UNROLL
  for (std::size_t k = 0; k < count; ++k) values[k] = Lane(0);
  return values;
}

/// The state that every model keeps for a path. A model has so few parameters that carrying their derivatives
/// forward costs less than the tape that an adjoint would need.
template <class LaneType, int parameter_count, int bumped_parameters = 0>
struct Diffusion {
  using Lane = LaneType;
  using Real = RealOf<Lane>;
  static constexpr int parameters = parameter_count;
  /// The first this many parameters have companions instead of derivatives.
  static constexpr int companions = bumped_parameters;
  static constexpr int components = by_parameter + parameters;

  /// The logarithm of the price over its forward.
  Tangent<Lane, parameters> log_ratio = zeros<Lane, components>();
  /// The part of `log_ratio` that is normal given the path of the volatility, and its variance. Steps update
  /// these only until the last event that saves the first period's noise.
  Tangent<Lane, parameters> noise = zeros<Lane, components>();
  Tangent<Lane, parameters> noise_variance = zeros<Lane, components>();
};

/// The Black-Scholes model, whose lognormal step is exact for any length.
template <class Lane, bool differentiated>
struct BlackScholesDiffusion : Diffusion<Lane, differentiated ? 1 : 0> {
  using Real = RealOf<Lane>;
  static constexpr int factors = 1;

  GS_INLINE BlackScholesDiffusion(const Program<Real>& /*program*/, int /*side*/) {}

  GS_INLINE static BlackScholesStep<Real> constants(const Program<Real>& program, int event, int /*side*/) {
    return program.steps[event].black_scholes;
  }

  GS_INLINE void advance(const BlackScholesStep<Real>& step, const Lane* normals, bool in_first_period) {
    const auto [root_length, deviation] = step;
    const auto add = [&](int component, Real shock, Real variance) {
      this->log_ratio[component] += mul_add(shock, normals[0], Lane(Real(-0.5) * variance));
      if (!in_first_period) return;
      this->noise[component] = mul_add(shock, normals[0], this->noise[component]);
      this->noise_variance[component] += Lane(variance);
    };
    add(itself, deviation, deviation * deviation);
    if constexpr (differentiated) add(by_parameter, root_length, 2 * deviation * root_length);
  }
};

}  // namespace gridstride::finance::equity
