/// A small SOFR market for tests of dated trades.
#pragma once

#include <cmath>
#include <vector>

#include "gridstride/gridstride.hpp"

namespace gridstride::testing {

inline constexpr Date today = std::chrono::year(2025) / 2 / 10;

inline std::vector<CurveQuote> swap_rates() {
  return {{1.0 / 12, 0.043}, {0.5, 0.042}, {1, 0.04}, {2, 0.038}, {3, 0.037}, {5, 0.039}, {10, 0.041}};
}

inline std::vector<SwaptionQuote> swaption_quotes() {
  std::vector<SwaptionQuote> quotes;
  for (const double expiry : {1.0 / 12, 0.5, 1.0, 2.0, 4.0}) {
    for (const double tenor : {1.0, 2.0, 5.0}) {
      quotes.push_back({expiry, tenor,
                        0.0085 + (0.001 * std::sqrt(expiry)) - (0.0001 * tenor) +
                            (0.0001 * std::sin(9 * tenor * expiry))});
    }
  }
  return quotes;
}

inline LiborMarketModel dated_model(const std::vector<CurveQuote>& rates = swap_rates(), int factors = 3) {
  return {.curve = Curve::from_overnight_swaps(Index::sofr, today, rates),
          .volatility = {0.14},
          .displacement = 0.03,
          .factors = factors,
          .correlation_decay = factors == 1 ? 0 : 0.1};
}

}  // namespace gridstride::testing
