/// Option chains with known answers, made without the library.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "gridstride/equity_calibration.hpp"
#include "support/checks.hpp"

namespace gridstride::testing {

/// Returns the undiscounted price of a call. The deviation is the volatility times the root of the time.
inline double black_call(double forward, double strike, double deviation) {
  const double d1 = (std::log(forward / strike) / deviation) + (deviation / 2);
  return (forward * normal_cdf(d1)) - (strike * normal_cdf(d1 - deviation));
}

inline double black_volatility(double forward, double strike, double expiry, double call) {
  double low = 1e-4;
  double high = 5;
  for (int halving = 0; halving < 50; ++halving) {
    const double middle = (low + high) / 2;
    (black_call(forward, strike, middle * std::sqrt(expiry)) < call ? low : high) = middle;
  }
  return low;
}

/// It gives the volatility at an expiry and a strike.
using Surface = std::function<double(double expiry, double strike)>;

/// Gatheral and Jacquier's (2014) surface SVI around a forward of 100, with a skew like an index's.
inline double index_surface(double expiry, double strike) {
  constexpr double rho = -0.6;
  const double variance = 0.04 * expiry;
  const double x = 0.8 / std::sqrt(variance * (1 + variance)) * std::log(strike / 100);
  return std::sqrt(0.02 * (1 + (rho * x) + std::sqrt(((x + rho) * (x + rho)) + 1 - (rho * rho))));
}

/// Returns so many strikes at each expiry, evenly over two deviations each side of 100.
inline OptionChain table_of(const Surface& surface, const std::vector<double>& expiries, int strikes) {
  OptionChain chain;
  for (const double expiry : expiries) {
    const double reach = 2 * surface(expiry, 100) * std::sqrt(expiry);
    for (int k = 0; k < strikes; ++k) {
      const double strike = 100 * std::exp(reach * ((2 * k) + 1 - strikes) / strikes);
      chain.volatilities.push_back({expiry, strike, surface(expiry, strike)});
    }
  }
  return chain;
}

inline EquityMarket market_at_100(double rate = 0, double dividend = 0) {
  return {.assets = {{.spot = 100, .dividend = dividend}}, .rate = rate};
}

inline SurfaceFit fit_of(const AssetCalibration& calibration) {
  return calibration.asset.fit.value_or(SurfaceFit{});
}

/// Prices a call on a martingale that starts at 1, backwards on a trinomial lattice in its log. The strike is
/// a node, and the lattice reaches seven times the `deviation` each way.
inline double lattice_call(const LocalVolatility& model, double expiry, double strike, double deviation,
                           int nodes_a_deviation) {
  const double rough = deviation / nodes_a_deviation;
  const double log_strike = std::log(strike);
  const double dx = log_strike == 0 ? rough : std::abs(log_strike) / std::ceil(std::abs(log_strike) / rough);
  const int half = static_cast<int>(7 * deviation / dx);
  std::vector<double> values;
  for (int k = -half; k <= half; ++k) values.push_back(std::max(std::exp(k * dx) - strike, 0.0));
  for (std::size_t s = model.slices.size(); s-- > 0;) {
    const LocalVolatility::Slice& slice = model.slices[s];
    const double length = std::min(slice.end, expiry) - (s > 0 ? model.slices[s - 1].end : 0);
    if (length <= 0) continue;
    // The steps are short enough for a volatility of 100%.
    const int steps = static_cast<int>(std::ceil(length / (dx * dx)));
    std::vector<double> chances;
    for (int k = -half; k <= half; ++k) {
      const double place = std::clamp(((k * dx) - slice.first) / slice.spacing, 0.0, 30.999999);
      const auto node = static_cast<std::size_t>(place);
      const double volatility =
          std::lerp(slice.volatilities[node], slice.volatilities[node + 1], place - std::floor(place));
      chances.push_back(std::min(volatility * volatility, 1.0) * length / steps / (dx * dx));
    }
    const double up = 1 / (1 + std::exp(dx));
    double* const value = values.data();
    const double* const chance = chances.data();
    for (int step = 0; step < steps; ++step) {
      double below = value[0];
      for (int k = 1; k < 2 * half; ++k) {
        const double here = value[k];
        value[k] += chance[k] * ((up * value[k + 1]) + ((1 - up) * below) - here);
        below = here;
      }
    }
  }
  return values[half];
}

}  // namespace gridstride::testing
