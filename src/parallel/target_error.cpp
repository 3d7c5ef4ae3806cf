#include "parallel/target_error.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"

namespace gridstride::parallel {
namespace {

/// An error of zero may only mean that no path has paid yet. It is believed from this many.
constexpr std::int64_t paths_to_trust_zero = std::int64_t{1} << 22U;

/// A forecast from few paths is rough, so a stage goes only so far. Sobol's points are best in powers of two.
double next_stage(double done, double forecast, bool sobol) {
  return sobol ? 2 * done : std::clamp(1.05 * forecast, 1.1 * done, 16 * done);
}

}  // namespace

bool run_to_goal(const Goal& goal, const BatchSums& sums, const ProgressCallback& progress,
                 const Advance& advance, const std::function<Estimate()>& measure) {
  if (!goal.target_error) {
    advance(goal.paths, progress);
    return sums.paths() == goal.paths;
  }
  const double target = *goal.target_error;
  require(target > 0 && std::isfinite(target), "target_error is {}; it must be above 0", target);
  const bool sobol = sums.replications() < batch_count;
  const auto most = static_cast<double>(goal.paths);
  double forecast = 0;
  bool go_on = true;
  const auto report = [&](std::int64_t done, std::int64_t stage) {
    return go_on = progress(done, std::max(stage, static_cast<std::int64_t>(std::min(forecast, most))));
  };
  for (std::int64_t stage = std::min(sums.layer(), goal.paths);;) {
    advance(stage, progress ? ProgressCallback(report) : nullptr);
    if (sums.paths() < stage) return false;
    const double error = measure().error.value_or(0);
    if (stage == goal.paths || (error < target && (error > 0 || stage >= paths_to_trust_zero))) return true;
    if (!go_on) return false;

    // Sobol's error falls as 1 / paths or so, and in one smooth dimension as the power 3/2.
    const auto done = static_cast<double>(stage);
    forecast = error > 0 ? done * std::pow(error / target, sobol ? 1 : 2) : double{paths_to_trust_zero};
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
