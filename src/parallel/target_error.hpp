#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "parallel/batch_sums.hpp"

namespace gridstride::parallel {

/// When a simulation is to end.
struct Goal {
  /// The paths to run, or with a target the most.
  std::int64_t paths;
  std::optional<double> target_error{};
  /// The caller set no limit, so `paths` is the sampler's own.
  bool unlimited = false;

  /// What `simulation` asks for, where random::checked_paths() gave `paths`.
  static Goal of(const Simulation& simulation, std::int64_t paths) {
    return {paths, simulation.target_error, !simulation.paths && !simulation.normals};
  }
};

/// Whether every path gave the same, so that the error says nothing of rarer ones.
bool is_flat(const Estimate& estimate);

struct Reading {
  Estimate estimate;
  /// It has a flat part, in which a rare path could matter.
  bool flat_part = false;
};

/// Takes a simulation's sums on to that many paths in all.
using Advance = std::function<void(std::int64_t paths, const ProgressCallback& progress)>;

/// Advances `sums` to the goal, and returns false if `progress` ended that early.
///
/// With a target, `measure` is read only at path counts that its own earlier readings decide, so where the
/// run stops does not depend on how the work is shared out. Throws RunError if an unlimited goal is out of
/// reach.
bool run_to_goal(const Goal& goal, const BatchSums& sums, const ProgressCallback& progress,
                 const Advance& advance, const std::function<Reading()>& measure);

/// Adds a warning if the limit on paths stopped a run short of its target.
void warn_if_missed(const std::optional<double>& target_error, const Estimate& estimate, const Run& run,
                    std::vector<std::string>& warnings);

}  // namespace gridstride::parallel
