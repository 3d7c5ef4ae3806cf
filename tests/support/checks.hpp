#pragma once

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "gridstride/error.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride::testing {

/// Matches a callable that throws InputError with all these words in its message.
template <class... Words>
auto Refuses(const Words&... words) {  // NOLINT(readability-identifier-naming): as GoogleMock names matchers
  return ::testing::ThrowsMessage<InputError>(::testing::AllOf(::testing::_, ::testing::HasSubstr(words)...));
}

/// Within 4.5 standard errors, plus `bias`. The error must be under `most_error`, or that would say nothing.
inline ::testing::AssertionResult agrees(const Estimate& estimate, double exact, double most_error,
                                         double bias = 0) {
  const double error = estimate.error.value_or(INFINITY);
  if (error <= most_error && std::abs(estimate.value - exact) <= (4.5 * error) + bias)
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << estimate.value << " ± " << error << " against " << exact;
}

/// Every value is within `tolerance` times the largest expected one.
inline ::testing::AssertionResult all_near(const std::vector<Estimate>& got,
                                           const std::vector<double>& expected, double tolerance) {
  if (got.size() != expected.size())
    return ::testing::AssertionFailure() << got.size() << " values for " << expected.size();
  double scale = 0;
  for (const double value : expected) scale = std::max(scale, std::abs(value));
  for (std::size_t k = 0; k < got.size(); ++k) {
    if (std::abs(got[k].value - expected[k]) <= tolerance * scale) continue;
    return ::testing::AssertionFailure()
           << "[" << k << "] is " << got[k].value << " for " << expected[k] << ", off by "
           << (got[k].value - expected[k]) / scale << " of the largest";
  }
  return ::testing::AssertionSuccess();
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
