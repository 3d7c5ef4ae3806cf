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

TYPED_TEST(Exp2, TheLogisticIsGoodToAFewUnitsInTheLastPlace) {
  for (int k = -60'000; k <= 60'000; k += 7) {
    const auto x = static_cast<TypeParam>(k * 1e-3);
    ASSERT_LE(std::abs((logistic2(x) * (1 + std::exp2(static_cast<long double>(x)))) - 1),
              6 * std::numeric_limits<TypeParam>::epsilon())
        << x;
  }
}

TYPED_TEST(Exp2, TheLogisticOfAnExtremeIsZeroOrOne) {
  for (const TypeParam extreme : {-1e30F, -200.0F, 200.0F, 1e30F, INFINITY})
    EXPECT_NEAR(logistic2(extreme), extreme < 0 ? 1 : 0, 1e-6);
}

}  // namespace
}  // namespace gridstride
