#include "montecarlo/batch_sums.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "gridstride/error.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::montecarlo {
namespace {

void add_row(std::span<double> total, std::span<const double> more) {
  for (std::size_t k = 0; k < total.size(); ++k) total[k] += more[k];
}

}  // namespace

int batches_for(std::size_t trades) {
  // A sum for each trade in each batch takes at most 8 MB, until there are as few batches as Sobol has
  // scrambles. Any fewer would give too rough an error.
  constexpr std::size_t most_sums = std::size_t{1} << 20U;
  constexpr std::size_t fewest = 32;
  const std::size_t fitting = most_sums / std::max<std::size_t>(trades, 1);
  return static_cast<int>(std::bit_floor(std::clamp<std::size_t>(fitting, fewest, batch_count)));
}

SumTable::SumTable(std::size_t outputs, int batches)
    : outputs_(outputs),
      batches_(batches),
      values_(
          std::static_pointer_cast<double>(runtime::allocate_on_host(batches * stride() * sizeof(double)))) {}

SumTable::SumTable(const SumTable& other) {
  if (other.empty()) return;
  *this = SumTable(other.outputs_, other.batches_);
  std::ranges::copy(other.rows({0, batches_}), values_.get());
}

BatchSums::BatchSums(std::int64_t outputs, int replications, int tile_size, int batches)
    : outputs_(outputs),
      batches_(batches),
      replications_(std::min(replications, batches)),
      scrambled_(replications < batch_count),
      tile_size_(tile_size),
      open_(outputs_, batches),
      paths_(batch_count) {}

void BatchSums::prepare_for(std::int64_t paths) {
  if (closed_.empty() && !only_ && tile_count(paths, tile_size_) > std::int64_t{first_chunk_tiles} * batches_)
    closed_ = SumTable(outputs_, batches_);
}

void BatchSums::add(std::int64_t tile, std::span<const double> sums) {
  const auto batch = static_cast<int>(tile % batches_);
  const std::span<double> open = open_.row(batch);
  if (const std::int64_t turn = tile / batches_; turn >= first_chunk_tiles && turn % chunk_tiles == 0) {
    add_row(closed_.row(batch), open);
    std::ranges::fill(open, 0);
  }
  add_row(open, sums);
}

void BatchSums::count_paths(std::int64_t tiles, std::int64_t paths) {
  for (int index = 0; index < batch_count; ++index) {
    const auto share = [&](std::int64_t total) {
      return divide_up<std::int64_t>(total - index, batch_count);
    };
    paths_[index] = std::min(share(paths), share(tiles) * tile_size_);
  }
}

std::int64_t BatchSums::paths(int replications) const {
  std::int64_t total = 0;
  for (int index = 0; index < batch_count; ++index)
    total += index % replications_ < replications ? paths_[index] : 0;
  return total;
}

double BatchSums::paths_of(int replication) const {
  std::int64_t total = 0;
  for (int index = replication; index < batch_count; index += replications_) total += paths_[index];
  return static_cast<double>(total);
}

std::span<const double> BatchSums::sums_of(int replication, Slab outputs, std::vector<double>& spare) const {
  const auto part = [&](const SumTable& table, int batch) {
    return table.row(batch).subspan(outputs.first, outputs.count);
  };
  if (replications_ == batches_ && closed_.empty()) return part(open_, replication);
  spare.assign(outputs.count, 0);
  for (int batch = replication; batch < batches_; batch += replications_) {
    if (!closed_.empty()) add_row(spare, part(closed_, batch));
    add_row(spare, part(open_, batch));
  }
  return spare;
}

BatchSums BatchSums::results(std::int64_t count) const {
  BatchSums zeros(count, scrambled_ ? replications_ : batch_count, tile_size_, replications_);
  zeros.paths_ = paths_;
  return zeros;
}

BatchSums BatchSums::mapped(std::int64_t count, const LinearMap& map, int threads) const {
  BatchSums sums = results(count);
  runtime::share_out(threads, replications_, 1, [&](std::int64_t first, std::int64_t end) {
    std::vector<double> spare;
    for (auto replication = static_cast<int>(first); replication < end; ++replication) {
      if (paths_of(replication) > 0) map(sums_of(replication, spare), sums.batch(replication));
    }
  });
  return sums;
}

BatchSums BatchSums::minus(const BatchSums& other, double scale) const {
  BatchSums difference = results(outputs());
  std::vector<double> spare;
  std::vector<double> other_spare;
  for (int replication = 0; replication < replications_; ++replication) {
    const std::span own = sums_of(replication, spare);
    const std::span others = other.sums_of(replication, other_spare);
    const std::span row = difference.batch(replication);
    for (std::size_t k = 0; k < row.size(); ++k) row[k] = scale * (own[k] - others[k]);
  }
  return difference;
}

BatchSums BatchSums::plus(const BatchSums& other) const {
  BatchSums total = results(outputs());
  std::vector<double> spare;
  std::vector<double> other_spare;
  for (int replication = 0; replication < replications_; ++replication) {
    if (other.paths_of(replication) == 0) {
      for (int index = replication; index < batch_count; index += replications_) total.paths_[index] = 0;
      continue;
    }
    const double weight = paths_of(replication) / other.paths_of(replication);
    const std::span own = sums_of(replication, spare);
    const std::span others = other.sums_of(replication, other_spare);
    const std::span row = total.batch(replication);
    for (std::size_t k = 0; k < row.size(); ++k) row[k] = own[k] + (others[k] * weight);
  }
  return total;
}

BatchSums BatchSums::controlled(std::span<const ControlVariate> controls) const {
  BatchSums corrected = results(std::ssize(controls));
  std::vector<ControlledSum> groups(replications_);
  for (int r = 0; r < replications_; ++r) groups[r].paths = paths_of(r);
  std::vector<double> spare;
  for (std::int64_t k = 0; k < std::ssize(controls); ++k) {
    for (int r = 0; r < replications_; ++r) {
      const std::span pair = sums_of(r, {2 * k, 2}, spare);
      groups[r].value = pair[0];
      groups[r].control = pair[1];
    }
    apply_control(groups, controls[k]);
    for (int r = 0; r < replications_; ++r) corrected.open_.row(r)[k] = groups[r].value;
  }
  return corrected;
}

std::vector<PartialPrice> BatchSums::convergence() const {
  std::vector<PartialPrice> prices;
  // Fewer replications than this give too rough an error.
  for (int replications = 4; replications <= replications_; replications *= 2) {
    if (!prices.empty() && prices.back().paths == paths(replications)) break;
    prices.push_back({paths(replications), estimates(replications, 1)[0]});
  }
  return prices;
}

std::vector<Estimate> BatchSums::estimates(int replications, std::size_t count) const {
  // West's weighted update over the replications' means. Each has the variance of one path over its number
  // of paths, so the weighted sum of squares estimates that variance without bias at unequal sizes too.
  std::vector<double> mean(count);
  std::vector<double> squares(count);
  std::vector<double> spare;
  double weight_so_far = 0;
  int samples = 0;
  for (int replication = 0; replication < replications; ++replication) {
    const double weight = paths_of(replication);
    if (weight == 0) continue;
    ++samples;
    weight_so_far += weight;
    const double share = weight / weight_so_far;
    const std::span sums = sums_of(replication, {0, std::ssize(mean)}, spare);
    for (std::size_t k = 0; k < count; ++k) {
      const double miss = (sums[k] / weight) - mean[k];
      mean[k] += miss * share;
      squares[k] += miss * miss * (weight * (1 - share));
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
