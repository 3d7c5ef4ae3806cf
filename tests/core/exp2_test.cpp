#include "core/exp2.hpp"

#include <gtest/gtest.h>

#include <limits>

namespace gridstride {
namespace {

template <class Real>
class Exp2 : public ::testing::Test {};
using Reals = ::testing::Types<float, double>;
TYPED_TEST_SUITE(Exp2, Reals);

TYPED_TEST(Exp2, IsGoodToTwoUnitsInTheLastPlace) {
  for (int k = -60'000; k <= 60'000; k += 7) {
    const auto x = static_cast<TypeParam>(k * 1e-3);
    ASSERT_LE(std::abs((exp2_bounded(x) / std::exp2(static_cast<long double>(x))) - 1),
              2 * std::numeric_limits<TypeParam>::epsilon())
        << x;
  }
}

TYPED_TEST(Exp2, AnExtremeNeighbourDoesNotSpoilALogistic) {
  for (const TypeParam extreme : {-1e30F, -200.0F, 200.0F, 1e30F, INFINITY}) {
    const auto weights = logistic2(std::array<TypeParam, 2>{extreme, 2});
    EXPECT_NEAR(weights[0], extreme < 0 ? 1 : 0, 1e-6);
    EXPECT_NEAR(weights[1], 0.2, 1e-6);
  }
}

}  // namespace
}  // namespace gridstride
