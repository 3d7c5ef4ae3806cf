#pragma once

#include <span>
#include <vector>

#include "finance/assets/fit/smiles.hpp"

namespace gridstride::finance::assets {

/// Returns the weight of each quote in a fit. None of them may have a fault.
std::vector<double> fit_weights(std::span<const SmileQuote> quotes, EquityModelKind kind, bool from_prices);

}  // namespace gridstride::finance::assets
