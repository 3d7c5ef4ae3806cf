/// Turns a chain into volatilities, and leaves out the quotes that no model should be fitted to.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "finance/assets/fit/parity.hpp"
#include "finance/assets/market.hpp"

namespace gridstride::finance::assets {

struct SmileQuote {
  double expiry = 0;
  double strike = 0;
  double log_moneyness = 0;
  double volatility = 0;
  /// The volatility may be off by this much by chance. It is at least what one tick of the price is worth.
  double noise = 0;
  /// It says why the quote is left out, and is empty if it is not.
  std::string_view fault{};
};

/// Each returns a quote for each expiry and strike, in that order. A price is that of the option out of the
/// money, and is rounded to the `tick`.
std::vector<SmileQuote> smile_quotes(const EquityMarket& market, const Carry& carry,
                                     std::span<const StrikePrices> prices, double tick);
std::vector<SmileQuote> smile_quotes(const Carry& carry,
                                     std::span<const OptionChain::Volatility> volatilities);

/// Returns the largest usual tick that all the prices are multiples of, or zero.
double tick_of(std::span<const OptionChain::Price> prices, double spot);

/// Returns the volatility of the sound quote of one expiry that is nearest the forward.
double volatility_at_the_money(std::span<const SmileQuote> smile);

/// Returns how many of its own deviations the strike is from the forward.
double deviations_out(const SmileQuote& quote);

}  // namespace gridstride::finance::assets
