#include "finance/assets/fit/weights.hpp"

#include <cmath>
#include <numeric>

#include "finance/assets/fit/targets.hpp"

namespace gridstride::finance::assets {
namespace {

/// Weighs each quote by the stretch of the smile that it stands for, so that the fit does not depend on how
/// densely strikes are listed. Beyond 10 delta the weight falls as this power of the vega, and it falls where
/// the noise is more than is usual.
std::vector<double> smile_weights(std::span<const SmileQuote> smile, double vega_power) {
  constexpr double ten_delta = 1.28;
  constexpr double usual_noise = 0.01;
  const double deviation = volatility_at_the_money(smile) * std::sqrt(smile[0].expiry);
  const auto half_gap = [&](std::size_t above) {
    if (above == 0 || above == smile.size()) return 0.25;
    return std::min((smile[above].log_moneyness - smile[above - 1].log_moneyness) / deviation, 1.0) / 2;
  };
  std::vector<double> weights;
  for (std::size_t k = 0; k < smile.size(); ++k) {
    const SmileQuote& quote = smile[k];
    const double wing =
        std::min(std::exp((std::pow(ten_delta, 2) - std::pow(deviations_out(quote), 2)) / 2), 1.0);
    const double noise = 1 + std::pow(quote.noise / (usual_noise * quote.volatility), 2);
    weights.push_back((half_gap(k) + half_gap(k + 1)) * std::pow(wing, vega_power) / noise);
  }
  return weights;
}

/// Gives the weight of each run of neighbours to the middle one, so that about a dozen quotes have any.
void thin_strikes(std::span<double> weights) {
  constexpr double runs = 12;
  const double share = std::accumulate(weights.begin(), weights.end(), 0.0) / runs;
  for (std::size_t first = 0, end = 0; first < weights.size(); first = end) {
    double sum = 0;
    double moment = 0;
    for (; end < weights.size() && sum < share; ++end) {
      sum += weights[end];
      moment += weights[end] * static_cast<double>(end);
      weights[end] = 0;
    }
    weights[static_cast<std::size_t>(std::lround(moment / sum))] = sum;
  }
}

/// Weighs each expiry by the stretch that it stands for in the root of time. With `thin`, one that is close
/// to a later one gives that its weight.
std::vector<double> expiry_weights(std::span<const std::span<const SmileQuote>> smiles, bool thin) {
  constexpr double least_ratio = 1.3;
  constexpr double a_week = 7.0 / 365;
  std::vector<double> weights(smiles.size());
  std::size_t kept = smiles.size() - 1;
  for (std::size_t k = smiles.size(); k-- > 0;) {
    const double expiry = smiles[k][0].expiry;
    if (!thin || (least_ratio * expiry) + a_week < smiles[kept][0].expiry) kept = k;
    weights[kept] += std::sqrt(expiry) - (k > 0 ? std::sqrt(smiles[k - 1][0].expiry) : 0);
  }
  return weights;
}

std::vector<double> local_weights(std::span<const SmileQuote> quotes) {
  std::vector<double> weights;
  for (const std::span smile : by_expiry(quotes)) {
    // The penalty is on relative changes of the volatility, and is tuned at 20%. The first month counts less.
    const double scale =
        std::pow(0.2 / volatility_at_the_money(smile), 2) * std::min(std::sqrt(12 * smile[0].expiry), 1.0);
    for (const double weight : smile_weights(smile, 1)) weights.push_back(scale * weight);
  }
  return weights;
}

/// Returns weights for a model of a few parameters, which has to compromise, and so favours the centre.
std::vector<double> chain_weights(std::span<const SmileQuote> quotes, bool thin) {
  const std::vector smiles = by_expiry(quotes);
  const std::vector of_expiries = expiry_weights(smiles, thin);
  std::vector<double> weights;
  for (std::size_t k = 0; k < smiles.size(); ++k) {
    std::vector of_strikes = smile_weights(smiles[k], 3);
    if (thin) thin_strikes(of_strikes);
    for (const double weight : of_strikes) weights.push_back(of_expiries[k] * weight);
  }
  return weights;
}

}  // namespace

std::vector<double> fit_weights(std::span<const SmileQuote> quotes, EquityModelKind kind, bool from_prices) {
  if (kind == EquityModelKind::local_volatility) return local_weights(quotes);
  // Each of Heston's prices is an integral, so a long chain is thinned.
  const bool is_long = quotes.size() > 400;
  // Someone chose the points of a short table, so they count alike.
  std::vector weights = from_prices || is_long
                            ? chain_weights(quotes, is_long && kind == EquityModelKind::heston)
                            : std::vector(quotes.size(), 1.0);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

}  // namespace gridstride::finance::assets
