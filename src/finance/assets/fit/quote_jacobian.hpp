#pragma once

#include <functional>
#include <span>
#include <vector>

#include "gridstride/equity_market.hpp"

namespace gridstride::finance::assets {

/// Carries a price's derivatives back through the fit of one asset.
struct QuoteJacobian {
  /// Given the derivatives by the model's parameters, it adds those by each quote's volatility. The
  /// parameters are the one volatility; Heston's five in order; or a local volatility's nodes, slice by
  /// slice. Several threads may call it at once.
  std::function<void(std::span<const double> by_parameter, std::span<double> by_quote)> add;
  /// Moving the spot with every quote's strike and volatility fixed changes the fitted parameters. It is the
  /// same to them as moving each quote's volatility by its entry here, for each unit of the log spot.
  std::vector<double> by_log_spot;
};

/// The asset must have a fit.
QuoteJacobian quote_jacobian(const EquityMarket& market, const Asset& asset, int threads);

}  // namespace gridstride::finance::assets
