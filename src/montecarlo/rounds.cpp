#include "montecarlo/rounds.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "runtime/ranks.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::montecarlo {
namespace {

/// A rank takes at least this many pieces of a shared round, so that one more or fewer matters little.
constexpr std::int64_t fewest_pieces = 8;

/// Returns a rank's part of `count` items. Rank r's starts at the share r / ranks of them, rounded up.
Slab part_of(std::int64_t count, int rank, int ranks) {
  const auto first = divide_up<std::int64_t>(count * rank, ranks);
  return {first, divide_up<std::int64_t>(count * (rank + 1), ranks) - first};
}

/// Runs the tiles from `first` up to `end` that belong to some of `period` batches.
void run_batches(TileDevice& device, Slab batches, int period, std::int64_t first, std::int64_t end) {
  const auto before = [&](std::int64_t tile) {
    return (tile / period * batches.count) +
           std::clamp<std::int64_t>((tile % period) - batches.first, 0, batches.count);
  };
  for (first = before(first), end = before(end); first < end; first += device.tiles_per_round) {
    device.add({first, std::min(device.tiles_per_round, end - first), static_cast<int>(batches.first),
                static_cast<int>(batches.count), period});
  }
}

/// A round in which ranks share batches.
///
/// Each batch's tiles are cut into pieces, which are single tiles or chunks. The pieces of all batches stand
/// in one line, and each rank takes an even stretch of it. A batch's first piece always falls to the rank
/// that owns the batch. So a rank helps with at most one batch, at the start of its stretch, and has help
/// with at most one, at the end. A helper sends a row of sums for each piece, which the owner adds in order.
class SharedRound {
 public:
  SharedRound(BatchSums& sums, runtime::Ranks& ranks, Slab tiles, int length)
      : sums_(sums),
        ranks_(ranks),
        tiles_(tiles),
        length_(length),
        period_(sums.batches()),
        pieces_(divide_up(tiles.end(), period_ * length) - (tiles.first / (period_ * length))) {}

  void run(TileDevice& device) {
    const Slab own = own_batches(sums_);
    const std::int64_t last = own.end() - 1;
    // This rank runs the first `kept` pieces of its last batch.
    const std::int64_t kept =
        own.count == 0 ? pieces_ : std::min(stretch(ranks_.rank()).end() - (last * pieces_), pieces_);
    if (own.count > 0) {
      run_batches(device, {own.first, own.count - 1}, sums_.batches(), tiles_.first, tiles_.end());
      run_batches(device, {last, 1}, sums_.batches(), tiles_.first, start_of(kept));
    }
    std::vector<double> sent = help(device);
    std::vector<double> received((pieces_ - kept) * sums_.outputs());
    exchange(sent, {(last * pieces_) + kept, pieces_ - kept}, received);
    if (kept < pieces_) device.settle();
    for (std::int64_t piece = kept; piece < pieces_ && start_of(piece) + last < tiles_.end(); ++piece) {
      sums_.add(start_of(piece) + last,
                std::span(received).subspan((piece - kept) * sums_.outputs(), sums_.outputs()));
    }
  }

 private:
  [[nodiscard]] Slab stretch(int rank) const { return part_of(period_ * pieces_, rank, ranks_.count()); }

  /// Returns the part of a rank's stretch that is in another rank's batch.
  [[nodiscard]] Slab lent(int rank) const {
    const Slab all = stretch(rank);
    return {all.first, std::min(all.end(), round_up(all.first, pieces_)) - all.first};
  }

  /// Returns the tile at which the batches' pieces of this number start.
  [[nodiscard]] std::int64_t start_of(std::int64_t piece) const {
    const std::int64_t tiles = period_ * length_;
    return std::clamp(((tiles_.first / tiles) + piece) * tiles, tiles_.first, tiles_.end());
  }

  std::vector<double> help(TileDevice& device) const {
    const Slab pieces = lent(ranks_.rank());
    std::vector<double> rows(pieces.count * sums_.outputs());
    const auto batch = static_cast<int>(pieces.first / pieces_);
    const auto tiles_before = [&](std::int64_t piece) {
      return divide_up(start_of(piece - (batch * pieces_)) - batch, period_);
    };
    const std::int64_t first = tiles_before(pieces.first);
    const std::int64_t count = tiles_before(pieces.end()) - first;
    if (count > 0) device.add_to_pieces({first, count, batch, 1, sums_.batches()}, length_, rows);
    return rows;
  }

  /// Sends this rank's rows to the owner of their batch, and receives those of the `wanted` pieces.
  void exchange(std::vector<double>& sent, Slab wanted, std::vector<double>& received) const {
    const auto block = [&](std::int64_t first, std::int64_t count) {
      const auto row_bytes = static_cast<std::int64_t>(sums_.outputs() * sizeof(double));
      return runtime::Block{first * row_bytes, count * row_bytes, 1, count * row_bytes};
    };
    runtime::Blocks out{sent.data(), std::vector<runtime::Block>(ranks_.count())};
    runtime::Blocks in{received.data(), std::vector<runtime::Block>(ranks_.count())};
    if (const Slab own = lent(ranks_.rank()); own.count > 0)
      out.of_rank[own.first / pieces_ * ranks_.count() / period_] = block(0, own.count);
    for (int other = 0; other < ranks_.count(); ++other) {
      const Slab theirs = lent(other);
      if (theirs.count > 0 && theirs.first >= wanted.first && theirs.first < wanted.end())
        in.of_rank[other] = block(theirs.first - wanted.first, theirs.count);
    }
    ranks_.exchange(out, in);
  }

  BatchSums& sums_;
  runtime::Ranks& ranks_;
  Slab tiles_;
  int length_;
  std::int64_t period_;
  /// Each batch has this many.
  std::int64_t pieces_;
};

/// Sizes and runs the rounds of one call. Every rank makes the same choices.
class Rounds {
 public:
  Rounds(BatchSums& sums, runtime::Ranks& ranks, TileDevice& device)
      : sums_(sums), ranks_(ranks), device_(device), period_(sums.batches()) {
    std::array least{-static_cast<double>(device.workers), -static_cast<double>(device.tiles_per_round)};
    ranks.reduce(least, runtime::Reduction::max);
    workers = -std::llround(least[0]);
    longest = -std::llround(least[1]);
  }

  /// Runs about `each` tiles on each rank, from the first of those that are `left`. Returns where it ended.
  std::int64_t run(Slab left, std::int64_t each) {
    const std::int64_t first_chunks_end = first_chunk_tiles * period_;
    const bool in_chunks = left.first >= first_chunks_end;
    const std::int64_t limit = in_chunks ? left.end() : std::min(left.end(), first_chunks_end);
    // The ranks' rounds are of whole layers, so that the paths of a run that is stopped leave no gaps.
    const auto end_after = [&](std::int64_t tiles) {
      return std::min(left.first + (std::max<std::int64_t>(tiles / batch_count, 1) * batch_count), limit);
    };
    std::int64_t end = end_after(std::max(each, fewest_pieces) * ranks_.count());
    // Help gains nothing for a batch whose owner can run all its tiles at once.
    if (is_uneven(period_, ranks_.count()) && end - left.first > workers * period_) {
      // Chunks make less traffic than single tiles, and serve where each rank can have enough of them.
      const std::int64_t span = chunk_tiles * period_;
      const bool by_chunks =
          in_chunks && end - left.first >= std::max(2 * span, fewest_pieces * chunk_tiles * ranks_.count());
      if (by_chunks && end < limit) end -= end % span;
      SharedRound(sums_, ranks_, {left.first, end - left.first}, by_chunks ? chunk_tiles : 1).run(device_);
      return end;
    }
    end = ranks_.alone() ? std::min(left.first + each, limit)
                         : end_after(each / divide_up<std::int64_t>(period_, ranks_.count()) * period_);
    run_batches(device_, own_batches(sums_), sums_.batches(), left.first, end);
    return end;
  }

  /// These are the least that any rank's device has.
  std::int64_t workers;
  std::int64_t longest;

 private:
  BatchSums& sums_;
  runtime::Ranks& ranks_;
  TileDevice& device_;
  std::int64_t period_;
};

/// Ranks have different numbers of rounds here, so only an exception can end the work.
void run_only(const Workload& work, Slab tiles, TileDevice& device) {
  for (std::int64_t done = 0; done < tiles.count;) {
    const std::int64_t count = std::min(device.tiles_per_round, tiles.count - done);
    device.add({tiles.first + done, count});
    done += count;
    if (work.progress) work.progress(done, tiles.count);
  }
}

void collect(BatchSums& sums, runtime::Ranks& ranks) {
  std::vector<std::int64_t> counts(ranks.count());
  for (int rank = 0; rank < ranks.count(); ++rank)
    counts[rank] = part_of(sums.batches(), rank, ranks.count()).count;
  for (const SumTable* table : {&sums.open(), &sums.closed()}) {
    if (!table->empty())
      ranks.share(table->row(0).data(), table->stride() * sizeof(double), runtime::Split::of(counts));
  }
}

}  // namespace

Slab own_batches(const BatchSums& sums) {
  const runtime::Ranks* ranks = sums.ranks();
  return ranks != nullptr ? part_of(sums.batches(), ranks->rank(), ranks->count()) : Slab{0, sums.batches()};
}

bool is_uneven(std::int64_t batches, std::int64_t workers) {
  return 10 * batches < 9 * round_up(batches, workers);
}

void run_rounds(const Workload& work, BatchSums& sums, TileDevice& device) {
  if (const std::optional<Slab>& only = sums.kept_to()) {
    run_only(work, *only, device);
    return;
  }
  sums.prepare_for(work.paths);
  runtime::Ranks alone;
  runtime::Ranks& ranks = sums.ranks() != nullptr ? *sums.ranks() : alone;
  Rounds rounds(sums, ranks, device);
  const std::int64_t tiles = tile_count(work.paths, sums.tile_size());
  const bool timed = work.cost_is_a_floor && work.progress;
  std::int64_t each = timed ? std::min(rounds.workers, rounds.longest) : rounds.longest;
  for (std::int64_t done = sums.paths() / sums.tile_size(); done < tiles;) {
    const runtime::Stopwatch stopwatch;
    done = rounds.run({done, tiles - done}, each);
    if (timed && !ranks.any(stopwatch.seconds() >= 0.05)) each = std::min(4 * each, rounds.longest);
    sums.count_paths(done, work.paths);
    if (work.progress && !work.progress(sums.paths(), work.paths)) break;
  }
  device.settle();
  collect(sums, ranks);
}

}  // namespace gridstride::montecarlo
