/// Quotes as a model sees them. A model is of the martingale X of Carry, which starts at 1.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "finance/assets/market.hpp"

namespace gridstride::finance::assets {

struct Target {
  double expiry;
  /// The quote is an option on X with this log strike.
  double log_strike;
  /// Its time value on X times this is its time value for a forward of 1. It is 1 without cash dividends.
  double scale;
  /// This is the log of its strike over the forward.
  double log_moneyness;
  double volatility;
  double weight;
};

/// The strike must be above the value of the dividends that are in escrow at the expiry.
Target target_of(const Carry& carry, const SurfaceFit::Quote& quote);
std::vector<Target> targets_of(const Carry& carry, std::span<const SurfaceFit::Quote> quotes);

/// Splits items that are in order of expiry into a run for each expiry.
template <class Item>
std::vector<std::span<Item>> by_expiry(std::span<Item> items) {
  std::vector<std::span<Item>> runs;
  for (auto first = items.begin(); first != items.end();) {
    const auto last =
        std::find_if(first, items.end(), [&](const Item& item) { return item.expiry != first->expiry; });
    runs.emplace_back(first, last);
    first = last;
  }
  return runs;
}

/// Interpolates one expiry's volatilities linearly in the log strike. They are flat beyond the quotes.
double quoted_volatility(std::span<const Target> smile, double log_strike);

/// Returns one expiry's deviation at the money, rounded to about 9%. Grids are scaled by it, and the rounding
/// keeps them still when a quote or the spot is bumped.
double rounded_deviation(std::span<const Target> smile);

}  // namespace gridstride::finance::assets
