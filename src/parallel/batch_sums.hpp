#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "gridstride/simulation.hpp"
#include "parallel/tiles.hpp"

namespace gridstride::parallel {

/// The sum of each output of a simulation over the paths of each batch.
class BatchSums {
 public:
  /// Sobol's paths are independent only between `replications`, which divides batch_count: batch b is part
  /// of replication b mod that. For independent paths it is batch_count.
  BatchSums(std::int64_t outputs, int replications);

  /// [batch][output]
  [[nodiscard]] std::span<double> values() { return values_; }
  [[nodiscard]] std::span<double> batch(int index);

  /// Calls `run` on successive ranges of at most `tiles_per_round` tiles, until the first `paths` paths are
  /// done or `progress` says to stop.
  void run_rounds(std::int64_t paths, std::int64_t tiles_per_round, const ProgressCallback& progress,
                  const std::function<void(TileRange)>& run);

  [[nodiscard]] std::int64_t paths() const;

  /// The mean over paths, and its standard error, of each of `count` linear functions of the outputs.
  /// `map` applies them to a vector of outputs. Throws RunError if a result is not finite.
  using LinearMap = std::function<void(std::span<const double> outputs, std::span<double> results)>;
  [[nodiscard]] std::vector<Estimate> estimate(std::size_t count, const LinearMap& map) const;

 private:
  std::size_t outputs_;
  int replications_;
  std::vector<double> values_;
  std::vector<std::int64_t> paths_;  // in each batch
};

}  // namespace gridstride::parallel
