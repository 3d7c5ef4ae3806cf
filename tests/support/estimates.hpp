#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "gridstride/simulation.hpp"

namespace gridstride::testing {

/// Whether the 95% interval holds the exact value.
inline bool holds(const Estimate& estimate, double exact) {
  return std::abs(estimate.value - exact) <= 1.96 * estimate.error.value_or(0);
}

/// Within 4.5 standard errors, plus `bias`. The error must be under `most_error`, or that would say nothing.
inline ::testing::AssertionResult agrees(const Estimate& estimate, double exact, double most_error,
                                         double bias = 0) {
  const double error = estimate.error.value_or(INFINITY);
  if (error <= most_error && std::abs(estimate.value - exact) <= (4.5 * error) + bias)
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << estimate.value << " ± " << error << " against " << exact;
}

/// Checks each value to `tolerance` times the largest, and also to ten times `tolerance` of its own size, so
/// that small risk buckets count. Rounding in the large ones reaches all, so no size is taken as under a
/// thousandth of the largest.
inline ::testing::AssertionResult all_near(const std::vector<Estimate>& got,
                                           const std::vector<double>& expected, double tolerance) {
  if (got.size() != expected.size())
    return ::testing::AssertionFailure() << got.size() << " values for " << expected.size();
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::abs(value));
  for (std::size_t k = 0; k < got.size(); ++k) {
    const double scale = std::clamp(10 * std::abs(expected[k]), largest / 100, largest);
    if (std::abs(got[k].value - expected[k]) <= tolerance * scale) continue;
    return ::testing::AssertionFailure() << "[" << k << "] is " << got[k].value << " for " << expected[k]
                                         << ", off by more than " << tolerance * scale;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace gridstride::testing
