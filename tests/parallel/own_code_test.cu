/// The blocks that run a caller's code.
#include <gmock/gmock.h>

#include "gridstride/device/for_each.hpp"
#include "gridstride/device/lock.hpp"
#include "gridstride/device/sum.hpp"
#include "support/backends.hpp"

namespace gridstride {
namespace {

using namespace testing;
using OwnCode = OnBackend;
using Index = std::int64_t;

/// Adds each point's number to its place in a box that starts at (−1, 2, 5).
void mark(Context& context, Index* marks, Index planes, Index rows, Index columns) {
  const auto at = [=] GRIDSTRIDE_HOST_DEVICE(Index plane, Index row, Index column) {
    const Index place = ((((plane + 1) * rows) + row - 2) * columns) + column - 5;
    marks[place] += place + 1;
  };
  for_each(context, {-1, planes - 1}, {2, rows + 2}, {5, columns + 5}, at);
  for_each(context, planes * rows, columns,
           [=] GRIDSTRIDE_HOST_DEVICE(Index row, Index column) { marks[(row * columns) + column] *= 2; });
  for_each(context, planes * rows * columns, [=] GRIDSTRIDE_HOST_DEVICE(Index k) { marks[k] += 1; });
}

TEST_P(OwnCode, ForEachVisitsEveryPointOnce) {
  for (const Shape& box : {Shape{0, 4, 4}, {1, 1, 1}, {3, 5, 301}, {1, 70'001, 2}, {70'001, 1, 1}}) {
    Array<Index> marks(context(), box);
    mark(context(), marks.data(), box[0], box[1], box[2]);
    const auto found = marks.to_vector(context());
    for (Index k = 0; k < marks.size(); ++k) ASSERT_EQ(found[k], (2 * k) + 3);
  }
}

struct Count {
  Lock* locks;
  Index* totals;

  GRIDSTRIDE_HOST_DEVICE void operator()(Index k) const {
    // A warp's lanes all want the first lock, and then the second by the other way of taking it.
    locks[0].hold([&] { totals[0] += k; });
    locks[1].lock();
    totals[1] += 1;
    locks[1].unlock();
  }
};

TEST_P(OwnCode, ALockGuardsPlainMemory) {
  Array<Lock> locks(context(), {2});
  Array<Index> totals(context(), {2});
  for_each(context(), 3000, Count{locks.data(), totals.data()});
  EXPECT_EQ(totals.to_vector(context()), (std::vector<Index>{3000 * 2999 / 2, 3000}));
}

/// Term k is 1/(k + 1) − 1/(k + 2), as two terms, so all but the ends cancel.
struct Telescope {
  GRIDSTRIDE_HOST_DEVICE double operator()(Index k) const {
    const Index divisor = ((k + 1) / 2) + 1;
    return (k % 2 == 0 ? 1.0 : -1.0) / static_cast<double>(divisor);
  }
  GRIDSTRIDE_HOST_DEVICE double operator()(Index segment, Index k) const {
    return (*this)((2 * segment) + k);
  }
};

TEST_P(OwnCode, ASeriesNeedsNoStorage) {
  EXPECT_EQ(sum(context(), 200'000, Telescope{}), 1 - (1.0 / 100'001));
  for (const Index pairs : {1, 100, 20'000}) {
    std::vector<double> sums(40);
    segmented_sum(context(), 2 * pairs, Telescope{}, sums);
    for (Index s = 0; s < 40; ++s)
      EXPECT_EQ(sums[s], (1.0 / static_cast<double>(s + 1)) - (1.0 / static_cast<double>(s + pairs + 1)));
  }
  std::vector<double> sums(3);
  segmented_sum(context(), std::vector<Index>{0, 2, 2, 3}, Telescope{}, sums);
  EXPECT_EQ(sums, (std::vector{0.5, 0.0, 1.0 / 3}));
}

struct Ramp {
  float* values;
  std::uint8_t* keep;

  GRIDSTRIDE_HOST_DEVICE void operator()(Index k) const {
    values[k] = static_cast<float>(k % 3);
    keep[k] = k % 3 == 2 ? 1 : 0;
  }
};

using LargeArrays = OnBackend;

// It needs 32 GB.
TEST_P(LargeArrays, IndicesPassTwoToThe31) {
  constexpr Index rows = (Index{1} << 31U) / 3 + 1001;
  Array<float> x(context(), {rows, 3});
  Array<float> y(context(), {3, rows});
  Array<std::uint8_t> keep(context(), {rows, 3});
  const auto total = [&](const ConstView& values) { return exact_sum(context(), values).to_double(); };
  for_each(context(), 3 * rows, Ramp{x.data(), keep.data()});
  EXPECT_EQ(total(x), 3 * rows);
  EXPECT_EQ(exact_dot(context(), x, x).to_double(), 5 * rows);

  transpose(context(), x, y);
  std::vector<double> sums(3);
  segmented_sum(context(), y, sums);
  EXPECT_EQ(sums, (std::vector<double>{0, rows, 2 * rows}));
  axpy(context(), 2, x, y);
  EXPECT_EQ(total(y), 9 * rows);
  inclusive_scan(context(), x, y);
  EXPECT_EQ(total(y.view().part((3 * rows) - 1, 1)), static_cast<float>(3 * rows));
  EXPECT_EQ(compact(context(), x, keep, y), rows);
  std::vector<Index> counts(2);
  histogram(context(), x, 0, 2, counts);
  EXPECT_EQ(counts, (std::vector{rows, 2 * rows}));
  sort(context(), x);
  EXPECT_EQ(total(x.view().part(2 * rows, rows)), 2 * rows);
}

#ifdef __CUDACC__
using GpuErrors = OnBackend;

__global__ void trapping_kernel() {
  __trap();
}

/// Ends the process, which could no longer use the card.
[[noreturn]] void report_fault(Context& context) {
  context.resources().gpu->launch("trapping", trapping_kernel, {1, 1});
  try {
    context.wait();
  } catch (const RunError& error) {
    std::cerr << error.what();
  }
  std::_Exit(0);
}

TEST_P(GpuErrors, ABadLaunchFailsAtOnceAndAFaultAtTheNextWait) {
  EXPECT_THAT([&] { context().resources().gpu->launch("too wide", trapping_kernel, {1, 2048}); },
              ::testing::ThrowsMessage<RunError>(::testing::HasSubstr("too wide")));
  context().wait();
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a forked child cannot use CUDA
  EXPECT_EXIT(report_fault(context()), ::testing::ExitedWithCode(0), "while running a kernel");
}

INSTANTIATE_TEST_SUITE_P(, GpuErrors, ::testing::Values("gpu"), backend_name);
#endif

ON_BOTH_DEVICES(OwnCode);
INSTANTIATE_TEST_SUITE_P(, LargeArrays, ::testing::Values("gpu"), backend_name);

}  // namespace
}  // namespace gridstride
