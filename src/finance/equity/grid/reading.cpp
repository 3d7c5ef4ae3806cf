#include "finance/equity/grid/reading.hpp"

#include <algorithm>

namespace gridstride::finance::equity::grid {
namespace {

constexpr int interpolation_nodes = 6;

/// A function of the spot, and its first two derivatives by the log spot.
struct Interpolated {
  PutPair value;
  PutPair slope;
  PutPair curvature;
};

/// Evaluates Newton's polynomial through the nodes that start at `first`.
Interpolated interpolate(std::span<const double> spots, std::span<const PutPair> values, int first,
                         double spot) {
  const auto x = spots.subspan(first, interpolation_nodes);
  std::array<PutPair, interpolation_nodes> divided{};
  std::ranges::copy(values.subspan(first, interpolation_nodes), divided.begin());
  for (int order = 1; order < interpolation_nodes; ++order) {
    for (int k = interpolation_nodes - 1; k >= order; --k)
      divided[k] = (divided[k] - divided[k - 1]) / (x[k] - x[k - order]);
  }
  PutPair value{};
  PutPair slope{};
  PutPair curvature{};
  for (int k = interpolation_nodes - 1; k >= 0; --k) {
    curvature = (curvature * (spot - x[k])) + (2 * slope);
    slope = (slope * (spot - x[k])) + value;
    value = (value * (spot - x[k])) + divided[k];
  }
  return {value, spot * slope, spot * (slope + (spot * curvature))};
}

/// Returns the first node of the polynomial for the cell above node `cell`. Gamma jumps at an exercise
/// boundary, so the nodes reach no further than the first that is exercised.
template <class IsExercised>
int first_node(int cell, int count, const IsExercised& is_exercised) {
  int low = cell;
  int high = cell + 1;
  while (high - low + 1 < interpolation_nodes) {
    const bool can_fall = low > 1 && !is_exercised(low);
    const bool can_rise = high + 1 < count && !is_exercised(high);
    can_fall && (!can_rise || cell - low < high - cell) ? --low : ++high;
  }
  return std::min(low, count - interpolation_nodes);
}

}  // namespace

std::vector<Bump> bumps_for(const EquityModel& model, Greeks greeks) {
  if (greeks == Greeks::none) return {};
  std::vector<Bump> bumps{{model, to_carry}, {model, to_discount}};
  std::visit([](auto& given) { given.dividend -= bump_size; }, bumps[0].model);
  std::visit([](auto& given) { given.dividend += bump_size; }, bumps[1].model);
  std::visit([](auto& given) { given.rate += bump_size; }, bumps[1].model);
  if (greeks == Greeks::delta) return bumps;
  const auto add = [&]<class Model>(double Model::* parameter, int sensitivity) {
    std::get<Model>(bumps.emplace_back(Bump{model, sensitivity}).model).*parameter += bump_size;
  };
  if (std::holds_alternative<BlackScholes>(model)) {
    add(&BlackScholes::volatility, to_parameter);
  } else {
    // The mesh itself gives the derivative by v0, which is the first parameter.
    int sensitivity = to_parameter;
    for (const auto parameter : {&Heston::kappa, &Heston::theta, &Heston::xi, &Heston::rho})
      add(parameter, ++sensitivity);
  }
  return bumps;
}

Reading read(const Level& level, std::span<const Bump> bumps, const ExerciseSchedule& schedule,
             const Payoff<double>& payoff) {
  const std::vector<double>& spots = level.mesh.spots;
  const double spot = unit_spot(payoff);
  const auto exercised = [&](int i) { return schedule.is_continuous() && level.base.exercised[i]; };
  const int count = static_cast<int>(spots.size());
  const int cell =
      std::min(static_cast<int>(std::ranges::upper_bound(spots, spot) - spots.begin()), count - 1) - 1;
  const int first = first_node(cell, count, exercised);
  const auto at_spot = [&](const std::vector<PutPair>& values) {
    return interpolate(spots, values, first, spot);
  };

  // With p the unit put, a put is worth K p(S / K) and a call S p(K / S).
  const bool is_call = payoff.sign > 0;
  const double size = is_call ? 1 : payoff.strike;
  Reading reading{.is_exercised = exercised(cell) && exercised(cell + 1)};
  constexpr int near = 8;
  for (int i = std::max(cell - near, 1); i < std::min(cell + near, count); ++i)
    reading.is_near_boundary |= exercised(i) && !reading.is_exercised;
  const auto set = [&](int sensitivity, PutPair found) {
    reading.early[sensitivity] = size * found[early];
    reading.european[sensitivity] = size * found[european];
  };
  const auto [value, slope, curvature] = at_spot(level.base.values);
  set(worth, value);
  set(to_shift, is_call ? value - slope : slope);
  set(to_shift_twice, is_call ? value - (2 * slope) + curvature : curvature);
  if (!level.base.by_v0.empty()) set(to_parameter, at_spot(level.base.by_v0).value);
  for (std::size_t k = 0; k < level.bumped.size(); ++k)
    set(bumps[k].sensitivity, (at_spot(level.bumped[k].values).value - value) / bump_size);
  return reading;
}

}  // namespace gridstride::finance::equity::grid
