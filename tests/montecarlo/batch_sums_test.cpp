#include "montecarlo/batch_sums.hpp"

#include <atomic>

#include "montecarlo/cpu_tiles.hpp"
#include "support/arrays.hpp"
#include "support/checks.hpp"

namespace gridstride::montecarlo {
namespace {

using AddTile = std::function<void(std::int64_t tile, std::span<double> sums)>;

/// A round has about `round` tiles for each thread.
void run_tiles(BatchSums& sums, std::int64_t paths, int threads, int round, const AddTile& add) {
  struct Runner : TileRunner {
    explicit Runner(const AddTile& add) : add(add) {}
    void run(std::int64_t tile, std::span<double> batch) override { add(tile, batch); }
    const AddTile& add;
  };
  run_tiles_on_cpu(threads, {paths, 3e9 / tile_paths / round, {}}, sums,
                   [&] { return std::make_unique<Runner>(add); });
}

/// Output 0 of path p is `value(p)`.
Estimate mean_of(std::int64_t paths, int round, const std::function<double(std::int64_t)>& value,
                 int batches = batch_count) {
  BatchSums sums(1, batch_count, tile_paths, batches);
  run_tiles(sums, paths, 1, round, [&](std::int64_t tile, std::span<double> row) {
    for (int slot = 0; slot < tile_paths && path_of(tile, slot) < paths; ++slot)
      row[0] += value(path_of(tile, slot));
  });
  return sums.estimates()[0];
}

TEST(BatchSums, CountEveryPathOnceInRoundsOfAnySize) {
  testing::check_property([] {
    const int paths = *rc::gen::inRange(1, 30'000);
    const Estimate mean = mean_of(
        paths, *rc::gen::inRange(1, 700), [](std::int64_t path) { return static_cast<double>(path); },
        *rc::gen::element(32, 256));
    RC_ASSERT(std::abs(mean.value - ((paths - 1) / 2.0)) < 1e-8);
  });
}

TEST(BatchSums, GiveTheTextbookErrorWithOnePathABatch) {
  const Estimate mean = mean_of(4, 1, [](std::int64_t path) { return static_cast<double>(path); });
  EXPECT_DOUBLE_EQ(mean.error.value_or(0), std::sqrt(5.0 / 3 / 4));
}

TEST(BatchSums, NeverReturnNaN) {
  EXPECT_THROW(mean_of(4, 1, [](std::int64_t) { return NAN; }), RunError);
}

TEST(BatchSums, AreFewerForALargeBook) {
  EXPECT_EQ(batches_for(4096), 256);
  EXPECT_EQ(batches_for(4097), 128);
  EXPECT_EQ(batches_for(200'000), 32);
}

struct Sharing {
  int ranks;
  int threads;
  int round;
  /// The run pauses after each of these numbers of layers.
  std::vector<std::int64_t> pauses{};
};

/// Returns the last rank's sums, which round differently in any other order.
std::vector<double> shared_run(int batches, std::int64_t paths, const Sharing& sharing,
                               std::vector<std::atomic<int>>& tiles_of_rank) {
  ContextOptions options{"cpu", 1};
  for (int rank = 1; rank < sharing.ranks; ++rank) options.device += ",cpu";
  Context team(options);
  std::vector<double> numbers;
  on_every_rank(team, [&](Context& own) {
    BatchSums sums(2, batch_count, tile_paths, batches);
    sums.share_among(*own.resources().ranks);
    const AddTile add = [&](std::int64_t tile, std::span<double> row) {
      ++tiles_of_rank[own.rank()];
      row[0] = 1e3 * std::sin(static_cast<double>(tile));
      row[1] = 1 / static_cast<double>(1 + tile);
    };
    for (const std::int64_t layers : sharing.pauses)
      run_tiles(sums, layers * sums.layer(), sharing.threads, sharing.round, add);
    run_tiles(sums, paths, sharing.threads, sharing.round, add);
    if (own.rank() < sharing.ranks - 1) return;
    static_cast<void>(sums.mapped(0, [&](auto outputs, auto /*none*/) {
      numbers.insert(numbers.end(), outputs.begin(), outputs.end());
    }));
  });
  return numbers;
}

/// Each run goes past the first chunks, and ends in the middle of a layer.
void expect_the_same_bits(int batches, std::int64_t layers, std::initializer_list<Sharing> sharings) {
  const std::int64_t paths = (layers * batch_count * tile_paths) + 77;
  std::vector<std::atomic<int>> all(1);
  const std::vector expected = shared_run(batches, paths, {1, 1, 1'000'000}, all);
  for (const Sharing& sharing : sharings) {
    std::vector<std::atomic<int>> tiles(sharing.ranks);
    EXPECT_TRUE(testing::same_bits(shared_run(batches, paths, sharing, tiles), expected)) << sharing.ranks;
    for (const int own : tiles) EXPECT_NEAR(own * sharing.ranks, all[0], 0.15 * all[0]) << sharing.ranks;
  }
}

TEST(BatchSums, HaveTheSameBitsAndEvenSharesOnMoreRanksThanBatches) {
  expect_the_same_bits(256, 1700, {{300, 1, 10'000, {3}}, {520, 1, 10'000, {1100}}});
}

TEST(BatchSums, HaveTheSameBitsForAnyRanksThreadsAndPauses) {
  expect_the_same_bits(32, 450,
                       {{1, 1, 77, {1, 129, 130}},
                        {1, 24, 300},
                        {4, 1, 500, {131}},
                        {7, 3, 700, {127, 133}},
                        {13, 1, 90},
                        {45, 2, 300, {133}}});
}

}  // namespace
}  // namespace gridstride::montecarlo
