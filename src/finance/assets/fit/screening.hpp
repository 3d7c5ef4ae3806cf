/// Finds the quotes that disagree with their neighbours.
#pragma once

#include <span>

#include "finance/assets/fit/smiles.hpp"

namespace gridstride::finance::assets {

/// Raises the quotes' noise to their scatter about a smooth smile, where there are enough to measure that.
void allow_for_noise(std::span<SmileQuote> quotes);

/// These two set the `fault` of quotes, and pass over those that have one. A quote may be off by its
/// noise, and by `tolerance` of its volatility, before it is blamed.
///
/// This one finds arbitrage by butterflies, call spreads and calendar spreads.
void mark_arbitrage(std::span<SmileQuote> quotes, double tolerance);
/// This one finds lone quotes that are off a smile which is smooth without them.
void mark_stale(std::span<SmileQuote> quotes, double tolerance);

}  // namespace gridstride::finance::assets
