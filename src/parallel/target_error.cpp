#include "parallel/target_error.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/require.hpp"

namespace gridstride::parallel {
namespace {

/// A flat estimate is believed from this many.
constexpr std::int64_t paths_to_trust_flat = std::int64_t{1} << 22U;

/// A forecast from few paths is rough, so a stage goes only so far. Sobol's points are best in powers of two.
double next_stage(double done, double forecast, bool sobol) {
  return sobol ? 2 * done : std::clamp(1.05 * forecast, 1.1 * done, 16 * done);
}

}  // namespace

bool is_flat(const Estimate& estimate) {
  return estimate.error && *estimate.error <= 1e-12 * std::abs(estimate.value);
}

bool run_to_goal(const Goal& goal, const BatchSums& sums, const ProgressCallback& progress,
                 const Advance& advance, const std::function<Reading()>& measure) {
  if (!goal.target_error) {
    advance(goal.paths, progress);
    return sums.paths() == goal.paths;
  }
  const double target = *goal.target_error;
  require(target > 0 && std::isfinite(target), "target_error is {}; it must be above 0", target);
  const bool sobol = sums.replications() < batch_count;
  const auto most = static_cast<double>(goal.paths);
  double forecast = 0;
  std::optional<double> last_error;
  bool go_on = true;
  const auto report = [&](std::int64_t done, std::int64_t stage) {
    return go_on = progress(done, std::max(stage, static_cast<std::int64_t>(std::min(forecast, most))));
  };
  for (std::int64_t stage = std::min(sums.layer(), goal.paths);;) {
    advance(stage, progress ? ProgressCallback(report) : nullptr);
    if (sums.paths() < stage) return false;
    const auto [estimate, flat_part] = measure();
    const double error = estimate.error.value_or(0);
    const bool doubtful = (flat_part || is_flat(estimate)) && stage < paths_to_trust_flat;
    // Sobol's error is rough, and to stop on a low reading of it would leave intervals too narrow. So the
    // last stage must have led one to expect it.
    const double expected = sobol ? std::exchange(last_error, error).value_or(4 * error) / 2 : 0;
    if (stage == goal.paths || (std::max(error, expected) < target && !doubtful)) return true;
    if (!go_on) return false;

    // Sobol's error falls as 1 / paths or so, and in one smooth dimension as the power 3/2.
    const auto done = static_cast<double>(stage);
    forecast = error >= target || !doubtful ? done * std::pow(error / target, sobol ? 1 : 2)
                                            : double{paths_to_trust_flat};
    if (goal.unlimited && (sobol ? done * std::pow(error / target, 2.0 / 3) : forecast) > most) {
      throw RunError(
          fmt::format("an error of {} is out of reach: it is {:.2g} after {} paths, and the limit is {}",
                      target, error, stage, goal.paths));
    }
    stage = std::min(round_up(static_cast<std::int64_t>(next_stage(done, forecast, sobol)), sums.layer()),
                     goal.paths);
  }
}

void warn_if_missed(const std::optional<double>& target_error, const Estimate& estimate, const Run& run,
                    std::vector<std::string>& warnings) {
  if (run.partial || !target_error || estimate.error.value_or(INFINITY) < *target_error) return;
  warnings.push_back(fmt::format("the run reached its limit of {} paths before the error fell below {}",
                                 run.paths, *target_error));
}

}  // namespace gridstride::parallel
