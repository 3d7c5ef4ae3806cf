#include "montecarlo/batch_sums.hpp"

#include <algorithm>
#include <cmath>

#include "gridstride/error.hpp"
#include "runtime/ranks.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/threads.hpp"

namespace gridstride::montecarlo {

BatchSums::BatchSums(std::int64_t outputs, int replications, int tile_size)
    : outputs_(outputs),
      replications_(replications),
      tile_size_(tile_size),
      values_(outputs_ * batch_count),
      paths_(batch_count) {}

std::span<double> BatchSums::batch(int index) {
  return values().subspan(index * outputs_, outputs_);
}

std::int64_t BatchSums::paths(int replications) const {
  std::int64_t total = 0;
  for (int index = 0; index < batch_count; ++index)
    total += index % replications_ < replications ? paths_[index] : 0;
  return total;
}

Slab BatchSums::own_batches() const {
  return ranks_ != nullptr ? ranks_->split(batch_count)[ranks_->rank()] : Slab{0, batch_count};
}

void BatchSums::collect() {
  if (ranks_ != nullptr) ranks_->share(values_.data(), outputs_ * sizeof(double), ranks_->split(batch_count));
}

void BatchSums::run_own(std::int64_t first, std::int64_t end, std::int64_t most,
                        const std::function<void(TileRange)>& run) const {
  const Slab own = own_batches();
  const auto own_before = [&](std::int64_t tile) {
    return (tile / batch_count * own.count) +
           std::clamp<std::int64_t>((tile % batch_count) - own.first, 0, own.count);
  };
  for (first = own_before(first), end = own_before(end); first < end; first += most)
    run({first, std::min(most, end - first), static_cast<int>(own.first), static_cast<int>(own.count)});
}

void BatchSums::run_rounds(const Workload& work, std::int64_t workers, std::int64_t tiles_per_round,
                           const std::function<void(TileRange)>& run) {
  if (only_) {
    std::int64_t done = 0;
    run_own(only_->first, only_->end(), tiles_per_round, [&](TileRange tiles) {
      run(tiles);
      // Ranks have different numbers of rounds here, so only an exception can end the work.
      if (work.progress) work.progress(done += tiles.count, only_->count);
    });
    return;
  }
  runtime::Ranks alone;
  runtime::Ranks& ranks = ranks_ != nullptr ? *ranks_ : alone;
  // The ranks must end their rounds at the same tiles, and have equal shares of each: so in whole layers.
  const auto of_all = [&](std::int64_t own_tiles) {
    if (ranks.alone()) return own_tiles;
    const std::int64_t layers = own_tiles / ranks.split(batch_count).largest();
    return batch_count *
           std::max<std::int64_t>(-std::llround(ranks.greatest(-static_cast<double>(layers))), 1);
  };
  const std::int64_t tiles = tile_count(work.paths, tile_size_);
  const std::int64_t longest = of_all(tiles_per_round);
  const bool timed = work.cost_is_a_floor && work.progress;
  std::int64_t timely = timed ? of_all(workers) : longest;
  for (std::int64_t done = paths() / tile_size_; done < tiles;) {
    const std::int64_t count = std::min({timely, longest, tiles - done});
    const runtime::Stopwatch stopwatch;
    run_own(done, done + count, tiles_per_round, run);
    if (timed && !ranks.any(stopwatch.seconds() >= 0.05)) timely = 4 * count;
    done += count;
    for (int index = 0; index < batch_count; ++index) {
      const auto share = [&](std::int64_t total) {
        return divide_up<std::int64_t>(total - index, batch_count);
      };
      paths_[index] = std::min(share(work.paths), share(done) * tile_size_);
    }
    if (work.progress && !work.progress(paths(), work.paths)) return;
  }
}

double BatchSums::gather(int replication, std::vector<double>& outputs) const {
  outputs.assign(outputs_, 0);
  double paths = 0;
  for (int index = replication; index < batch_count; index += replications_) {
    paths += static_cast<double>(paths_[index]);
    for (std::size_t k = 0; k < outputs_; ++k) outputs[k] += values_[(index * outputs_) + k];
  }
  return paths;
}

BatchSums BatchSums::mapped(std::int64_t count, const LinearMap& map, int threads) const {
  BatchSums results(count, replications_);
  results.paths_ = paths_;
  // A replication's first batch holds the sums of all its batches.
  runtime::share_each(threads, replications_, [&](std::int64_t number) {
    const auto replication = static_cast<int>(number);
    std::vector<double> outputs;
    if (gather(replication, outputs) > 0) map(outputs, results.batch(replication));
  });
  return results;
}

BatchSums BatchSums::minus(const BatchSums& other, double scale) const {
  BatchSums difference = *this;
  for (std::size_t k = 0; k < values_.size(); ++k)
    difference.values_[k] = scale * (values_[k] - other.values_[k]);
  return difference;
}

BatchSums BatchSums::plus(const BatchSums& other) const {
  BatchSums total(outputs(), replications_);
  std::vector<double> own;
  std::vector<double> others;
  for (int replication = 0; replication < replications_; ++replication) {
    const double own_paths = gather(replication, own);
    const double other_paths = other.gather(replication, others);
    if (other_paths == 0) continue;
    for (int index = replication; index < batch_count; index += replications_)
      total.paths_[index] = paths_[index];
    for (std::size_t k = 0; k < outputs_; ++k)
      total.batch(replication)[k] = own[k] + (others[k] * (own_paths / other_paths));
  }
  return total;
}

BatchSums BatchSums::controlled(std::span<const ControlVariate> controls) const {
  BatchSums results(std::ssize(controls), replications_);
  results.paths_ = paths_;
  std::vector<ControlledSum> sums(replications_);
  for (std::size_t k = 0; k < controls.size(); ++k) {
    std::ranges::fill(sums, ControlledSum{});
    for (int index = 0; index < batch_count; ++index) {
      ControlledSum& sum = sums[index % replications_];
      sum.paths += static_cast<double>(paths_[index]);
      sum.value += values_[(index * outputs_) + (2 * k)];
      sum.control += values_[(index * outputs_) + (2 * k) + 1];
    }
    apply_control(sums, controls[k]);
    for (int r = 0; r < replications_; ++r) results.batch(r)[k] = sums[r].value;
  }
  return results;
}

std::vector<PartialPrice> BatchSums::convergence() const {
  std::vector<PartialPrice> prices;
  // Fewer replications than this give too rough an error.
  for (int replications = 4; replications <= replications_; replications *= 2) {
    if (!prices.empty() && prices.back().paths == paths(replications)) break;
    prices.push_back({paths(replications), estimates(replications)[0]});
  }
  return prices;
}

std::vector<Estimate> BatchSums::estimates(int replications) const {
  const std::size_t count = outputs_;
  // West's weighted update over the replications' means. Each has the variance of one path over its number
  // of paths, so the weighted sum of squares estimates that variance without bias at unequal sizes too.
  std::vector<double> mean(count);
  std::vector<double> squares(count);
  std::vector<double> results;
  double weight_so_far = 0;
  int samples = 0;
  for (int replication = 0; replication < replications; ++replication) {
    const double weight = gather(replication, results);
    if (weight == 0) continue;
    ++samples;
    weight_so_far += weight;
    for (std::size_t k = 0; k < count; ++k) {
      const double miss = (results[k] / weight) - mean[k];
      mean[k] += miss * (weight / weight_so_far);
      squares[k] += miss * miss * (weight * (1 - (weight / weight_so_far)));
    }
  }

  std::vector<Estimate> estimates(count);
  for (std::size_t k = 0; k < count; ++k) {
    if (!std::isfinite(mean[k]) || !std::isfinite(squares[k])) {
      throw RunError("the simulation overflowed; try f64 precision, or a lower volatility");
    }
    estimates[k].value = mean[k];
    if (samples > 1) estimates[k].error = std::sqrt(squares[k] / (samples - 1) / weight_so_far);
  }
  return estimates;
}

}  // namespace gridstride::montecarlo
