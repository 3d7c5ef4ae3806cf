#pragma once

#include <cstdint>
#include <functional>
#include <memory>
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

/// A batch's tiles are cut into chunks. Each chunk adds up its tiles in order, and the batch its chunks, so a
/// rank can run a chunk of another's batch and send one row of sums. The first chunk is long, so that most
/// runs never need a second table for the chunks that are closed.
inline constexpr int first_chunk_tiles = 1024;
inline constexpr int chunk_tiles = 32;

/// Returns the number of batches for a book. A large one has fewer, since each holds sums for every trade.
int batches_for(std::size_t trades);

/// A row of sums for each batch, which starts at zero. A large table takes memory only as it is written.
class SumTable {
 public:
  SumTable() = default;
  SumTable(std::size_t outputs, int batches);
  SumTable(const SumTable& other);
  SumTable(SumTable&&) = default;
  SumTable& operator=(const SumTable& other) { return *this = SumTable(other); }
  SumTable& operator=(SumTable&&) = default;
  ~SumTable() = default;

  [[nodiscard]] bool empty() const { return !values_; }
  /// The distance from one row to the next. It leaves a gap, so that threads share no cache line.
  [[nodiscard]] std::size_t stride() const { return outputs_ + 16; }
  [[nodiscard]] std::span<double> row(int batch) const { return rows({batch, 1}).first(outputs_); }
  /// Returns these rows with their gaps.
  [[nodiscard]] std::span<double> rows(Slab batches) const {
    return {values_.get() + (batches.first * stride()), batches.count * stride()};
  }

 private:
  std::size_t outputs_ = 0;
  int batches_ = 0;
  std::shared_ptr<double> values_;
};

/// The sum of each output of a simulation over the paths of each batch.
class BatchSums {
 public:
  /// Sobol's paths are independent only between `replications`, which divides batch_count: batch b is part
  /// of replication b mod that. For independent paths it is batch_count. `batches` is from batches_for().
  BatchSums(std::int64_t outputs, int replications, int tile_size = tile_paths, int batches = batch_count);

  /// From now on this rank runs only its share of the tiles.
  void share_among(runtime::Ranks& ranks) { ranks_ = &ranks; }
  [[nodiscard]] runtime::Ranks* ranks() const { return ranks_; }
  /// Runs only these tiles, for what they record. Nothing is then summed.
  void keep_to(Slab tiles) { only_ = tiles; }
  [[nodiscard]] const std::optional<Slab>& kept_to() const { return only_; }
  [[nodiscard]] std::int64_t first_tile() const { return only_ ? only_->first : 0; }

  /// A batch's sums are those of its closed chunks plus those of its open one.
  [[nodiscard]] SumTable& open() { return open_; }
  [[nodiscard]] SumTable& closed() { return closed_; }
  /// Makes the table of closed chunks, if a run of this many paths needs it.
  void prepare_for(std::int64_t paths);
  /// Adds the sums of a tile, or of the chunk that starts with it. Each batch must take its tiles in order.
  void add(std::int64_t tile, std::span<const double> sums);
  /// Notes that the first `tiles` tiles of a run of `paths` paths have been added.
  void count_paths(std::int64_t tiles, std::int64_t paths);

  /// The sums of one replication, in a result of the functions below.
  [[nodiscard]] std::span<double> batch(int index) { return open_.row(index % batches_); }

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
  [[nodiscard]] std::vector<Estimate> estimates() const { return estimates(replications_, outputs_); }
  /// Estimates of output 0 from a doubling share of the paths.
  [[nodiscard]] std::vector<PartialPrice> convergence() const;

  [[nodiscard]] int outputs() const { return static_cast<int>(outputs_); }
  [[nodiscard]] int batches() const { return batches_; }
  [[nodiscard]] int tile_size() const { return tile_size_; }
  /// The paths in batch_count tiles, which together leave no gaps.
  [[nodiscard]] std::int64_t layer() const { return std::int64_t{batch_count} * tile_size_; }
  [[nodiscard]] int replications() const { return replications_; }
  /// Whether the replications are Sobol's scrambles.
  [[nodiscard]] bool scrambled() const { return scrambled_; }
  [[nodiscard]] std::int64_t paths(int replications = batch_count) const;

 private:
  /// Returns zeros for the same paths, with one batch for each replication.
  [[nodiscard]] BatchSums results(std::int64_t count) const;
  [[nodiscard]] double paths_of(int replication) const;
  /// Returns one replication's sums of some outputs. They are in `spare` if they had to be added up.
  std::span<const double> sums_of(int replication, Slab outputs, std::vector<double>& spare) const;
  std::span<const double> sums_of(int replication, std::vector<double>& spare) const {
    return sums_of(replication, {0, outputs()}, spare);
  }
  /// Returns the estimates of the first `count` outputs from the first `replications`.
  [[nodiscard]] std::vector<Estimate> estimates(int replications, std::size_t count) const;

  std::size_t outputs_;
  int batches_;
  int replications_;
  bool scrambled_;
  int tile_size_;
  SumTable open_;
  SumTable closed_;
  /// The number of paths with each index modulo batch_count.
  std::vector<std::int64_t> paths_;
  runtime::Ranks* ranks_ = nullptr;
  std::optional<Slab> only_;
};

}  // namespace gridstride::montecarlo
