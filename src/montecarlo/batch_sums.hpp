#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "gridstride/device/detail/tiles.hpp"
#include "gridstride/ranks.hpp"
#include "gridstride/simulation.hpp"
#include "montecarlo/control_variate.hpp"
#include "runtime/resources.hpp"

namespace gridstride::montecarlo {

/// How far to take a simulation.
struct Workload {
  std::int64_t paths;
  /// A rough count of the instructions in one path, for sizing rounds of work.
  double cost;
  const ProgressCallback& progress;
  /// The cost may be far higher, so rounds start short and follow the clock.
  bool cost_is_a_floor = false;
  /// The number of values that each path of a round leaves for a second kernel.
  int recorded = 0;
};

/// The sum of each output of a simulation over the paths of each batch.
class BatchSums {
 public:
  /// Sobol's paths are independent only between `replications`, which divides batch_count: batch b is part
  /// of replication b mod that. For independent paths it is batch_count.
  BatchSums(std::int64_t outputs, int replications, int tile_size = tile_paths);

  /// The sums, indexed [batch][output].
  [[nodiscard]] std::span<double> values() { return values_; }
  [[nodiscard]] std::span<double> batch(int index);

  /// From now on this rank runs only its own batches, each in its usual order.
  void share_among(runtime::Ranks& ranks) { ranks_ = &ranks; }
  /// Runs only these tiles, for what they record. The sums are then of no use.
  void keep_to(Slab tiles) { only_ = tiles; }
  [[nodiscard]] std::int64_t first_tile() const { return only_ ? only_->first : 0; }
  [[nodiscard]] Slab own_batches() const;
  /// After run_rounds(), fetches the other ranks' batches.
  void collect();

  /// Calls `run` on successive ranges of at most `tiles_per_round` tiles, until the work's paths are done or
  /// its `progress` says to stop. It goes on from where an earlier call ended, which must be at a whole
  /// layer. Among ranks, `progress` must give each the same answer.
  void run_rounds(const Workload& work, std::int64_t workers, std::int64_t tiles_per_round,
                  const std::function<void(TileRange)>& run);

  /// The sums of `count` linear functions of the outputs. `map` adds them to results that start at zero.
  using LinearMap = std::function<void(std::span<const double> outputs, std::span<double> results)>;
  [[nodiscard]] BatchSums mapped(std::int64_t count, const LinearMap& map, int threads = 1) const;
  /// The sums of one output alone.
  [[nodiscard]] BatchSums only(int output) const {
    return mapped(1, [output](auto all, auto result) { result[0] = all[output]; });
  }
  /// The sums of `scale` times the difference from `other`, which ran the same paths.
  [[nodiscard]] BatchSums minus(const BatchSums& other, double scale = 1) const;
  /// The sums whose means are these plus those of `other`, which may have run fewer or more of the same
  /// paths. A replication that `other` has not begun is left out.
  [[nodiscard]] BatchSums plus(const BatchSums& other) const;
  /// The sums of each output 2k, corrected by control variate k, which is in output 2k + 1.
  [[nodiscard]] BatchSums controlled(std::span<const ControlVariate> controls) const;

  /// The mean over paths of each output, and its standard error. Throws RunError if one is not finite.
  [[nodiscard]] std::vector<Estimate> estimates() const { return estimates(replications_); }
  /// The same estimates from the first `replications` alone.
  [[nodiscard]] std::vector<Estimate> estimates(int replications) const;
  /// Estimates of output 0 from a doubling share of the paths.
  [[nodiscard]] std::vector<PartialPrice> convergence() const;

  [[nodiscard]] int outputs() const { return static_cast<int>(outputs_); }
  [[nodiscard]] int tile_size() const { return tile_size_; }
  /// The paths in one tile of every batch.
  [[nodiscard]] std::int64_t layer() const { return std::int64_t{batch_count} * tile_size_; }
  [[nodiscard]] int replications() const { return replications_; }
  [[nodiscard]] std::int64_t paths(int replications = batch_count) const;

 private:
  /// Runs this rank's part of the tiles from `first` up to `end`, at most `most` at a time.
  void run_own(std::int64_t first, std::int64_t end, std::int64_t most,
               const std::function<void(TileRange)>& run) const;
  /// Fills `outputs` with the sums over one replication, and returns its number of paths.
  double gather(int replication, std::vector<double>& outputs) const;

  std::size_t outputs_;
  int replications_;
  int tile_size_;
  std::vector<double> values_;
  std::vector<std::int64_t> paths_;  // in each batch
  runtime::Ranks* ranks_ = nullptr;
  std::optional<Slab> only_;
};

}  // namespace gridstride::montecarlo
