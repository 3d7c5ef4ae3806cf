#include "montecarlo/batch_sums.hpp"

#include "support/checks.hpp"

namespace gridstride::montecarlo {
namespace {

/// Output 0 of path p is `value(p)`.
Estimate mean_of(std::int64_t paths, std::int64_t round, const std::function<double(std::int64_t)>& value) {
  BatchSums sums(1, batch_count);
  sums.run_rounds({paths, 1, {}}, 1, round, [&](TileRange tiles) {
    for (std::int64_t tile = tiles.first; tile < tiles.first + tiles.count; ++tile) {
      for (int slot = 0; slot < tile_paths && path_of(tile, slot) < paths; ++slot) {
        sums.batch(static_cast<int>(tile % batch_count))[0] += value(path_of(tile, slot));
      }
    }
  });
  return sums.estimates()[0];
}

TEST(BatchSums, CountEveryPathOnceInRoundsOfAnySize) {
  testing::check_property([] {
    const int paths = *rc::gen::inRange(1, 30'000);
    const Estimate mean = mean_of(paths, *rc::gen::inRange(1, 700),
                                  [](std::int64_t path) { return static_cast<double>(path); });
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

}  // namespace
}  // namespace gridstride::montecarlo
