/// The markets in which gridstride and its peers price options struck at the spot. They expire in a year,
/// except under local volatility.
#pragma once

#include <cmath>

#include "gridstride/equity_market.hpp"

namespace options {

inline constexpr double spot = 100;
inline constexpr double rate = 0.03;
inline constexpr double dividend = 0.01;
inline constexpr double volatility = 0.2;
inline constexpr double v0 = 0.04;
inline constexpr double kappa = 2;
inline constexpr double theta = 0.05;
inline constexpr double xi = 0.3;
inline constexpr double rho = -0.7;
/// Of the Asians and the barrier.
inline constexpr int dates = 252;
/// Down and out.
inline constexpr double barrier = 90;
/// Heston's European takes this many.
inline constexpr int steps = 50;

/// A weekly down-and-out call under local volatility, with one log-Euler step a week.
namespace local {

inline constexpr int years = 3;
inline constexpr int steps_per_year = 52;
inline constexpr int dates = years * steps_per_year;
inline constexpr double barrier = 80;

/// Each quarter's nodes span seven deviations, over which the volatility falls from 49% to 15%.
inline gridstride::LocalVolatility surface() {
  constexpr int nodes = gridstride::LocalVolatility::nodes;
  constexpr double lowest = -4;
  constexpr double spacing = 7.0 / (nodes - 1);
  gridstride::LocalVolatility found;
  for (int quarter = 1; quarter <= 4 * years; ++quarter) {
    const double deviation = volatility * std::sqrt(quarter / 4.0);
    found.slices.push_back(
        {.end = quarter / 4.0, .first = lowest * deviation, .spacing = spacing * deviation});
    for (int k = 0; k < nodes; ++k) {
      const double z = lowest + (k * spacing);
      found.slices.back().volatilities.push_back(volatility * (1 - (0.2 * z) + (0.04 * z * z)));
    }
  }
  return found;
}

}  // namespace local
}  // namespace options
