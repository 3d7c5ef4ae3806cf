#pragma once

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "gridstride/error.hpp"
#include "support/estimates.hpp"

namespace gridstride::testing {

/// Matches a callable that throws InputError with all these words in its message.
template <class... Words>
auto Refuses(const Words&... words) {  // NOLINT(readability-identifier-naming): as GoogleMock names matchers
  return ::testing::ThrowsMessage<InputError>(::testing::AllOf(::testing::_, ::testing::HasSubstr(words)...));
}

/// Runs a RapidCheck property on the same cases every time.
template <class Property>
void check_property(const Property& property, int cases = 200) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

inline double normal_cdf(double x) {
  return std::erfc(-x / std::numbers::sqrt2) / 2;
}

}  // namespace gridstride::testing
