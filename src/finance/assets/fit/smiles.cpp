#include "finance/assets/fit/smiles.hpp"

#include <cmath>

#include "core/require.hpp"
#include "finance/assets/fit/black.hpp"
#include "finance/assets/fit/targets.hpp"

namespace gridstride::finance::assets {
namespace {

constexpr std::string_view too_far = "too far from the money";

SmileQuote placed_quote(const Carry& carry, double expiry, double strike) {
  SmileQuote quote{expiry, strike, std::log(strike / carry.forward(expiry))};
  // The price never falls below the dividends in escrow, so a put near them has no value in any model.
  if (strike < 1.05 * std::exp(carry.log_growth(expiry)) * carry.escrow(expiry)) quote.fault = too_far;
  return quote;
}

/// Sets the quote's volatility or its fault. The time value and the tick are for a forward of 1.
void imply(SmileQuote& quote, double time_value, double tick) {
  constexpr double most_volatility = 4;
  constexpr double most_deviations = 2.6;  // a delta of about 0.5%
  const double root = std::sqrt(quote.expiry);
  const std::optional deviation = black_deviation(quote.log_moneyness, time_value, 0.3 * root);
  if (time_value < std::max(2.5 * tick, 1e-10)) {
    quote.fault = "no time value to speak of";
  } else if (!deviation || *deviation > most_volatility * root) {
    quote.fault = "priced above any likely volatility";
  } else {
    quote.volatility = *deviation / root;
    quote.noise = tick / (black_vega(quote.log_moneyness, *deviation) * root);
    if (deviations_out(quote) > most_deviations) quote.fault = too_far;
  }
}

/// The prices of the farthest strikes of a short expiry are those of jumps, which no diffusion gives.
void mark_distant(std::span<SmileQuote> smile) {
  constexpr double most_deviations = 7;
  const double reach = most_deviations * volatility_at_the_money(smile) * std::sqrt(smile[0].expiry);
  for (SmileQuote& quote : smile) {
    if (quote.fault.empty() && std::abs(quote.log_moneyness) > reach) quote.fault = too_far;
  }
}

}  // namespace

double volatility_at_the_money(std::span<const SmileQuote> smile) {
  const auto distance = [](const SmileQuote& quote) {
    return quote.fault.empty() ? std::abs(quote.log_moneyness) : HUGE_VAL;
  };
  return std::ranges::min(smile, {}, distance).volatility;
}

double deviations_out(const SmileQuote& quote) {
  return std::abs(quote.log_moneyness) / (quote.volatility * std::sqrt(quote.expiry));
}

double tick_of(std::span<const OptionChain::Price> prices, double spot) {
  for (const double tick : {5.0, 1.0, 0.5, 0.25, 0.1, 0.05, 0.025, 0.01, 0.005, 0.001, 0.0005, 0.0001}) {
    const auto is_multiple = [&](const OptionChain::Price& quote) {
      return std::abs(std::remainder(quote.price, tick)) < 1e-4 * tick;
    };
    // A few prices may be round by chance, but no exchange has so coarse a tick.
    if (tick <= spot / 1000 && std::ranges::all_of(prices, is_multiple)) return tick;
  }
  return 0;
}

std::vector<SmileQuote> smile_quotes(const EquityMarket& market, const Carry& carry,
                                     std::span<const StrikePrices> prices, double tick) {
  std::vector<SmileQuote> quotes;
  for (const std::span smile : by_expiry(prices)) {
    const double forward = carry.forward(smile[0].expiry);
    const double discount = std::exp(log_discount(market, smile[0].expiry));
    const auto out_of_the_money = [&](const StrikePrices& at) {
      return at.strike >= forward ? at.call : at.put;
    };
    for (const StrikePrices& at : smile) {
      SmileQuote& quote = quotes.emplace_back(placed_quote(carry, at.expiry, at.strike));
      if (!quote.fault.empty()) continue;
      const auto shows_this_wing = [&](const StrikePrices& other) {
        return (other.strike >= forward) == (at.strike >= forward) && out_of_the_money(other);
      };
      // An option in the money says little of its volatility, so it serves only for want of any other.
      if (const std::optional price = out_of_the_money(at); price == 0.0) {
        quote.fault = "no bid, or a crossed market";
      } else if (price) {
        imply(quote, *price / (discount * forward), tick / (discount * forward));
      } else if (std::ranges::none_of(smile, shows_this_wing)) {
        const double time_value =
            (at.call.value_or(at.put.value_or(0)) / discount) - std::abs(at.strike - forward);
        imply(quote, time_value / forward, tick / (discount * forward));
      } else {
        quote.fault = "quoted only in the money";
      }
    }
    mark_distant(std::span(quotes).last(smile.size()));
  }
  return quotes;
}

std::vector<SmileQuote> smile_quotes(const Carry& carry,
                                     std::span<const OptionChain::Volatility> volatilities) {
  constexpr double most_deviations = 4.5;
  std::vector<OptionChain::Volatility> sorted(volatilities.begin(), volatilities.end());
  std::ranges::sort(sorted, {}, [](const auto& each) { return std::pair(each.expiry, each.strike); });
  std::vector<SmileQuote> quotes;
  for (const auto& [expiry, strike, volatility] : sorted) {
    if (!quotes.empty() && quotes.back().expiry == expiry && quotes.back().strike == strike) {
      require(quotes.back().volatility == volatility,
              "the strike {:g} at {:.4g} years has two volatilities, {} and {}", strike, expiry,
              quotes.back().volatility, volatility);
      continue;
    }
    SmileQuote& quote = quotes.emplace_back(placed_quote(carry, expiry, strike));
    quote.volatility = volatility;
    if (deviations_out(quote) > most_deviations) quote.fault = too_far;
  }
  return quotes;
}

}  // namespace gridstride::finance::assets
