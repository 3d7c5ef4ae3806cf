#include "finance/assets/fit/parity.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "core/require.hpp"
#include "finance/assets/fit/targets.hpp"

namespace gridstride::finance::assets {
namespace {

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

struct CallLessPut {
  double strike;
  double difference;
};

/// Returns the strikes with both prices that lie nearest the money, the nearest first.
std::vector<CallLessPut> near_the_money(std::span<const StrikePrices> smile, double discount) {
  constexpr std::size_t fewest = 7;
  constexpr std::size_t most = 100;
  std::vector<CallLessPut> pairs;
  std::vector<double> forwards;
  double straddle = HUGE_VAL;
  for (const auto& [expiry, strike, call, put] : smile) {
    if (!call || !put || *call <= 0 || *put <= 0) continue;
    pairs.push_back({strike, *call - *put});
    forwards.push_back(strike + ((*call - *put) / discount));
    straddle = std::min(straddle, *call + *put);
  }
  if (pairs.empty()) return pairs;
  const double forward = median_of(forwards);
  const auto distance = [&](const CallLessPut& pair) { return std::abs(pair.strike - forward); };
  std::ranges::stable_sort(pairs, {}, distance);
  // The cheapest straddle is worth 0.8 deviations of the price. Quotes further in the money are often stale.
  while (pairs.size() > most || (pairs.size() > fewest && distance(pairs.back()) > 2 * straddle))
    pairs.pop_back();
  return pairs;
}

/// Returns the slope of a line through the pairs by Siegel's (1982) repeated median, which holds while fewer
/// than half of them are stale.
double repeated_median_slope(std::span<const CallLessPut> pairs) {
  std::vector<double> medians;
  for (const CallLessPut& from : pairs) {
    std::vector<double> slopes;
    for (const CallLessPut& to : pairs) {
      if (&to != &from) slopes.push_back((to.difference - from.difference) / (to.strike - from.strike));
    }
    medians.push_back(median_of(slopes));
  }
  return median_of(medians);
}

Parity parity_of(double expiry, std::span<const CallLessPut> pairs, double market_discount) {
  constexpr std::size_t fewest_for_slope = 4;
  constexpr std::size_t most_for_forward = 15;
  const double slope = pairs.size() >= fewest_for_slope ? -repeated_median_slope(pairs) : 0;
  require(
      slope > -market_discount / 2,
      "at {:.4g} years the calls rise with the strike and the puts fall; they seem to have changed places",
      expiry);
  const bool has_slope = slope > market_discount / 4;
  Parity parity{.expiry = expiry, .discount = has_slope ? slope : market_discount};
  std::vector<double> forwards;
  for (const auto& [strike, difference] : pairs.first(std::min(pairs.size(), most_for_forward)))
    forwards.push_back(strike + (difference / parity.discount));
  parity.forward = median_of(forwards);

  std::vector<double> distances;
  double spread = 0;
  for (const auto& [strike, difference] : pairs) {
    const double intrinsic = parity.forward - strike;
    distances.push_back(std::abs(difference - (parity.discount * intrinsic)));
    spread += intrinsic * intrinsic;
    parity.misfit += std::abs(difference - (market_discount * intrinsic)) / static_cast<double>(pairs.size());
  }
  parity.discount_error = has_slope ? 2 * median_of(distances) / std::sqrt(spread) : 0;
  return parity;
}

}  // namespace

std::vector<StrikePrices> pair_up(std::span<const OptionChain::Price> prices) {
  std::map<std::pair<double, double>, StrikePrices> places;
  for (const auto& [expiry, strike, side, price] : prices) {
    StrikePrices& both = places.try_emplace({expiry, strike}, StrikePrices{expiry, strike}).first->second;
    std::optional<double>& known = side == OptionSide::call ? both.call : both.put;
    require(known.value_or(price) == price, "the {} of strike {:g} at {:.4g} years has two prices, {} and {}",
            side == OptionSide::call ? "call" : "put", strike, expiry, known.value_or(0), price);
    known = price;
  }
  std::vector<StrikePrices> paired;
  paired.reserve(places.size());
  for (const auto& [place, both] : places) paired.push_back(both);
  return paired;
}

std::vector<Parity> find_parities(const EquityMarket& market, std::span<const StrikePrices> prices) {
  std::vector<Parity> parities;
  for (const std::span smile : by_expiry(prices)) {
    const double discount = std::exp(log_discount(market, smile[0].expiry));
    const std::vector pairs = near_the_money(smile, discount);
    if (!pairs.empty()) parities.push_back(parity_of(smile[0].expiry, pairs, discount));
  }
  return parities;
}

Asset with_forwards(const EquityMarket& market, Asset asset, std::span<const Parity> parities) {
  if (parities.empty()) return asset;
  asset.dividend_curve.clear();
  for (const Parity& parity : parities) {
    const double time = parity.expiry;
    require(std::abs(std::log(parity.forward / asset.spot)) < 0.1 + (0.5 * time),
            "put-call parity gives a forward of {:g} at {}, which is too far from the spot of {:g}",
            parity.forward, expiry_label(market, time), asset.spot);
    asset.dividend_curve.push_back({time, 0});
    // Without cash dividends the first step is exact. With them the yield also changes what they are worth.
    double miss = 1;
    for (int iteration = 0; iteration < 200 && std::abs(miss) > 1e-15; ++iteration) {
      miss = std::log(Carry(market, asset, true).forward(time) / parity.forward);
      asset.dividend_curve.back().yield += miss / time;
    }
    require(std::abs(miss) < 1e-12, "no yield gives the forward of {:g} at {} with these cash dividends",
            parity.forward, expiry_label(market, time));
  }
  return asset;
}

void warn_of_discounts(const EquityMarket& market, std::span<const Parity> parities,
                       std::vector<std::string>& warnings) {
  // A price that is 0.5% off is 0.1 points off in a volatility of 20%.
  constexpr double material = 0.005;
  const auto gap = [&](const Parity& parity) {
    return std::abs(std::log(parity.discount) - log_discount(market, parity.expiry)) -
           (3 * parity.discount_error / parity.discount);
  };
  const auto worst = std::ranges::max_element(parities, {}, gap);
  if (worst == parities.end() || gap(*worst) < material) return;
  const double ours = log_discount(market, worst->expiry);
  warnings.push_back(fmt::format(
      "put-call parity implies a rate of {:.2f}% to {}, where the market has {:.2f}%; the fit gives back the "
      "prices out of the money, but its volatilities there are {:.1f}% of themselves from the chain's own; "
      "give a curve that agrees",
      -100 * std::log(worst->discount) / worst->expiry, expiry_label(market, worst->expiry),
      -100 * ours / worst->expiry, 100 * std::abs(std::log(worst->discount) - ours)));
}

}  // namespace gridstride::finance::assets
