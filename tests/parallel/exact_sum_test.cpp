#include <limits>
#include <numeric>

#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace gridstride {
namespace {

using namespace testing;
using Sums = OnBackend;
using Limits = std::numeric_limits<double>;

/// Adds in one 128-bit integer for each power of two, writes the total in hexadecimal, and lets the C library
/// round that.
class Reference {
 public:
  void add(double a, double b = 1) {
    int powers[2];  // NOLINT(*-avoid-c-arrays)
    const auto first = static_cast<std::int64_t>(std::ldexp(std::frexp(a, &powers[0]), 53));
    const auto second = static_cast<std::int64_t>(std::ldexp(std::frexp(b, &powers[1]), 53));
    by_power_.at(powers[0] + powers[1] - 106 + zero) += Wide{first} * second;
  }

  template <class Real>
  [[nodiscard]] Real rounded() const {
    for (const int sign : {1, -1}) {
      std::string digits;
      Wide carry = 0;
      for (std::size_t bit = 0; bit < by_power_.size(); bit += 4) {
        for (int k = 0; k < 4; ++k) carry += sign * by_power_[bit + k] * (1 << k);
        digits += "0123456789abcdef"[carry & 15];
        carry >>= 4;
      }
      if (carry < 0) continue;
      const std::string text =
          "0x" + std::string(digits.rbegin(), digits.rend()) + "p-" + std::to_string(zero);
      return sign *
             (sizeof(Real) == 4 ? std::strtof(text.c_str(), nullptr) : std::strtod(text.c_str(), nullptr));
    }
    return NAN;
  }

 private:
  __extension__ using Wide = __int128;
  static constexpr int zero = 2300;
  std::vector<Wide> by_power_ = std::vector<Wide>(4600);
};

/// With powers of two from `low` to `high`. The second half nearly cancels the first.
template <class Real>
std::vector<Real> spread(int count, int low, int high, unsigned seed) {
  std::vector<Real> values = noise<Real>(count, seed);
  std::mt19937 bits(seed);
  for (Real& value : values) value = std::ldexp(value, std::uniform_int_distribution(low, high)(bits));
  for (int k = 3; k < count / 2; ++k) values[count - k] = -values[k];
  return values;
}

template <class Real>
void check_sum_and_dot(Context& context, int count, int low, int high) {
  SCOPED_TRACE(::testing::Message() << count << " terms from 2^" << low << " to 2^" << high);
  const auto x = spread<Real>(count, low, high, count);
  const auto y = spread<Real>(count, std::min(low, high / 2), high / 2, count + 1);
  Reference total;
  Reference products;
  for (int k = 0; k < count; ++k) {
    total.add(x[k]);
    products.add(x[k], y[k]);
  }
  EXPECT_EQ(sum(context, x), total.rounded<Real>());
  EXPECT_EQ(dot(context, Array<Real>::from(context, x), y), products.rounded<Real>());
  EXPECT_EQ(exact_sum(context, x).to_double(), total.rounded<double>());
}

TEST_P(Sums, AreTheTrueResultRoundedOnce) {
  for (const int count : {0, 1, 33, 1024, 5003, 40001}) {
    for (const auto& [low, high] : {std::pair{0, 0}, {-20, 20}, {-149, -120}, {-149, 127}})
      check_sum_and_dot<float>(context(), count, low, high);
    for (const auto& [low, high] :
         {std::pair{0, 0}, {-40, 40}, {-1074, -1000}, {-560, -480}, {-1074, 1023}, {1020, 1024}})
      check_sum_and_dot<double>(context(), count, low, high);
  }
}

TEST_P(Sums, DoNotDependOnOrderOrSplit) {
  auto values = spread<double>(100'003, -300, 300, 5);
  const double whole = sum(context(), values);
  std::ranges::sort(values);
  for (const int ways : {1, 3, 7}) {
    Context other = split(ways);
    const ConstView all = values;
    ExactSum merged = exact_sum(other, all.part(0, 1001 * ways));
    merged += exact_sum(other, all.part(1001 * ways, all.size() - (1001 * ways)));
    EXPECT_EQ(merged.to_double(), whole);
  }
}

TEST_P(Sums, FollowIeeeAtTheEdges) {
  const double inf = Limits::infinity();
  const double max = Limits::max();
  const std::vector<std::pair<std::vector<double>, double>> cases{{{1, 0x1p-53}, 1},
                                                                  {{1, 0x1p-53, 0x1p-1074}, 1 + 0x1p-52},
                                                                  {{1 + 0x1p-52, 0x1p-53}, 1 + 0x1p-51},
                                                                  {{max, max, -max}, max},
                                                                  {{max, 0x1p970}, inf},
                                                                  {{max, 0x1p970, -0x1p-1074}, max},
                                                                  {{-inf, max, max}, -inf},
                                                                  {{inf, -inf}, NAN},
                                                                  {{1, NAN}, NAN},
                                                                  {{-0.0, -0.0}, -0.0},
                                                                  {{-0.0, 0.0}, 0.0},
                                                                  {{-1, 1}, 0.0}};
  for (auto [terms, expected] : cases) {
    for (const int padding : {0, 100, 30'000}) {
      terms.insert(terms.begin() + 1, padding, -0.0);
      std::vector<double> found{sum(context(), terms), dot(context(), terms, std::vector(terms.size(), 1.0)),
                                0};
      segmented_sum(context(), terms, View(found).part(2, 1));
      EXPECT_TRUE(same_bits(found, {expected, expected, expected})) << terms[0] << " and " << terms.back();
    }
  }
  EXPECT_EQ(sum(context(), std::vector{1.0F, 0x1p-24F, 0x1p-100F}), 1 + 0x1p-23);  // not rounded twice
  EXPECT_EQ(dot(context(), std::vector{1e300, 1e300, 3.0}, std::vector{1e300, -1e300, 2.0}), 6);
  EXPECT_TRUE(std::isnan(dot(context(), std::vector{inf}, std::vector{0.0})));
}

template <class Real>
void check_segments(Context& context, const std::vector<std::int64_t>& offsets, int reach) {
  const auto values = spread<Real>(static_cast<int>(offsets.back()) + 5, -reach, reach, 9);
  std::vector<Real> expected;
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    Reference total;
    for (std::int64_t k = offsets[s]; k < offsets[s + 1]; ++k) total.add(values[k]);
    expected.push_back(total.rounded<Real>());
  }
  std::vector<Real> sums(expected.size(), 7);
  segmented_sum(context, values, offsets, sums);
  EXPECT_TRUE(same_bits(sums, expected));
}

TEST_P(Sums, BySegmentTakeAnyLengths) {
  std::vector<std::int64_t> offsets{2, 2, 3, 60'000, 60'000, 61'000, 80'000};
  for (const unsigned length : noise<unsigned>(300)) offsets.push_back(offsets.back() + (length % 90));
  Context narrow = split(1);
  for (const int reach : {0, 120}) {
    check_segments<float>(context(), offsets, reach);
    check_segments<double>(narrow, offsets, 5 * reach);
  }
}

TEST_P(Sums, RefuseWhatDoesNotFit) {
  const std::vector<double> values(4);
  std::vector<double> sums(2);
  using Offsets = std::vector<std::int64_t>;
  EXPECT_THAT([&] { dot(context(), values, sums); }, Refuses("4", "2"));
  EXPECT_THAT([&] { sum(context(), Offsets{1}); }, Refuses("f32 or f64"));
  EXPECT_THAT([&] { segmented_sum(context(), values, Offsets{0, 3, 2}, sums); }, Refuses("never fall"));
  EXPECT_THAT([&] { segmented_sum(context(), values, Offsets{0, 3, 5}, sums); }, Refuses("within 0 and 4"));
}

ON_EVERY_BACKEND(Sums);

TEST(ExactSum, AddsAnyFiniteBits) {
  check_property([](const std::vector<std::uint64_t>& seeds) {
    ExactSum total;
    Reference expected;
    for (const std::uint64_t seed : seeds) {
      const auto term = std::bit_cast<double>(seed * 0x9E3779B97F4A7C15);
      if (!std::isfinite(term)) continue;
      total.add_product(term, 0x1.3p-900);
      expected.add(term, 0x1.3p-900);
    }
    RC_ASSERT(total.to_double() == expected.rounded<double>());
    RC_ASSERT(total.to_float() == expected.rounded<float>());
  });
}

}  // namespace
}  // namespace gridstride
