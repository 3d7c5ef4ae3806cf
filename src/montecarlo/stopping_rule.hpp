#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "montecarlo/batch_sums.hpp"

namespace gridstride::montecarlo {

/// The rule that decides when a simulation ends.
struct StoppingRule {
  /// The number of paths to run or, with a target error, the upper limit.
  std::int64_t paths;
  std::optional<double> target_error{};
  /// Whether the caller set no limit, in which case `paths` is the sampler's own limit.
  bool unlimited = false;

  /// Returns the rule that `simulation` asks for. `paths` comes from random::checked_paths().
  static StoppingRule of(const Simulation& simulation, std::int64_t paths);
};

/// A callback that continues a simulation until its sums hold `paths` paths in all.
using Advance = std::function<void(std::int64_t paths, const ProgressCallback& progress)>;

/// Advances `sums` until the stopping rule is met. Returns false if `progress` ended the run early.
///
/// With a target error, `measure` is called only at path counts that its own earlier results decide, so where
/// the run stops does not depend on how the work is shared out. Throws RunError if the caller set no limit on
/// paths and the target is out of reach.
bool run_until_stopped(const StoppingRule& rule, const BatchSums& sums, const ProgressCallback& progress,
                       const Advance& advance, const std::function<Estimate()>& measure);

/// Adds a warning if the limit on paths stopped a run short of its target.
void warn_if_missed(const std::optional<double>& target_error, const Estimate& estimate, const Run& run,
                    std::vector<std::string>& warnings);

}  // namespace gridstride::montecarlo
