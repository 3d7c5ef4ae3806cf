/// Options on single shares are American, and put-call parity does not hold for them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "finance/assets/fit/parity.hpp"

namespace gridstride::finance::assets {

/// Returns the prices less their premiums for early exercise, or nothing if they are European already. They
/// are taken for American if they are not below their value on exercise, and keep parity far better without
/// those premiums than with them.
std::optional<std::vector<StrikePrices>> european_equivalents(const EquityMarket& market, const Asset& asset,
                                                              std::span<const StrikePrices> prices,
                                                              double tick);

}  // namespace gridstride::finance::assets
