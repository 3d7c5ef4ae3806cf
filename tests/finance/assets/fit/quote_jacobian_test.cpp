/// The derivatives of a fit, against fitting again.
#include "finance/assets/fit/quote_jacobian.hpp"

#include <numeric>

#include "support/chains.hpp"

namespace gridstride {
namespace {

using finance::assets::quote_jacobian;

std::vector<double> parameters_of(const Asset& asset) {
  if (const auto* model = std::get_if<ConstantVolatility>(&asset.dynamics)) return {model->volatility};
  if (const auto* model = std::get_if<HestonVariance>(&asset.dynamics))
    return {model->v0, model->kappa, model->theta, model->xi, model->rho};
  std::vector<double> nodes;
  for (const auto& slice : std::get<LocalVolatility>(asset.dynamics).slices)
    nodes.insert(nodes.end(), slice.volatilities.begin(), slice.volatilities.end());
  return nodes;
}

double dot_of(const std::vector<double>& left, const std::vector<double>& right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

/// The price that it differentiates is a fixed sum of the parameters.
void expect_jacobian_of_refits(EquityModelKind kind, int strikes, double tolerance) {
  EquityMarket market = testing::market_at_100(0.03, 0.01);
  market.assets[0].dividends = {{0.7, 3}};
  const OptionChain chain = testing::table_of(testing::index_surface, {0.25, 0.5, 1.5}, strikes);
  const Asset asset = calibrate(market, 0, chain, kind).asset;
  std::vector<double> by_parameter = parameters_of(asset);
  for (std::size_t k = 0; k < by_parameter.size(); ++k) {
    const double from_money = static_cast<double>(k % 32) - 19;
    const double bell = std::exp(-from_money * from_money / 20) * static_cast<double>(k + 10);
    by_parameter[k] = by_parameter.size() > 5 ? bell : 1 / by_parameter[k];
  }
  const auto jacobian = quote_jacobian(market, asset, 2);
  std::vector<double> by_quote(chain.volatilities.size());
  jacobian.add(by_parameter, by_quote);

  constexpr double bump = 5e-4;
  const auto by_refit = [&](const auto& change) {
    double slope = 0;
    for (const double sign : {-1, 1}) {
      EquityMarket moved = market;
      OptionChain requoted = chain;
      change(moved.assets[0], requoted, sign * bump);
      slope +=
          sign * dot_of(by_parameter, parameters_of(calibrate(moved, 0, requoted, kind).asset)) / (2 * bump);
    }
    return slope;
  };
  const double largest = std::max(std::ranges::max(by_quote), -std::ranges::min(by_quote));
  for (const std::size_t k : {std::size_t{1}, by_quote.size() / 2, by_quote.size() - 2}) {
    const auto requote = [&](Asset&, OptionChain& quotes, double move) {
      quotes.volatilities[k].volatility += move;
    };
    EXPECT_NEAR(by_quote[k], by_refit(requote), tolerance * largest) << k;
  }
  const double by_spot =
      by_refit([](Asset& moved, OptionChain&, double move) { moved.spot *= std::exp(move); });
  EXPECT_NEAR(dot_of(by_quote, jacobian.by_log_spot), by_spot, tolerance * std::abs(by_spot));
}

TEST(AssetQuoteJacobian, OfOneVolatilityAgreesWithFittingAgain) {
  expect_jacobian_of_refits(EquityModelKind::black_scholes, 5, 0.02);
}

TEST(AssetQuoteJacobian, OfHestonAgreesWithFittingAgain) {
  expect_jacobian_of_refits(EquityModelKind::heston, 4, 0.003);
}

TEST(AssetQuoteJacobian, OfALocalVolatilityAgreesWithFittingAgain) {
  expect_jacobian_of_refits(EquityModelKind::local_volatility, 7, 0.02);
  expect_jacobian_of_refits(EquityModelKind::local_volatility, 40, 0.02);
}

TEST(AssetQuoteJacobian, PutsTheVegaOfAQuotedOptionOnItsOwnQuote) {
  const EquityMarket market = testing::market_at_100();
  const OptionChain chain = testing::table_of(testing::index_surface, {0.25, 0.5, 1}, 7);
  const Asset asset = calibrate(market, 0, chain, EquityModelKind::local_volatility).asset;
  constexpr std::size_t own = 9;
  const auto [expiry, strike, volatility] = chain.volatilities[own];
  LocalVolatility model = std::get<LocalVolatility>(asset.dynamics);
  const double price = testing::lattice_call(model, expiry, strike / 100, 0.15, 10);
  std::vector<double> by_node;
  for (auto& slice : model.slices) {
    for (double& node : slice.volatilities) {
      const double kept = std::exchange(node, node + 1e-6);
      by_node.push_back((testing::lattice_call(model, expiry, strike / 100, 0.15, 10) - price) / 1e-6);
      node = kept;
    }
  }
  std::vector<double> by_quote(chain.volatilities.size());
  quote_jacobian(market, asset, 1).add(by_node, by_quote);
  const double deviation = volatility * std::sqrt(expiry);
  const double vega = (testing::black_call(1, strike / 100, deviation + 1e-6) -
                       testing::black_call(1, strike / 100, deviation)) *
                      std::sqrt(expiry) / 1e-6;
  EXPECT_NEAR(std::accumulate(by_quote.begin(), by_quote.end(), 0.0), vega, 0.005 * vega);
  for (std::size_t k = 0; k < by_quote.size(); ++k) {
    const bool is_near = k + 1 >= own && k <= own + 1;
    EXPECT_NEAR(by_quote[k], k == own ? vega : 0, (is_near ? 0.2 : 0.08) * vega) << k;
  }
}

}  // namespace
}  // namespace gridstride
