#include <numeric>

#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/grids.hpp"

namespace gridstride {
namespace {

using namespace testing;
using ::testing::ElementsAre;
using Blocks = OnBackend;
constexpr std::array sizes{0, 1, 513, 40'003};

TEST_P(Blocks, AxpyAndAddTakeAnyAlignment) {
  for (const int size : sizes) {
    for (const int skip : {0, 1}) {
      const auto x = noise<float>(size + skip);
      auto expected = noise<float>(size + skip + 1, 2);
      auto y = Array<float>::from(context(), expected);
      axpy(context(), 0.3, ConstView(x).part(skip, size), y.view().part(skip, size));
      for (int k = skip; k < size + skip; ++k) expected[k] += 0.3F * x[k];
      EXPECT_TRUE(same_bits(y.to_vector(context()), expected));
    }
  }
  std::vector<std::int32_t> wraps{INT32_MAX, -5, 0};
  add(context(), wraps, std::vector{1, 2, 3}, wraps);
  EXPECT_THAT(wraps, ElementsAre(INT32_MIN, -3, 3));
}

TEST_P(Blocks, ScansGiveRunningSums) {
  for (const int size : {0, 1, 513, 300'001}) {
    auto integers = noise<std::uint64_t>(size);
    std::vector<std::uint64_t> expected(size);
    std::exclusive_scan(integers.begin(), integers.end(), expected.begin(), std::uint64_t{0});
    Context other = split(3);
    auto in_pieces = integers;
    exclusive_scan(other, in_pieces, in_pieces);
    EXPECT_TRUE(same_bits(in_pieces, expected));
    inclusive_scan(other, integers, in_pieces);
    for (int k = 0; k < size; ++k) ASSERT_EQ(in_pieces[k], expected[k] + integers[k]);
    exclusive_scan(context(), integers, integers);
    EXPECT_TRUE(same_bits(integers, expected));

    const auto reals = noise<float>(size);
    std::vector<double> exact(size);
    std::inclusive_scan(reals.begin(), reals.end(), exact.begin(), std::plus(), 0.0);
    std::vector<float> sums(size);
    std::vector<float> again(size);
    inclusive_scan(context(), reals, sums);
    EXPECT_LT(largest_difference(sums, exact), 4e-5);  // half a unit at 1,000
    inclusive_scan(other, reals, again);
    EXPECT_TRUE(same_bits(again, sums));
  }
  std::vector small{1.0, 2.0, 4.0};
  exclusive_scan(context(), small, small);
  EXPECT_THAT(small, ElementsAre(0, 1, 3));
}

TEST_P(Blocks, CompactionKeepsOrderAndLeavesTheRest) {
  for (const int size : sizes) {
    const auto values = noise<double>(size);
    auto keep = noise<std::uint8_t>(size);
    std::vector<double> expected;
    for (int k = 0; k < size; ++k) {
      keep[k] %= 3;
      if (keep[k] != 0) expected.push_back(values[k]);
    }
    const std::size_t count = expected.size();
    expected.resize(size, 9);
    Context in_pieces = split(1);
    for (Context* own : {&context(), &in_pieces}) {
      std::vector<double> kept(size, 9);
      EXPECT_EQ(compact(*own, values, keep, kept), count);
      EXPECT_TRUE(same_bits(kept, expected));
    }
  }
}

template <class Key>
void check_sort(Context& context, int size) {
  auto keys = noise<Key>(size);
  for (int k = 0; k < size; k += 3) keys[k] = keys[k / 7];
  std::vector<std::int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  auto expected = order;
  std::ranges::stable_sort(expected, {}, [&](std::int64_t k) { return keys[k]; });
  auto alone = keys;
  sort(context, alone);
  sort(context, keys, order);
  EXPECT_TRUE(same_bits(order, expected));
  EXPECT_TRUE(same_bits(alone, keys));
  EXPECT_TRUE(std::ranges::is_sorted(keys));
}

TEST_P(Blocks, SortIsStableForEveryKindOfKey) {
  for (const int size : sizes) {
    check_sort<float>(context(), size);
    check_sort<std::int32_t>(context(), size);
    check_sort<std::uint64_t>(context(), size);
  }
  std::vector<double> keys{NAN, 0.0, -HUGE_VAL, -0.0, -NAN, 0.0, -1};
  std::vector places{0, 1, 2, 3, 4, 5, 6};
  sort(context(), keys, places);
  EXPECT_THAT(places, ElementsAre(4, 2, 6, 1, 3, 5, 0));
}

TEST_P(Blocks, HistogramBinsHoldTheirLowerEdges) {
  for (const int bins : {1, 10, 20'000}) {
    std::vector<double> edges(bins);
    for (int k = 0; k < bins; ++k) edges[k] = (k * (1.0 / bins)) - 0.3;
    auto values = noise<double>(30'001);
    for (const double edge : edges) values.insert(values.end(), {edge, std::nextafter(edge, -1)});
    values.insert(values.end(), {0.7, NAN, HUGE_VAL});
    std::vector<std::int64_t> expected(bins);
    for (const double value : values) {
      if (value >= -0.3 && value <= 0.7)
        ++expected[std::ranges::upper_bound(edges, value) - edges.begin() - 1];
    }
    std::vector<std::int64_t> counts(bins, 5);
    histogram(context(), values, -0.3, 0.7, counts);
    EXPECT_TRUE(same_bits(counts, expected));
  }
  std::vector<std::int64_t> tenths(10);
  histogram(context(), std::vector{0.7F, 0.9F, 1.0F}, 0, 1,
            tenths);  // the first two are below their f64 edges
  EXPECT_THAT(tenths, ElementsAre(0, 0, 0, 0, 0, 0, 0, 1, 0, 2));
}

template <class T>
void check_transpose(Context& context, const Shape& shape, const std::vector<int>& axes) {
  const auto from = noise<T>(count_of(shape));
  Shape turned;
  for (const int axis : axes) turned.push_back(shape[axis]);
  std::vector<T> expected(from.size());
  for_indices(shape, [&](std::int64_t flat, const Shape& index) {
    std::int64_t place = 0;
    for (const int axis : axes) place = (place * shape[axis]) + index[axis];
    expected[place] = from[flat];
  });
  std::vector<T> to(from.size());
  transpose(context, {from.data(), shape}, {to.data(), turned}, axes);
  EXPECT_TRUE(same_bits(to, expected)) << ::testing::PrintToString(shape) << ::testing::PrintToString(axes);
}

TEST_P(Blocks, TransposeTakesAnyShapeAndOrderOfAxes) {
  for (const Shape& shape :
       {Shape{0, 3}, {1, 700}, {2, 5001}, {5001, 3}, {130, 67}, {128, 192}, {383, 130}}) {
    check_transpose<float>(context(), shape, {1, 0});
    check_transpose<std::uint8_t>(context(), shape, {1, 0});
    check_transpose<std::complex<double>>(context(), shape, {1, 0});
  }
  std::vector axes{0, 1, 2, 3};
  do {
    check_transpose<double>(context(), {3, 37, 2, 45}, axes);
  } while (std::ranges::next_permutation(axes).found);
}

TEST_P(Blocks, StridesGiveDiagonalsAndBroadcasts) {
  const std::vector matrix{1, 2, 3, 4};
  std::vector<int> to(4);
  copy_strided(context(), matrix, {0, 3}, {to.data(), {2, 2}});
  EXPECT_THAT(to, ElementsAre(1, 4, 1, 4));
  EXPECT_THAT([&] { copy_strided(context(), matrix, {2}, to); }, Refuses("outside"));
}

TEST_P(Blocks, RefuseWrongTypesSizesAndOverlaps) {
  std::vector<float> x(6);
  std::vector<double> wide(6);
  const View all = x;
  EXPECT_THAT([&] { axpy(context(), 1, x, wide); }, Refuses("f32", "f64"));
  EXPECT_THAT([&] { axpy(context(), 1, all.part(0, 3), all.part(1, 3)); }, Refuses("share memory"));
  EXPECT_THAT([&] { sort(context(), x, View(wide).part(0, 5)); }, Refuses("6", "5"));
  EXPECT_THAT([&] { transpose(context(), all.reshaped({2, 3}), wide, {0, 0}); }, Refuses("axes"));
  EXPECT_THAT([&] { Array<float>(context(), {1 << 30, 1 << 30}); }, Refuses("2^56"));
}

TEST_P(Blocks, ArraysAreAlignedAndZero) {
  const Array<bool> flags(context(), {3});
  EXPECT_EQ(std::bit_cast<std::uintptr_t>(flags.data()) % 256, 0);
  EXPECT_THAT(flags.to_vector(context()), ElementsAre(false, false, false));
}

TEST_P(Blocks, ACpuRefusesArraysOfAGpu) {
  const Array<float> array(context(), {3});
  Context cpu = Context::cpu();
  if (is_gpu()) {
    EXPECT_THAT([&] { sum(cpu, array); }, Refuses("on a GPU"));
  } else {
    EXPECT_EQ(sum(cpu, array), 0);
  }
}

ON_BOTH_DEVICES(Blocks);

}  // namespace
}  // namespace gridstride
