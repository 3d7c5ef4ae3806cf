/// Values an American or a Bermudan on one asset of a market by finite differences.
#pragma once

#include <vector>

#include "gridstride/equity_market.hpp"

namespace gridstride::finance::assets {

struct EarlyOption {
  /// This is 1 for a call and -1 for a put.
  double sign;
  double strike;
  double expiry;
  /// The times at which it can be exercised, in order, of which the last is the expiry and the first may be
  /// today. With none it can be exercised at any time.
  std::vector<double> dates;
};

/// A price's derivative by the value that some function of time has at one time.
struct TimedSlope {
  double time;
  double slope;
};

/// The value of one option. The derivatives that were not asked for are zero or empty.
struct GridValue {
  double price = 0;
  /// The estimated error of the price.
  double error = 0;
  /// These two hold a local volatility fixed at each price level.
  double delta = 0;
  double gamma = 0;
  /// This delta holds it fixed at each moneyness, as all that follow do.
  double scaling_delta = 0;
  /// The derivative by today's date, in years, with the spot and all that is dated fixed.
  double theta = 0;
  /// These are by Carry::log_growth(), through the cash dividends too, and by log_discount() where it
  /// discounts.
  std::vector<TimedSlope> by_log_growth{};
  std::vector<TimedSlope> by_log_discount{};
  /// Greeks::all asks for these: by the one volatility; Heston's five in order; or each node, slice by slice.
  std::vector<double> by_parameter{};
};

/// Whether value_on_grid() can value options of this expiry on the asset.
bool suits_grid(const EquityMarket& market, const Asset& asset, const EarlyOption& option);

/// It runs on one thread. The price does not depend on `greeks`.
GridValue value_on_grid(const EquityMarket& market, const Asset& asset, const EarlyOption& option,
                        Greeks greeks);

}  // namespace gridstride::finance::assets
