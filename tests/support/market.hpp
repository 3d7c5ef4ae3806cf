/// Small markets for tests of dated trades.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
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

/// Returns quotes at five strikes, with a skew and a curvature that fade with the expiry.
inline VolatilityQuotes cube_quotes() {
  VolatilityQuotes quotes;
  for (const double expiry : {1.0, 2.0, 4.0}) {
    for (const double tenor : {1.0, 4.0}) {
      for (const double offset : {-0.02, -0.01, 0.0, 0.01, 0.02}) {
        const double level = 0.009 + (0.0003 * std::sqrt(expiry)) - (0.0001 * tenor);
        quotes.swaptions.push_back(
            {expiry, tenor, level + (0.03 * offset) + (1.2 * offset * offset / std::sqrt(expiry)), offset});
      }
    }
  }
  return quotes;
}

struct EuroQuotes {
  std::vector<CurveQuote> overnight{{0.5, 0.024}, {2, 0.021}, {5, 0.022}, {10, 0.024}};
  std::vector<CurveQuote> six_months{{.tenor = 0.5,
                                      .rate = 0.0252,
                                      .kind = QuoteKind::deposit,
                                      .start_date = std::chrono::year(2025) / 2 / 12},
                                     {.rate = 0.0221,
                                      .kind = QuoteKind::fra,
                                      .start_date = std::chrono::year(2025) / 8 / 12,
                                      .end_date = std::chrono::year(2026) / 2 / 12},
                                     {3, 0.0235},
                                     {5, 0.0245},
                                     {10, 0.026}};
  std::vector<CurveQuote> three_months{{.tenor = 0.25,
                                        .rate = 0.0255,
                                        .kind = QuoteKind::deposit,
                                        .start_date = std::chrono::year(2025) / 2 / 12},
                                       {.tenor = 2, .rate = 0.0008, .kind = QuoteKind::basis_swap},
                                       {.tenor = 10, .rate = 0.0004, .kind = QuoteKind::basis_swap}};

  [[nodiscard]] Curve curve() const {
    return Curve::from_overnight_swaps(Index::estr, today, overnight)
        .with_projection(Index::euribor_6m, six_months)
        .with_projection(Index::euribor_3m, three_months);
  }
};

/// Returns the central difference of `value()` by a quote that it depends on.
template <class Value>
double slope_by(double& quote, const Value& value, double bump = 1e-8) {
  const double base = std::exchange(quote, quote + bump);
  const double up = value();
  quote = base - bump;
  const double down = value();
  quote = base;
  return (up - down) / (2 * bump);
}

inline std::vector<Estimate> values_of(const std::vector<QuoteRisk>& risks) {
  std::vector<Estimate> values(risks.size());
  std::ranges::transform(risks, values.begin(), &QuoteRisk::risk);
  return values;
}

inline LiborMarketModel dated_model(const std::vector<CurveQuote>& rates = swap_rates(), int factors = 3) {
  return {.curve = Curve::from_overnight_swaps(Index::sofr, today, rates),
          .volatility = {0.14},
          .displacement = 0.03,
          .factors = factors,
          .correlation_decay = factors == 1 ? 0 : 0.1};
}

}  // namespace gridstride::testing
