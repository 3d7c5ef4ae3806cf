#include "montecarlo/stopping_rule.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/require.hpp"

namespace gridstride::montecarlo {
namespace {

/// An estimate with no variance is trusted only after this many paths.
constexpr std::int64_t paths_to_trust_flat = std::int64_t{1} << 22U;

/// The schedule of path counts at which a run with a target error checks its error.
class Stages {
 public:
  Stages(const StoppingRule& rule, const BatchSums& sums)
      : rule_(rule),
        target_(rule.target_error.value_or(0)),
        layer_(sums.layer()),
        sobol_(sums.scrambled()),
        end_(std::min(layer_, rule.paths)) {}

  /// Returns the path count at which the current stage ends.
  [[nodiscard]] std::int64_t end() const { return end_; }
  /// Returns the forecast path count for the whole run.
  [[nodiscard]] std::int64_t likely_end() const {
    return std::max(end_, static_cast<std::int64_t>(std::min(forecast_, static_cast<double>(rule_.paths))));
  }

  /// Takes the estimate at the end of this stage, and returns whether another stage follows.
  bool next(const Estimate& estimate) {
    const double error = estimate.error.value_or(0);
    const bool flat = estimate.error && error <= 1e-12 * std::abs(estimate.value);
    const bool doubtful = flat && end_ < paths_to_trust_flat;
    // Sobol's error estimate is noisy, and stopping on a low one would make confidence intervals too narrow.
    // So half of the previous stage's error must also be below the target.
    const double expected = sobol_ ? std::exchange(last_error_, error).value_or(4 * error) / 2 : 0;
    if (end_ == rule_.paths || (std::max(error, expected) < target_ && !doubtful)) return false;

    // Sobol's error falls as 1 / paths or so, and in one smooth dimension as the power 3/2.
    const auto done = static_cast<double>(end_);
    const auto needed = [&](double power) { return done * std::pow(error / target_, 1 / power); };
    if (rule_.unlimited && needed(sobol_ ? 1.5 : 0.5) > static_cast<double>(rule_.paths)) {
      throw RunError(
          fmt::format("an error of {} is out of reach: it is {:.2g} after {} paths, and the limit is {}",
                      target_, error, end_, rule_.paths));
    }
    forecast_ = needed(sobol_ ? 1 : 0.5);
    if (doubtful && error < target_) forecast_ = paths_to_trust_flat;
    // A forecast from few paths is rough, so growth is capped. Sobol's points work best in powers of two.
    const double wanted = sobol_ ? 2 * done : std::clamp(1.05 * forecast_, 1.1 * done, 16 * done);
    end_ = std::min(round_up(static_cast<std::int64_t>(wanted), layer_), rule_.paths);
    return true;
  }

 private:
  const StoppingRule& rule_;
  double target_;
  std::int64_t layer_;
  bool sobol_;
  std::int64_t end_;
  double forecast_ = 0;
  std::optional<double> last_error_;
};

}  // namespace

StoppingRule StoppingRule::of(const Simulation& simulation, std::int64_t paths) {
  const double target = simulation.target_error.value_or(1);
  require(target > 0 && std::isfinite(target), "target_error is {}; it must be above 0", target);
  return {paths, simulation.target_error, !simulation.paths && !simulation.normals};
}

bool run_until_stopped(const StoppingRule& rule, const BatchSums& sums, const ProgressCallback& progress,
                       const Advance& advance, const std::function<Estimate()>& measure) {
  if (!rule.target_error) {
    advance(rule.paths, progress);
    return sums.paths() == rule.paths;
  }
  Stages stages(rule, sums);
  for (bool go_on = true; go_on;) {
    const auto report = [&](std::int64_t done, std::int64_t /*stage*/) {
      return go_on = progress(done, stages.likely_end());
    };
    advance(stages.end(), progress ? ProgressCallback(report) : nullptr);
    if (sums.paths() < stages.end()) return false;
    if (!stages.next(measure())) return true;
  }
  return false;
}

void warn_if_missed(const std::optional<double>& target_error, const Estimate& estimate, const Run& run,
                    std::vector<std::string>& warnings) {
  if (run.partial || !target_error || estimate.error.value_or(INFINITY) < *target_error) return;
  warnings.push_back(fmt::format("the run reached its limit of {} paths before the error fell below {}",
                                 run.paths, *target_error));
}

}  // namespace gridstride::montecarlo
