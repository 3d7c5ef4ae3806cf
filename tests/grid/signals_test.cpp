/// Transforms and convolutions, against their defining sums.
#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/grids.hpp"

namespace gridstride {
namespace {

using namespace testing;
using Wide = std::complex<double>;
using Transforms = OnBackend;
using Convolutions = OnBackend;
constexpr std::array methods{ConvolveMethod::direct, ConvolveMethod::overlap, ConvolveMethod::whole};

template <class T>
std::vector<Wide> fourier_sums(const std::vector<T>& values, const Shape& shape, const Shape& bins,
                               int axes) {
  return sampled<Wide>(bins, [&](const Shape& bin) {
    Wide total;
    for_indices(shape, [&](std::int64_t flat, const Shape& index) {
      if (!std::equal(index.begin(), index.end() - axes, bin.begin())) return;
      double turns = 0;
      for (std::size_t k = shape.size() - axes; k < shape.size(); ++k)
        turns += static_cast<double>(index[k] * bin[k] % shape[k]) / static_cast<double>(shape[k]);
      total += Wide(values[flat]) * std::polar(1.0, -2 * std::numbers::pi * turns);
    });
    return total;
  });
}

template <class T, class Real>
void check_transform(Context& context, const Shape& shape, int axes) {
  const double tolerance = 300 * std::numeric_limits<Real>::epsilon();
  Shape bins = shape;
  if (std::is_same_v<T, Real>) bins.back() = (bins.back() / 2) + 1;
  auto values = noise<T>(count_of(shape) + 1);
  auto shifted = Array<T>::from(context, values);
  const View odd = shifted.view().part(1, count_of(shape)).reshaped(shape);
  values.erase(values.begin());
  std::vector<std::complex<Real>> spectrum(count_of(bins));
  fft(context, odd, {spectrum.data(), bins}, axes);
  EXPECT_LT(largest_difference(spectrum, fourier_sums(values, shape, bins, axes)), tolerance)
      << ::testing::PrintToString(shape);
  if (std::is_same_v<T, Real>) spectrum[0] += std::complex<Real>(0, 5);  // which no reals have
  std::vector<T> back(values.size());
  inverse_fft(context, {spectrum.data(), bins}, {back.data(), shape}, axes);
  EXPECT_LT(largest_difference(back, values), tolerance / 10) << ::testing::PrintToString(shape);
}

TEST_P(Transforms, TakeAnyLengthsAndBatches) {
  const std::vector<std::pair<Shape, int>> cases{{{1}, 1},    {{2}, 1},     {{3, 131}, 1},
                                                 {{64}, 1},   {{67, 5}, 1}, {{2, 6, 7}, 2},
                                                 {{5, 1}, 2}, {{1, 6}, 2},  {{2, 3, 5, 4}, 3}};
  for (const auto& [shape, axes] : cases) {
    check_transform<float, float>(context(), shape, axes);
    check_transform<double, double>(context(), shape, axes);
    check_transform<std::complex<float>, float>(context(), shape, axes);
    check_transform<Wide, double>(context(), shape, axes);
  }
}

TEST_P(Transforms, WorkInPlaceAndOutliveThePlanCache) {
  for (int turn = 0; turn < 40; ++turn) {
    const auto values = noise<Wide>(2 + (turn % 20));
    auto array = Array<Wide>::from(context(), values);
    fft(context(), array, array);
    inverse_fft(context(), array, array);
    EXPECT_LT(largest_difference(array.to_vector(context()), values), 1e-14);
  }
  std::vector<Wide> wrong(8);
  EXPECT_THAT([&] { fft(context(), std::vector<double>(8), wrong); }, Refuses("(5,)"));
}

ON_BOTH_DEVICES(Transforms);

TEST(FastLength, IsTheNextEvenNumberOfSmallFactors) {
  for (std::int64_t least = 3000, next = 3000; least >= 0; --least) {
    std::int64_t rest = std::max<std::int64_t>(least, 1);
    for (const int factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1 && least > 0 && least % 2 == 0) next = least;
    ASSERT_EQ(fast_length(least), next);
  }
}

template <class T>
struct Pair {
  Shape x_shape;
  Shape h_shape;
  std::vector<T> x = noise<T>(count_of(x_shape));
  std::vector<T> h = noise<T>(count_of(h_shape), 2);
  using Sum = std::conditional_t<std::is_floating_point_v<T>, double, Wide>;

  [[nodiscard]] std::vector<Sum> full() const {
    const std::int64_t width = x_shape[1] + h_shape[1] - 1;
    std::vector<Sum> sums((x_shape[0] + h_shape[0] - 1) * width);
    for (std::int64_t i = 0; i < std::ssize(x); ++i) {
      const T* tap = h.data();
      for (std::int64_t r = 0; r < h_shape[0]; ++r) {
        Sum* line = &sums[(((i / x_shape[1]) + r) * width) + (i % x_shape[1])];
        const Sum value = x[i];
        for (const Sum* end = line + h_shape[1]; line < end; ++line) *line += value * Sum(*tap++);
      }
    }
    return sums;
  }

  [[nodiscard]] std::vector<Sum> cut(const std::vector<Sum>& all, ConvolveMode mode) const {
    const auto start = [&](int axis) {
      if (mode == ConvolveMode::same) return (h_shape[axis] - 1) / 2;
      return mode == ConvolveMode::valid ? std::min(x_shape[axis], h_shape[axis]) - 1 : 0;
    };
    return sampled<Sum>(convolved_shape(x_shape, h_shape, mode), [&](const Shape& k) {
      return all[((k[0] + start(0)) * (x_shape[1] + h_shape[1] - 1)) + k[1] + start(1)];
    });
  }

  std::vector<T> run(Context& context, const ConvolveOptions& options) const {
    const Shape shape = convolved_shape(x_shape, h_shape, options.mode);
    std::vector<T> y(count_of(shape), T(NAN));
    convolve(context, {x.data(), x_shape}, {h.data(), h_shape}, {y.data(), shape}, options);
    return y;
  }

  void check(Context& context, double tolerance) const {
    const auto all = full();
    for (const auto mode : {ConvolveMode::full, ConvolveMode::same, ConvolveMode::valid}) {
      if (mode == ConvolveMode::valid && (x_shape[0] - h_shape[0]) * (x_shape[1] - h_shape[1]) < 0) continue;
      const auto expected = cut(all, mode);
      for (const auto method : methods) {
        EXPECT_LT(largest_difference(run(context, {mode, method}), expected), tolerance)
            << ::testing::PrintToString(x_shape) << ::testing::PrintToString(h_shape) << " mode "
            << static_cast<int>(mode) << " method " << static_cast<int>(method);
      }
    }
  }
};

TEST_P(Convolutions, AgreeWithTheSumInEveryModeAndMethod) {
  const std::vector<std::pair<Shape, Shape>> cases{
      {{1, 1}, {1, 1}},    {{1, 9001}, {1, 63}}, {{1, 6}, {1, 50}}, {{1, 1500}, {1, 1100}}, {{70, 1}, {4, 1}},
      {{37, 410}, {4, 5}}, {{20, 72}, {18, 67}}, {{30, 3}, {2, 9}}, {{1, 40}, {3, 4}}};
  for (const auto& [x, h] : cases) {
    Pair<float>{x, h}.check(context(), 1e-4);
    Pair<double>{x, h}.check(context(), 1e-12);
    if (count_of(h) > 100) continue;
    Pair<std::complex<float>>{x, h}.check(context(), 1e-4);
    Pair<Wide>{x, h}.check(context(), 1e-12);
  }
}

TEST_P(Convolutions, FitTheSharedMemoryOfASmallCard) {
  Context small = split(2);
  const Pair<float> picture{{20, 700}, {16, 64}};
  const ConvolveOptions direct{.method = ConvolveMethod::direct};
  EXPECT_TRUE(same_bits(picture.run(small, direct), picture.run(context(), direct)));
  Pair<double>{{1, 2001}, {1, 63}}.check(small, 1e-12);
}

TEST_P(Convolutions, AreExactForIntegers) {
  __extension__ using Int128 = __int128;
  for (const auto& [x_bits, h_bits] : {std::pair{8, 8}, {24, 24}, {31, 20}, {64, 2}, {60, 59}}) {
    auto x = noise<std::int64_t>(700);
    auto h = noise<std::uint64_t>(90, 2);
    for (std::int64_t& value : x) value /= std::int64_t{1} << static_cast<unsigned>(64 - x_bits);
    for (std::uint64_t& value : h) value >>= static_cast<unsigned>(64 - h_bits);
    const auto expected = sampled<double>({789}, [&](const Shape& k) {
      Int128 sum = 0;
      for (std::int64_t tap = std::max<std::int64_t>(k[0] - 699, 0); tap <= std::min<std::int64_t>(k[0], 89);
           ++tap)
        sum += Int128{x[k[0] - tap]} * Int128{h[tap]};
      return static_cast<double>(sum);
    });
    auto on_device = Array<std::int64_t>::from(context(), x);
    for (const auto method : methods) {
      for (const ConstView& signal : {ConstView(x), ConstView(on_device.view())}) {
        std::vector<double> y(expected.size());
        convolve(context(), signal, h, y, {.method = method});
        EXPECT_TRUE(same_bits(y, expected)) << x_bits << " " << h_bits << " " << static_cast<int>(method);
      }
    }
  }
}

TEST_P(Convolutions, SpoilNoMoreThanTheSumDoes) {
  for (Pair<double> pair : {Pair<double>{{1, 9000}, {1, 37}}, {{1, 21}, {1, 300}}, {{40, 50}, {3, 6}}}) {
    pair.x[3] = NAN;
    pair.x[pair.x.size() / 2] = HUGE_VAL;
    auto expected = pair.full();
    const auto mark = [](std::vector<double> values) {
      std::ranges::replace_if(values, [](double value) { return !std::isfinite(value); }, 1e6);
      return values;
    };
    for (const auto method : methods)
      EXPECT_LT(largest_difference(mark(pair.run(context(), {.method = method})), mark(expected)), 1e-12);
  }
}

TEST_P(Convolutions, SurviveValuesThatOverflowATransform) {
  Pair<float> pair{{1, 3000}, {1, 2}};
  pair.h = {0.25F, 0.25F};
  std::ranges::fill(pair.x, 1e38F);
  for (const auto method : methods) EXPECT_FLOAT_EQ(pair.run(context(), {.method = method})[100], 5e37F);
}

// The other context has so little memory on a GPU that these signals stream through it.
TEST_P(Convolutions, GiveTheSameInPieces) {
  Context other = split(2);
  for (const Pair<float>& pair : {Pair<float>{{1, 20'011}, {1, 30}}, {{1, 200}, {1, 7001}}}) {
    pair.check(other, 1e-4);
    EXPECT_TRUE(same_bits(pair.run(other, {.method = ConvolveMethod::direct}),
                          pair.run(context(), {.method = ConvolveMethod::direct})));
  }
}

TEST_P(Convolutions, ChooseByCost) {
  const auto method_for = [&](std::int64_t samples, std::int64_t taps) {
    Array<float> y(context(), {samples + taps - 1});
    return convolve(context(), Array<float>(context(), {samples}), Array<float>(context(), {taps}), y);
  };
  EXPECT_EQ(method_for(1 << 19, 5), ConvolveMethod::direct);
  EXPECT_EQ(method_for(1 << 19, 2000), ConvolveMethod::overlap);
  EXPECT_EQ(method_for(1 << 20, 1 << 20), ConvolveMethod::whole);
  EXPECT_THAT([] { convolved_shape({3, 9}, {4, 2}, ConvolveMode::valid); }, Refuses("at least as large"));
}

ON_EVERY_BACKEND(Convolutions);

}  // namespace
}  // namespace gridstride
