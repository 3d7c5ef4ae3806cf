#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::finance {

inline constexpr int basis_size = 7;

/// A fitted exercise rule (Longstaff and Schwartz, 2001). It estimates the continuation value minus the
/// exercise value, as a polynomial in the exercise value and one other state variable.
template <class Real>
struct ExerciseRule {
  /// The means and reciprocal standard deviations that standardise the two variables.
  std::array<Real, 2> centres;
  std::array<Real, 2> inverse_spreads;
  std::array<Real, basis_size> coefficients;

  template <class Other>
  [[nodiscard]] ExerciseRule<Other> as() const {
    ExerciseRule<Other> rule{};
    std::ranges::copy(centres, rule.centres.begin());
    std::ranges::copy(inverse_spreads, rule.inverse_spreads.begin());
    std::ranges::copy(coefficients, rule.coefficients.begin());
    return rule;
  }

  template <class Lane>
  [[nodiscard]] GS_INLINE std::array<Lane, basis_size> basis(const Lane& value, const Lane& other) const {
    const Lane u = (value - Lane(centres[0])) * Lane(inverse_spreads[0]);
    const Lane v = (other - Lane(centres[1])) * Lane(inverse_spreads[1]);
    return {Lane(1), u, u * u, v, u * v, v * v, u * u * u};
  }

  /// Returns `amount` where the option is in the money and waiting is expected to lose, and zero elsewhere.
  template <class Lane>
  [[nodiscard]] GS_INLINE Lane taken(const Lane& value, const Lane& other, const Lane& amount) const {
    const auto terms = basis(value, other);
    Lane gain(0);
    GS_UNROLL
    for (int k = 0; k < basis_size; ++k) gain = mul_add(coefficients[k], terms[k], gain);
    return Lanes<Lane>::if_greater(Lanes<Lane>::min(value, -gain), Lane(0), amount);
  }
};

/// The values that a training path records at each exercise decision, in this order.
enum Sample : std::uint8_t { exercise_value, other_variable, value_deflator, sample_size };

/// The buffer for training samples, indexed by [tile][value][path % 32]. Pricing paths record nothing.
template <class Real>
struct Recording {
  Real* samples;
  std::int64_t first_tile;

  [[nodiscard]] GS_INLINE Real* of(std::int64_t tile, int values) const {
    return samples + ((tile - first_tile) * values * warp_size);
  }
};

/// One exercise decision. An exercise date between two simulation times has one at each, for a `share` of it.
struct Decision {
  double share;
  /// Whether this is the last decision of its exercise date.
  bool closes_date;
};

}  // namespace gridstride::finance
