#include "finance/assets/fit_check.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "finance/assets/fit/black.hpp"
#include "finance/assets/market.hpp"

namespace gridstride::finance::assets {

FitCheck::FitCheck(const EquityMarket& whole, const Asset& asset, const SurfaceFit& fit)
    : market{.assets = {asset}, .rate = whole.rate, .curve = whole.curve, .date = whole.date},
      quote_count_(fit.quotes.size()) {
  constexpr std::size_t most_options = 1000;
  std::vector<std::size_t> liquid(quote_count_);
  std::iota(liquid.begin(), liquid.end(), 0);
  const auto is_far = [&](std::size_t k) { return !is_liquid(fit.quotes[k]); };
  if (!std::ranges::all_of(liquid, is_far)) std::erase_if(liquid, is_far);
  const Carry carry(market, market.assets[0]);
  const std::size_t count = std::min(liquid.size(), most_options);
  for (std::size_t k = 0; k < count; ++k) {
    const SurfaceFit::Quote& quote = fit.quotes[positions_.emplace_back(liquid[k * liquid.size() / count])];
    options.push_back(
        {.id = quote_label(market, asset, quote.expiry, quote.strike),
         .side = quote.strike < carry.forward(quote.expiry) ? OptionSide::put : OptionSide::call,
         .expiry = quote.expiry,
         .strike = quote.strike});
  }
}

std::vector<std::optional<Estimate>> FitCheck::volatilities(Context& context,
                                                            const Simulation& simulation) const {
  const MarketResult result = price(context, market, options, simulation);
  const Carry carry(market, market.assets[0]);
  std::vector<std::optional<Estimate>> found(quote_count_);
  for (std::size_t k = 0; k < options.size(); ++k) {
    const double expiry = options[k].expiry;
    const double forward = carry.forward(expiry);
    const double unit = forward * std::exp(log_discount(market, expiry));
    const double log_strike = std::log(options[k].strike.value_or(forward) / forward);
    const auto [value, error] = result.trades[k].price;
    // With very few paths, an option may have no time value at all.
    const std::optional<double> deviation = black_deviation(log_strike, value / unit);
    Estimate& volatility = found[positions_[k]].emplace(Estimate{deviation.value_or(0) / std::sqrt(expiry)});
    const double vega = deviation ? unit * black_vega(log_strike, *deviation) * std::sqrt(expiry) : 0;
    if (error && vega > 0) volatility.error = *error / vega;
  }
  return found;
}

}  // namespace gridstride::finance::assets
