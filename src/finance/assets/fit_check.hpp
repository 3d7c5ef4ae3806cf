/// Checks an asset's fit by simulating the options that it was fitted to.
#pragma once

#include "gridstride/equity_market.hpp"

namespace gridstride::finance::assets {

/// Whether a quote is between 10 and 90 delta.
inline bool is_liquid(const SurfaceFit::Quote& quote) {
  return quote.delta >= 0.1 && quote.delta <= 0.9;
}

/// The quotes of one asset that are simulated: the liquid ones, or an even sample of them.
class FitCheck {
 public:
  /// `fit` is the asset's.
  FitCheck(const EquityMarket& whole, const Asset& asset, const SurfaceFit& fit);

  /// Returns an entry for each quote of the fit, with Black's volatility for those that were simulated.
  [[nodiscard]] std::vector<std::optional<Estimate>> volatilities(Context& context,
                                                                  const Simulation& simulation) const;

  /// It has this asset alone.
  EquityMarket market;
  /// Each is a European that is out of the money.
  std::vector<Option> options;

 private:
  /// The position among the quotes of each option.
  std::vector<std::size_t> positions_;
  std::size_t quote_count_;
};

}  // namespace gridstride::finance::assets
