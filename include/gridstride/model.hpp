#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gridstride/curve.hpp"

namespace gridstride {

/// A swaption, with times in years as for a Trade, and its normal volatility as a decimal.
struct SwaptionQuote {
  double expiry = 0;
  double tenor = 0;
  double volatility = 0;
  /// Its strike is this far above the money.
  double offset = 0;

  /// Returns a label such as "5Yx10Y", or away from the money "5Yx10Y +50bp".
  [[nodiscard]] std::string label() const;
};

/// A cap from the spot date, and the one normal volatility at which all its caplets give its price.
struct CapQuote {
  double maturity = 0;
  /// With no strike it is at the money.
  std::optional<double> strike{};
  double volatility = 0;
  /// By default that of the model's curve.
  std::optional<Index> index{};

  /// Returns a label such as "SOFR cap 10Y 4.5%".
  [[nodiscard]] std::string label() const;
};

/// A function of time, given by its values at some ascending times.
struct TermStructure {
  std::vector<double> times{};
  std::vector<double> values{};
};

/// The result of calibrate(): the market's quotes, and the model's parameters that were fitted to them.
struct Calibration {
  /// The surface, [calendar interval][knot]. It is constant in an interval, and linear between knots.
  std::vector<std::vector<double>> volatility;
  /// The end of each calendar interval except the last, in years.
  std::vector<double> times;
  /// The knots, as times left to a forward's fixing, in years from 0.
  std::vector<double> times_left;

  /// These are the quotes at the money.
  std::vector<SwaptionQuote> quotes;
  /// The model's normal volatility for each of them.
  std::vector<double> fitted;
  double smoothing = 1;
  /// The curve that the fit was made on, with its discount factor at each point of the grid.
  Index index = Index::sofr;
  Date date{};
  std::vector<double> discounts;

  /// These are the quotes away from the money, and the model's normal volatility for each.
  std::vector<SwaptionQuote> smile{};
  std::vector<double> smile_fitted{};
  std::vector<CapQuote> caps{};
  /// The index of the swaptions' floating legs, if it is not `index`.
  std::optional<Index> swaption_index{};
  /// The labels of the quotes that were left out because they are arbitrages.
  std::vector<std::string> arbitrages{};

  /// The surface is for a forward whose rate plus displacement is this. Any other forward has the same normal
  /// volatility, or if this is 0 the same lognormal one.
  double level = 0;
  /// The skew 1 / (forward + displacement), by fixing time and linear between the times. If it is empty, the
  /// model's `displacement` holds.
  TermStructure skew{};
  /// The volatility of the log of the variance, from each time on. If it is empty, variance is not random.
  TermStructure variance_volatility{};
  double variance_reversion = 0;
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
  /// The `periods` - 1 volatilities, by periods left to a forward's fixing. Give this or `calibration`,
  /// unless the book is of dated swaps alone.
  std::vector<double> volatility{};
  std::optional<Calibration> calibration{};
  /// A calibration that has a skew takes its place.
  double displacement = 0;
  int factors = 1;
  /// Forwards i and j have the correlation exp(-correlation_decay |T_i - T_j|), cut to `factors` components.
  double correlation_decay = 0;
  /// The index's past rates, for trades that are already running. A projection has its own in its options.
  std::map<Date, double> fixings{};
};

}  // namespace gridstride
