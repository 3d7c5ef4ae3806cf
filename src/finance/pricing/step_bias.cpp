#include "finance/pricing/step_bias.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::finance {
namespace {

/// Returns the largest bias allowed in each price, and the paths that the real run is likely to take.
std::pair<std::vector<double>, double> tolerances(const montecarlo::BatchSums& prices,
                                                  std::span<const PilotTrade> trades,
                                                  const montecarlo::StoppingRule& rule) {
  constexpr double relative = 5e-4;
  constexpr double rounding = 1e-7;  // of the notional, which is all that f32 can tell
  const auto scale_noise = [&](std::span<const double> raw, std::span<double> scaled) {
    for (std::size_t t = 0; t < trades.size(); ++t)
      scaled[0] += scaled[1 + t] = trades[t].error_ratio * raw[1 + t];
  };
  const std::vector<Estimate> values = prices.estimates();
  const std::vector<Estimate> noise = prices.mapped(1 + std::ssize(trades), scale_noise).estimates();

  // The error falls as this power of the paths.
  const double power = prices.scrambled() ? 0.75 : 0.5;
  const auto pilot_paths = static_cast<double>(prices.paths());
  auto paths = static_cast<double>(rule.paths);
  if (rule.target_error) {
    const double growth = std::pow(noise[0].error.value_or(0) / *rule.target_error, 1 / power);
    paths = std::min(paths, pilot_paths * std::max(growth, 1.0));
  }
  std::vector<double> allowed(noise.size());
  for (std::size_t k = 0; k < noise.size(); ++k) {
    const double error = noise[k].error.value_or(0) * std::pow(pilot_paths / paths, power);
    const double floor = k == 0 && rule.target_error ? 0 : relative * std::abs(values[k].value);
    allowed[k] = std::max(error / 2, floor);
  }
  for (std::size_t t = 0; t < trades.size(); ++t) {
    for (const std::size_t k : {std::size_t{0}, 1 + t})
      allowed[k] = std::max(allowed[k], rounding * std::abs(trades[t].notional));
  }
  return {allowed, paths};
}

}  // namespace

std::optional<int> judge_steps(const StepPilot& pilot, std::span<const PilotTrade> trades,
                               const montecarlo::StoppingRule& rule) {
  const auto [allowed, paths] = tolerances(pilot.whole_steps, trades, rule);
  if (rule.unlimited && rule.target_error && paths == static_cast<double>(rule.paths))
    return 1;  // it is out of reach
  const std::vector<Estimate> changes = pilot.half_steps.minus(pilot.whole_steps).estimates();
  // A change counts as real beyond this many errors, so that a large book raises no more false alarms. The
  // errors come from few batches, so the normal quantile becomes Student's by Wallace's (1959) bound.
  const double freedom = pilot.whole_steps.replications() - 1;
  const double significant = std::sqrt(freedom * std::expm1((8 + (2 * std::log(allowed.size()))) / freedom));
  // The next pilot would be four times as long. It may take a quarter of the run's paths, up to this many.
  constexpr double longest_pilot = 1 << 23;
  const bool last_pilot =
      4 * static_cast<double>(pilot.whole_steps.paths()) > std::min(paths / 4, longest_pilot);
  bool doubtful = false;
  double worst = 1;  // the largest bias that is too large, over what is allowed
  for (std::size_t k = 0; k < allowed.size(); ++k) {
    // Halving the steps removes at least half of the bias of a first-order scheme.
    const double bias = 2 * std::abs(changes[k].value);
    const double error = 2 * changes[k].error.value_or(0);
    if (bias + (2 * error) <= allowed[k]) continue;
    doubtful = true;
    const bool real = bias > (significant * error) + (last_pilot ? 0 : allowed[k]);
    if (real) worst = std::max(worst, bias / allowed[k]);
  }
  // The schemes here are nearer to the second order, and a halving takes off about two thirds.
  if (worst > 1) return 1 << static_cast<int>(std::min(std::ceil(std::log(worst) / std::log(3)), 8.0));
  return doubtful && !last_pilot ? std::nullopt : std::optional(1);
}

}  // namespace gridstride::finance
