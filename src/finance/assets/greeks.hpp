/// Turns derivatives by a market's inputs into the Greeks that are reported.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "finance/assets/fit/quote_jacobian.hpp"
#include "finance/assets/grid/early_exercise.hpp"
#include "finance/pricing/book_value.hpp"

namespace gridstride::finance::assets {

/// A value's derivatives by one asset's inputs. GridValue explains the names.
struct AssetSlopes {
  double delta = 0;
  double gamma = 0;
  double scaling_delta = 0;
  double by_dividend = 0;
  std::vector<double> by_parameter{};
};

/// A value's derivatives by a market's inputs, with every model's parameters fixed. It keeps a reference to
/// the market.
class MarketSlopes {
 public:
  explicit MarketSlopes(const EquityMarket& market);

  void add_by_log_discount(double time, double slope);
  void add_by_log_growth(int asset, double time, double slope);
  void add(int asset, const GridValue& value, double notional);
  /// Returns the place of two different assets in the lists of pairs.
  [[nodiscard]] std::size_t pair(int first, int second) const;

  std::vector<AssetSlopes> assets;
  double by_rate = 0;
  double theta = 0;
  std::vector<double> by_curve_quote;
  std::vector<double> by_correlation;
  std::vector<double> cross_gamma;

 private:
  const EquityMarket& market_;
};

/// The Greeks that value_book() gives, as one row of numbers. It keeps a reference to the market.
class GreekRow {
 public:
  /// `assets` are those that the book has trades on. Without `second_order`, it leaves out the gammas and the
  /// risk to correlations.
  GreekRow(const EquityMarket& market, std::span<const int> assets, Greeks greeks, bool second_order,
           int threads);

  [[nodiscard]] std::int64_t size() const;
  /// This is linear in the slopes.
  void write(MarketSlopes slopes, std::span<double> row) const;
  [[nodiscard]] GreekLists lists(std::span<const Estimate> row) const;

 private:
  /// Calls `take(list, values)` for each list in turn, where `list` lacks its values and labels.
  template <class Take>
  void each_list(MarketSlopes& slopes, const Take& take) const;
  template <class Take>
  void each_list_of_asset(int position, MarketSlopes& slopes, std::vector<double>& by_quote,
                          const Take& take) const;
  [[nodiscard]] std::vector<std::string> labels_of(const GreekList& list) const;

  const EquityMarket& market_;
  bool all_;
  bool second_order_;
  /// There is one for each asset that was fitted and has trades.
  std::vector<std::optional<QuoteJacobian>> jacobians_;
  GreekLists lists_;
};

}  // namespace gridstride::finance::assets
