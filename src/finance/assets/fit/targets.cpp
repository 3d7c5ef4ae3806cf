#include "finance/assets/fit/targets.hpp"

#include <cmath>

namespace gridstride::finance::assets {

Target target_of(const Carry& carry, const SurfaceFit::Quote& quote) {
  const double growth = std::exp(carry.log_growth(quote.expiry));
  const double forward = carry.forward(quote.expiry);
  return {.expiry = quote.expiry,
          .log_strike = std::log(((quote.strike / growth) - carry.escrow(quote.expiry)) / carry.pure_spot()),
          .scale = growth * carry.pure_spot() / forward,
          .log_moneyness = std::log(quote.strike / forward),
          .volatility = quote.market,
          .weight = quote.weight};
}

std::vector<Target> targets_of(const Carry& carry, std::span<const SurfaceFit::Quote> quotes) {
  std::vector<Target> targets;
  targets.reserve(quotes.size());
  for (const SurfaceFit::Quote& quote : quotes) targets.push_back(target_of(carry, quote));
  return targets;
}

double quoted_volatility(std::span<const Target> smile, double log_strike) {
  const auto above = std::ranges::lower_bound(smile, log_strike, {}, &Target::log_strike);
  if (above == smile.begin()) return above->volatility;
  const Target& below = above[-1];
  if (above == smile.end()) return below.volatility;
  return std::lerp(below.volatility, above->volatility,
                   (log_strike - below.log_strike) / (above->log_strike - below.log_strike));
}

double rounded_deviation(std::span<const Target> smile) {
  const double deviation = quoted_volatility(smile, 0) * std::sqrt(smile[0].expiry) / smile[0].scale;
  return std::exp2(std::round(8 * std::log2(deviation)) / 8);
}

}  // namespace gridstride::finance::assets
