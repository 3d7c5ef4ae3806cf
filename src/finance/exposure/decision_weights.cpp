#include "finance/exposure/decision_weights.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::finance::exposure {
namespace {

/// With fewer paths than this near a boundary, the Greeks leave it where it is.
constexpr std::size_t fewest_near = 16;

double nearness_of(float margin, double reach) {
  return std::max(1 + (margin / reach), 0.0);
}

std::size_t quarter_of(std::size_t path, const PilotDecision& decision) {
  return path / (decision.margins.size() / quarter_count);
}

/// Returns the reach that takes in a small share of the paths that went on, or 0 if there are too few.
double reach_by_rank(Samples margins) {
  constexpr double share = 0.02;
  std::erase(margins, PilotDecision::far);
  const auto rank =
      std::max(static_cast<std::size_t>(share * static_cast<double>(margins.size())), 4 * fewest_near);
  if (rank >= margins.size()) return 0;
  std::ranges::nth_element(margins, margins.begin() + static_cast<std::ptrdiff_t>(rank), std::greater{});
  return -margins[rank];
}

}  // namespace

/// The weights extrapolate to the boundary by local linear regression.
DecisionWeights extrapolated_weights(const PilotDecision& decision, double scale) {
  DecisionWeights found{.reach = 0.25 * scale};
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const float margin : decision.margins) {
    const double nearness = nearness_of(margin, found.reach);
    count += nearness > 0 ? 1 : 0;
    sum += nearness;
    squares += nearness * nearness;
  }
  const double variance = (squares / count) - std::pow(sum / count, 2);
  if (count < fewest_near || !(variance > 0.01)) return {};
  const double slope = (1 - (sum / count)) / count / variance;
  for (const auto& [path, seed] : decision.seeds) {
    found.constant.at(quarter_of(path, decision)) += quarter_count * seed * (1 - (slope * sum)) / count;
    found.by_nearness.at(quarter_of(path, decision)) += quarter_count * seed * slope;
  }
  return found;
}

/// The CVA's derivative by the boundary's place is in units of the nudge, and so is the boundary's move.
DecisionWeights measured_weights(const PilotDecision& decision, const Samples& fitted,
                                 const Samples& in_hindsight) {
  DecisionWeights found{.reach = reach_by_rank(decision.margins)};
  if (!(found.reach > 1e-30)) return {};
  // The sign turns each path's nudge toward exercise.
  const auto weight_of = [&](std::size_t path) {
    return std::copysign(nearness_of(decision.margins[path], found.reach), fitted[path]);
  };
  double fitted_change = 0;
  double true_change = 0;
  for (std::size_t path = 0; path < fitted.size(); ++path) {
    fitted_change += weight_of(path) * fitted[path];
    true_change += weight_of(path) * in_hindsight[path];
  }
  if (!(fitted_change > 0)) return {};
  for (const auto& [path, seed] : decision.seeds)
    found.by_nearness.at(quarter_of(path, decision)) +=
        quarter_count * seed * std::abs(fitted[path]) / fitted_change;

  const double slope = true_change / fitted_change;
  ByQuarter<double> misses{};
  double variance = 0;
  for (std::size_t path = 0; path < fitted.size(); ++path) {
    const double miss = weight_of(path) * (in_hindsight[path] - (slope * fitted[path])) / fitted_change;
    misses.at(quarter_of(path, decision)) += quarter_count * miss;
    variance += miss * miss;
  }
  // A slope that the paths hardly determine is drawn toward the fitted one.
  const double trust = 0.25 / (0.25 + variance);
  const double ratio = 1 / std::clamp(std::lerp(1.0, slope, trust), 0.25, 4.0);
  std::ranges::transform(misses, found.slope_ratio.begin(),
                         [&](double miss) { return ratio * (1 - (ratio * trust * miss)); });
  return found;
}

}  // namespace gridstride::finance::exposure
