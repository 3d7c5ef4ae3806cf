#include "finance/assets/fit/american_chain.hpp"

#include <array>
#include <cmath>

#include "finance/assets/fit/smiles.hpp"
#include "finance/assets/fit/targets.hpp"

namespace gridstride::finance::assets {
namespace {

/// A binomial tree (Cox, Ross and Rubinstein, 1979) of X to one expiry. Most of its error cancels between an
/// American and a European price.
class PremiumTree {
 public:
  PremiumTree(const EquityMarket& market, const Carry& carry, double expiry) : expiry_(expiry) {
    for (int k = 0; k <= steps; ++k) {
      const double time = expiry * k / steps;
      const double discount = std::exp(log_discount(market, time));
      const double growth = discount * std::exp(carry.log_growth(time));
      levels_[k] = {discount, growth * carry.pure_spot(), growth * carry.escrow(time)};
    }
  }

  /// Returns the American price less the European. The sign is 1 for a call and -1 for a put.
  [[nodiscard]] double premium(double sign, double strike, double volatility) const {
    const double up = std::exp(volatility * std::sqrt(expiry_ / steps));
    const double chance = 1 / (1 + up);
    std::array<double, steps + 2> american{};
    std::array<double, steps + 2> european{};
    for (int k = steps; k >= 0; --k) {
      const auto [discount, pure, escrow] = levels_[k];
      double level = pure * std::pow(up, -k);
      for (int node = 0; node <= k; ++node, level *= up * up) {
        const double exercised = sign * (level + escrow - (discount * strike));
        american[node] =
            std::max(exercised, american[node] + (chance * (american[node + 1] - american[node])));
        european[node] =
            k == steps ? american[node] : european[node] + (chance * (european[node + 1] - european[node]));
      }
    }
    return american[0] - european[0];
  }

 private:
  static constexpr int steps = 100;
  /// The discounted price at a step is `pure` X + `escrow`.
  struct Level {
    double discount;
    double pure;
    double escrow;
  };
  double expiry_;
  std::array<Level, steps + 1> levels_{};
};

/// Returns the share of the options well in the money that cost clearly less than exercise would pay.
double share_below_exercise(std::span<const StrikePrices> prices, double spot, double tick) {
  double count = 0;
  double below = 0;
  for (const auto& [expiry, strike, call, put] : prices) {
    const std::optional price = strike < spot ? call : put;
    if (!price || *price == 0 || std::abs(strike - spot) < 0.05 * spot) continue;
    ++count;
    if (*price < std::abs(strike - spot) - (0.003 * spot) - tick) ++below;
  }
  return below / std::max(count, 1.0);
}

double total_misfit(std::span<const Parity> parities) {
  double total = 0;
  for (const Parity& parity : parities) total += parity.misfit;
  return total;
}

/// Takes the premiums off the `quoted` prices, at the forwards and volatilities of a `guess` at the result.
std::vector<StrikePrices> less_premiums(const EquityMarket& market, const Asset& asset,
                                        std::span<const StrikePrices> quoted,
                                        std::span<const StrikePrices> guess) {
  const Asset carried = with_forwards(market, asset, find_parities(market, guess));
  const Carry carry(market, carried, true);
  const std::vector quotes = smile_quotes(market, carry, guess, 0);
  std::vector<StrikePrices> european(quoted.begin(), quoted.end());
  std::size_t next = 0;
  for (const std::span smile : by_expiry<StrikePrices>(european)) {
    const PremiumTree tree(market, carry, smile[0].expiry);
    const double scale = target_of(carry, {.expiry = smile[0].expiry, .strike = asset.spot}).scale;
    for (auto& [expiry, strike, call, put] : smile) {
      // A strike without a volatility has next to no time value, and its premium needs none.
      const double volatility = std::max(quotes[next++].volatility / scale, 0.01);
      if (call && *call > 0) *call -= tree.premium(1, strike, volatility);
      if (put && *put > 0) *put -= tree.premium(-1, strike, volatility);
    }
  }
  return european;
}

}  // namespace

std::optional<std::vector<StrikePrices>> european_equivalents(const EquityMarket& market, const Asset& asset,
                                                              std::span<const StrikePrices> prices,
                                                              double tick) {
  constexpr int rounds = 6;
  const double misfit = total_misfit(find_parities(market, prices));
  if (misfit < 1e-6 * asset.spot || share_below_exercise(prices, asset.spot, tick) > 0.03)
    return std::nullopt;
  // The premiums depend on the forwards and the volatilities, and those on the premiums.
  std::vector<StrikePrices> european(prices.begin(), prices.end());
  for (int round = 0; round < rounds; ++round) european = less_premiums(market, asset, prices, european);
  if (total_misfit(find_parities(market, european)) > 0.75 * misfit) return std::nullopt;
  return european;
}

}  // namespace gridstride::finance::assets
