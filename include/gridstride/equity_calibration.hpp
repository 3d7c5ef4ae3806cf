/// Fits an asset's model to options on it. docs/reference/surfaces.md gives the methods.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gridstride/equity_market.hpp"

namespace gridstride {

/// Quotes of European options on one asset. It has prices or volatilities, and not both.
struct OptionChain {
  struct Price {
    double expiry = 0;
    double strike = 0;
    OptionSide side = OptionSide::call;
    /// Zero stands for no bid, or a crossed market. Such a quote is reported as left out.
    double price = 0;
  };
  /// It is Black's volatility, as a decimal.
  struct Volatility {
    double expiry = 0;
    double strike = 0;
    double volatility = 0;
  };
  std::vector<Price> prices{};
  std::vector<Volatility> volatilities{};
};

enum class EquityModelKind { black_scholes, heston, local_volatility };

struct AssetCalibration {
  /// It has its dynamics and its fit. From prices, it also has the dividend curve that gives their forwards.
  Asset asset;
  std::vector<std::string> warnings;
  double seconds = 0;
};

/// Fits a model to the market's asset of that position, whose own dynamics are not used. The result does not
/// depend on `threads`, of which 0 means one for each core. Throws InputError.
AssetCalibration calibrate(const EquityMarket& market, int asset, const OptionChain& chain,
                           EquityModelKind kind, int threads = 0);

/// Returns the root-mean-square miss in volatility of the quotes that are between 10 and 90 delta and beyond
/// a month, or of all if there are no such quotes.
double rms_miss(const SurfaceFit& fit);

}  // namespace gridstride
