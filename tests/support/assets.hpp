#pragma once

#include <cmath>
#include <functional>
#include <numbers>
#include <stdexcept>

#include "gridstride/equity_market.hpp"

namespace gridstride::testing {

/// Finds the Greek of that name, and of that asset or label if it has one.
inline Estimate greek(const std::vector<MarketGreek>& greeks, std::string_view name,
                      std::optional<int> asset = {}, std::string_view label = {}) {
  for (const MarketGreek& each : greeks) {
    if (each.name == name && each.asset == asset && (label.empty() || each.label == label)) return each.value;
  }
  throw std::out_of_range(std::string(name));
}

inline double normal_below(double x) {
  return std::erfc(-x / std::numbers::sqrt2) / 2;
}

/// Black's formula for a call, undiscounted.
inline double black_call(double forward, double strike, double deviation) {
  const double d = (std::log(forward / strike) / deviation) + (deviation / 2);
  return (forward * normal_below(d)) - (strike * normal_below(d - deviation));
}

/// These are central differences of a function of a shift, at zero.
inline double slope_of(const std::function<double(double)>& value, double step = 1e-4) {
  return (value(step) - value(-step)) / (2 * step);
}
inline double bend_of(const std::function<double(double)>& value, double step = 1e-2) {
  return (value(step) - (2 * value(0)) + value(-step)) / (step * step);
}

/// Samples a function of time and log-moneyness, on slices with these ends.
inline LocalVolatility sampled_volatility(std::initializer_list<double> ends, double reach,
                                          const std::function<double(double, double)>& volatility) {
  LocalVolatility local;
  for (const double end : ends) {
    LocalVolatility::Slice& slice = local.slices.emplace_back(
        LocalVolatility::Slice{end, -reach, 2 * reach / (LocalVolatility::nodes - 1), {}});
    for (int node = 0; node < LocalVolatility::nodes; ++node)
      slice.volatilities.push_back(volatility(end, slice.first + (node * slice.spacing)));
  }
  return local;
}

}  // namespace gridstride::testing
