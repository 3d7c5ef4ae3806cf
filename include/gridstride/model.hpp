#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gridstride/curve.hpp"

namespace gridstride {

/// An at-the-money swaption, with times in years as for a Trade, and its normal volatility as a decimal.
struct SwaptionQuote {
  double expiry = 0;
  double tenor = 0;
  double volatility = 0;

  /// Returns a label such as "5Yx10Y".
  [[nodiscard]] std::string label() const;
};

/// The result of calibrate(): volatilities fitted to swaptions, and the details of the fit that are needed to
/// compute sensitivities to the quotes.
struct Calibration {
  /// The surface, [calendar interval][knot]. It is constant in an interval, and linear between knots.
  std::vector<std::vector<double>> volatility;
  /// The end of each calendar interval except the last, in years.
  std::vector<double> times;
  /// The knots, as times left to a forward's fixing, in years from 0.
  std::vector<double> times_left;

  std::vector<SwaptionQuote> quotes;
  /// The model's normal volatility for each quote.
  std::vector<double> fitted;
  double smoothing = 1;
  /// The curve that the fit was made on, with its discount factor at each point of the grid.
  Index index = Index::sofr;
  Date date{};
  std::vector<double> discounts;
};

/// The displaced LIBOR market model under the spot measure; docs/reference/model.md gives its equations.
/// A list of one number stands for that number throughout.
struct LiborMarketModel {
  static constexpr int max_periods = 400;
  /// The value of `factors` that asks for one factor for each period.
  static constexpr int full_rank = -1;

  /// The number of periods. If the curve has an index, 0 means as many as the book needs.
  int periods = 0;
  /// The length of each period in years.
  std::vector<double> accrual{0.25};
  /// Today's simple rate for each period. Give this or `curve`.
  std::vector<double> forwards{};
  std::optional<Curve> curve{};
  /// The `periods` - 1 volatilities, by periods left to a forward's fixing. Give this or `calibration`.
  std::vector<double> volatility{};
  std::optional<Calibration> calibration{};
  double displacement = 0;
  int factors = 1;
  /// Forwards i and j have the correlation exp(-correlation_decay |T_i - T_j|), cut to `factors` components.
  double correlation_decay = 0;
  /// The index's past rates, for trades that are already running.
  std::map<Date, double> fixings{};
};

}  // namespace gridstride
