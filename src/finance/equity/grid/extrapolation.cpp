#include "finance/equity/grid/extrapolation.hpp"

#include <algorithm>
#include <cmath>

#include "finance/equity/grid/richardson.hpp"

namespace gridstride::finance::equity::grid {
namespace {

/// Returns how much of the European's error the option shares: all of it if early exercise adds little, and
/// none at the exercise boundary, where the value is pinned.
double control_weight(const Reading& reading, double forward) {
  const double over_forward = std::max(reading.early[worth] - forward, 0.0);
  const double over_european = std::max(reading.early[worth] - reading.european[worth], 0.0);
  if (over_european == 0) return 1;
  return std::pow(over_forward / std::hypot(over_forward, over_european), 2);
}

double gamma_of(const Sensitivities& value) {
  return value[to_shift_twice] - value[to_shift];
}

}  // namespace

GridValue extrapolate(const std::array<Reading, 3>& readings, const Bounds& bounds) {
  const std::optional<Sensitivities>& european = bounds.european;
  const Sensitivities& forward = bounds.forward;
  const double weight = control_weight(readings[2], forward[worth]);
  const auto controlled = [&](const Reading& reading) {
    Sensitivities value = reading.early;
    for (int k = 0; european && k < sensitivity_count; ++k)
      value[k] += weight * ((*european)[k] - reading.european[k]);
    return value;
  };
  const Sensitivities coarsest = controlled(readings[0]);
  const Sensitivities coarse = controlled(readings[1]);
  const Sensitivities fine = controlled(readings[2]);

  GridValue found{fine, 0};
  Sensitivities& value = found.sensitivities;
  // Gamma jumps at the boundary, so meshes that put the spot on different sides of it cannot be combined.
  if (!readings[1].is_exercised) std::ranges::transform(coarse, fine, value.begin(), richardson);
  found.uncertainty = uncertainty_of(value[worth], coarsest[worth], coarse[worth], fine[worth]);

  value[worth] = std::min(value[worth], bounds.most);
  // So close to a forward's value, the grid's Greeks are no better than rounding error.
  if (readings[2].is_exercised || value[worth] <= forward[worth] * (1 + 1e-10)) value = forward;
  if (readings[1].is_exercised && readings[2].is_exercised) found.uncertainty = 0;
  if (european && value[worth] < (*european)[worth]) value = *european;
  // The value is convex in the spot.
  value[to_shift_twice] = std::max(value[to_shift_twice], value[to_shift]);
  return found;
}

bool has_converged(const UnitPut& put, const std::array<Reading, 3>& readings, const GridValue& value) {
  // Far prices and gammas count as no less than a small share of those at the money.
  const double price = std::max(value.sensitivities[worth], 1e-3 * put.deviation());
  const double gamma = std::max(gamma_of(value.sensitivities), 0.02 / put.deviation());
  const double gamma_change = std::abs(gamma_of(readings[2].early) - gamma_of(readings[1].early));
  const bool is_exercised = put.schedule.today && gamma_of(value.sensitivities) == 0;
  return value.uncertainty <= (put.is_heston ? 3e-4 : 5e-5) * price && !readings[2].is_near_boundary &&
         (is_exercised || gamma_change <= 0.05 * gamma);
}

}  // namespace gridstride::finance::equity::grid
