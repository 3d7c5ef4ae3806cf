/// Convolutions of volumes, along one axis, with edge rules and with large filters, against their defining
/// sums.
#include "core/views.hpp"
#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/grids.hpp"

namespace gridstride {
namespace {

using namespace testing;
using Filters = OnBackend;

/// Walks from the array to `place` one step at a time, and returns the index there, or −1 for a zero.
std::int64_t walked_to(std::int64_t place, std::int64_t count, ConvolveEdge edge) {
  while (place < 0 || place >= count) {
    if (edge == ConvolveEdge::zero) return -1;
    if (edge == ConvolveEdge::nearest || count == 1) return std::clamp<std::int64_t>(place, 0, count - 1);
    const std::int64_t repeats = edge == ConvolveEdge::reflect ? 1 : 0;
    if (edge == ConvolveEdge::wrap) {
      place += place < 0 ? count : -count;
    } else {
      place = place < 0 ? -place - repeats : (2 * (count - 1)) - place + repeats;
    }
  }
  return place;
}

/// `h_shape` has as many axes as `x_shape`.
template <class T>
void check_filter(Context& context, const Shape& x_shape, const Shape& h_shape, ConvolveOptions options) {
  auto x = noise<T>(count_of(x_shape));
  auto h = noise<T>(count_of(h_shape), 2);
  if constexpr (std::is_integral_v<T>) {
    for (auto* values : {&x, &h})
      std::ranges::transform(*values, values->begin(), [](T value) { return value % 100'000; });
  }
  const Shape given = options.axis ? Shape{count_of(h_shape)} : h_shape;
  const Shape shape = convolved_shape(x_shape, given, options.mode, options.axis);
  const auto expected = sampled<double>(shape, [&](const Shape& at) {
    double sum = 0;
    for_indices(h_shape, [&](std::int64_t tap, const Shape& offset) {
      std::int64_t index = 0;
      for (std::size_t axis = 0; axis < at.size(); ++axis) {
        const std::int64_t start = options.mode == ConvolveMode::full
                                       ? 0
                                       : (h_shape[axis] - 1) / (options.mode == ConvolveMode::same ? 2 : 1);
        const std::int64_t place = walked_to(at[axis] + start - offset[axis], x_shape[axis], options.edge);
        if (place < 0) return;
        index = (index * x_shape[axis]) + place;
      }
      sum += static_cast<double>(x[index]) * static_cast<double>(h[tap]);
    });
    return sum;
  });
  for (const auto method : {ConvolveMethod::direct, ConvolveMethod::overlap, ConvolveMethod::whole}) {
    options.method = method;
    std::vector<double> y(expected.size(), NAN);
    convolve(context, {x.data(), x_shape}, {h.data(), given}, {y.data(), shape}, options);
    EXPECT_LT(largest_difference(y, expected), 1e-12)
        << shape_text(x_shape) << shape_text(h_shape) << " mode " << static_cast<int>(options.mode)
        << " edge " << static_cast<int>(options.edge) << " method " << static_cast<int>(method);
  }
}

TEST_P(Filters, ConvolveVolumes) {
  for (const auto mode : {ConvolveMode::full, ConvolveMode::same, ConvolveMode::valid}) {
    check_filter<double>(context(), {40, 5, 9}, {3, 2, 4}, {mode});
    check_filter<double>(context(), {3, 6, 7}, {1, 3, 2}, {mode});
    check_filter<double>(context(), {6, 4, 1}, {2, 1, 1}, {mode});
  }
}

TEST_P(Filters, FollowEachEdgeRule) {
  for (const auto edge :
       {ConvolveEdge::reflect, ConvolveEdge::nearest, ConvolveEdge::wrap, ConvolveEdge::mirror}) {
    for (const auto mode : {ConvolveMode::full, ConvolveMode::same}) {
      check_filter<double>(context(), {3}, {16}, {.mode = mode, .edge = edge});
      check_filter<double>(context(), {5, 1, 6}, {2, 3, 3}, {.mode = mode, .edge = edge});
      check_filter<std::int64_t>(context(), {6, 7}, {3, 4}, {.mode = mode, .edge = edge});
    }
  }
}

TEST_P(Filters, TakeAnyAxisAndKeepLinesApart) {
  for (int axis = 0; axis < 4; ++axis) {
    Shape h_shape(4, 1);
    h_shape[axis] = 4;
    for (const auto mode : {ConvolveMode::full, ConvolveMode::same, ConvolveMode::valid})
      check_filter<double>(context(), {4, 5, 4, 6}, h_shape,
                           {.mode = mode, .edge = ConvolveEdge::reflect, .axis = axis - 4});
    check_filter<std::int64_t>(context(), {2, 3, 2, 3}, h_shape, {.axis = axis});
  }
  std::vector<double> lines(2 * 500, 1);
  std::fill_n(lines.begin(), 500, 1e30);
  std::vector<double> y(lines.size());
  convolve(context(), {lines.data(), {2, 500}}, std::vector(41, 1.0), {y.data(), {2, 500}},
           {ConvolveMode::same, ConvolveMethod::overlap, ConvolveEdge::nearest, 1});
  EXPECT_NEAR(y[700], 41, 1e-12);
  EXPECT_THAT([] { convolved_shape({3, 9}, {4}); }, Refuses("along one axis"));
  EXPECT_THAT([] { convolved_shape({3, 9}, {4}, ConvolveMode::same, 2); }, Refuses("no axis 2"));
}

// A filter of a few impulses gives shifted copies, so the answer is cheap however many segments and strips
// there are.
TEST_P(Filters, LargeOnesSpanManySegments) {
  if (!is_gpu()) GTEST_SKIP() << "only a GPU has the four-step transform";
  const auto check = [&]<class T>(T, const Shape& x_shape, const Shape& h_shape, double tolerance) {
    const auto x = noise<T>(count_of(x_shape));
    std::vector<T> h(count_of(h_shape));
    const Shape shape = convolved_shape(x_shape, h_shape);
    std::vector<T> expected(count_of(shape));
    for (const std::int64_t tap : {std::int64_t{0}, std::ssize(h) / 3, std::ssize(h) - 1}) {
      h[tap] = x[tap];
      for (std::int64_t k = 0; k < std::ssize(x); ++k)
        expected[(((k / x_shape[1]) + (tap / h_shape[1])) * shape[1]) + (k % x_shape[1]) +
                 (tap % h_shape[1])] += x[k] * h[tap];
    }
    std::vector<T> y(expected.size());
    convolve(context(), Array<T>::from(context(), {x.data(), x_shape}), {h.data(), h_shape},
             {y.data(), shape}, {.method = ConvolveMethod::overlap});
    EXPECT_LT(largest_difference(y, expected), tolerance) << shape_text(x_shape);
  };
  check(0.0F, {1, 4'500'001}, {1, 20'003}, 1e-5);
  check(0.0, {301, 19'001}, {90, 35}, 1e-13);
  check(std::complex<float>(), {1501, 1403}, {63, 64}, 1e-5);
}

ON_BOTH_DEVICES(Filters);

}  // namespace
}  // namespace gridstride
