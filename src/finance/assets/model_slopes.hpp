#pragma once

#include "finance/assets/greeks.hpp"
#include "finance/assets/model_tables.hpp"

namespace gridstride::finance::assets {

/// Returns the derivatives by the market's inputs, given a kernel's sums over some paths. It is linear in
/// those.
///
/// `mean_deltas` are near the means of each asset's AssetSum::by_start. Their products with the scores have a
/// mean of zero, and are taken off the gammas as control variates.
MarketSlopes slopes_from(const SteppedMarket& stepped, const ModelLayout& layout,
                         std::span<const double> sums, std::span<const double> mean_deltas);

}  // namespace gridstride::finance::assets
