/// Forwards from the prices of a chain, and the quotes that are left out.
#include <random>

#include "finance/assets/market.hpp"
#include "support/chains.hpp"
#include "support/reference_equity.hpp"

namespace gridstride {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using testing::fit_of;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::market_at_100;
using ::testing::Not;
using testing::Refuses;

constexpr double chain_rate = 0.05;

double chain_forward(double expiry) {
  return 100 * std::exp((0.02 + (0.01 * expiry)) * expiry);
}

/// Calls and puts at every whole strike from 80 to 125.
OptionChain priced_chain(double tick = 0, const testing::Surface& surface = testing::index_surface) {
  OptionChain chain;
  for (const double expiry : {0.5, 0.75, 1.0, 1.25}) {
    const double forward = chain_forward(expiry);
    for (int strike = 80; strike <= 125; ++strike) {
      const double call =
          testing::black_call(forward, strike, surface(expiry, 100 * strike / forward) * std::sqrt(expiry));
      for (const OptionSide side : {OptionSide::call, OptionSide::put}) {
        const double price =
            std::exp(-chain_rate * expiry) * (call - (side == OptionSide::put ? forward - strike : 0));
        chain.prices.push_back(
            {expiry, 1.0 * strike, side, tick > 0 ? tick * std::round(price / tick) : price});
      }
    }
  }
  return chain;
}

double& price_in(OptionChain& chain, double expiry, double strike, OptionSide side) {
  return std::ranges::find_if(chain.prices,
                              [&](const OptionChain::Price& quote) {
                                return quote.expiry == expiry && quote.strike == strike && quote.side == side;
                              })
      ->price;
}

AssetCalibration fitted_to_prices(const OptionChain& chain,
                                  const EquityMarket& market = market_at_100(chain_rate)) {
  return calibrate(market, 0, chain, EquityModelKind::local_volatility);
}

TEST(ChainPrices, GiveTheForwardsAndKeepTheAssetsOwnDividends) {
  EquityMarket market = market_at_100(chain_rate, 0.01);
  market.assets[0].dividends = {{0.1, 1}, {0.6, 1.5}, {3, 2}};
  const auto result = fitted_to_prices(priced_chain(), market);
  for (const double expiry : {0.5, 0.75, 1.0, 1.25})
    EXPECT_NEAR(finance::assets::Carry(market, result.asset).forward(expiry), chain_forward(expiry), 1e-9);
  EXPECT_EQ(result.asset.dividend, 0.01);
  EXPECT_EQ(result.asset.dividends.size(), 3);
  for (const SurfaceFit::Quote& quote : fit_of(result).quotes)
    EXPECT_NEAR(quote.market,
                testing::index_surface(quote.expiry, 100 * quote.strike / chain_forward(quote.expiry)), 1e-9);
  EXPECT_LT(rms_miss(fit_of(result)), 3e-4);
  EXPECT_THAT(result.warnings, IsEmpty());
}

TEST(ChainPrices, AreNotLeftOutForTheirRounding) {
  for (const double tick : {0.01, 0.05}) {
    const auto result = fitted_to_prices(priced_chain(tick));
    EXPECT_THAT(fit_of(result).left_out, IsEmpty());
    EXPECT_THAT(result.warnings, IsEmpty());
  }
}

TEST(ChainPrices, ThatAreNoisyStillGiveASmoothSurface) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the same quotes every time
  std::uniform_real_distribution noise(-0.005, 0.005);
  const auto result =
      fitted_to_prices(priced_chain(0.01, [&](double, double) { return 0.2 + noise(random); }));
  EXPECT_LT(fit_of(result).left_out.size(), 5);
  for (const auto& slice : std::get<LocalVolatility>(result.asset.dynamics).slices)
    EXPECT_THAT(std::span(slice.volatilities).subspan(15, 11),
                ::testing::Each(::testing::DoubleNear(0.2, 0.02)));
}

TEST(ChainPrices, ThatAreBadAreLeftOutWithTheirReasons) {
  OptionChain chain = priced_chain(0.01);
  price_in(chain, 0.5, 90, OptionSide::put) += 0.3;
  price_in(chain, 0.5, 104, OptionSide::call) -= 0.4;
  price_in(chain, 0.75, 85, OptionSide::put) = 0;
  price_in(chain, 0.75, 125, OptionSide::call) = 0.01;
  price_in(chain, 1, 110, OptionSide::call) = 500;
  price_in(chain, 1, 98, OptionSide::call) += 3;
  const auto result = fitted_to_prices(chain);
  EXPECT_THAT(
      fit_of(result).left_out,
      ElementsAre(FieldsAre(0.5, 90, HasSubstr("not convex")), FieldsAre(0.5, 104, HasSubstr("not convex")),
                  FieldsAre(0.75, 85, HasSubstr("no bid")), FieldsAre(0.75, 125, HasSubstr("no time value")),
                  FieldsAre(1, 110, HasSubstr("above any"))));
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("5 of 184 strikes were left out")));
  EXPECT_NEAR(finance::assets::Carry(market_at_100(chain_rate), result.asset).forward(1), chain_forward(1),
              0.005);
  EXPECT_LT(rms_miss(fit_of(result)), 4e-4);
}

TEST(ChainPrices, ThatAreStaleThoughConvexAreLeftOut) {
  OptionChain chain = priced_chain();
  std::erase_if(chain.prices, [](const auto& quote) { return std::fmod(quote.strike, 4) != 0; });
  price_in(chain, 1, 108, OptionSide::call) += 0.13;
  EXPECT_THAT(fit_of(fitted_to_prices(chain)).left_out, ElementsAre(FieldsAre(1, 108, HasSubstr("stale"))));
}

TEST(ChainPrices, OfAnExpiryThatBreaksTheCalendarAreLeftOut) {
  const auto dear = [](double expiry, double /*strike*/) { return expiry == 0.75 ? 0.3 : 0.2; };
  const SurfaceFit fit = fit_of(fitted_to_prices(priced_chain(0, dear)));
  EXPECT_GE(fit.left_out.size(), 40);
  EXPECT_THAT(fit.left_out, ::testing::Each(FieldsAre(0.75, ::testing::_, HasSubstr("total variance"))));
  EXPECT_LT(rms_miss(fit), 1e-3);
}

TEST(ChainPrices, WarnOfARateThatTheyDisagreeWith) {
  const auto result = fitted_to_prices(priced_chain(0.01), market_at_100(0.07));
  EXPECT_THAT(result.warnings, Contains(HasSubstr("implies a rate of 5.0")));
  EXPECT_THAT(result.warnings, Not(Contains(HasSubstr("American"))));
  EXPECT_NEAR(finance::assets::Carry(market_at_100(0.07), result.asset).forward(1), chain_forward(1), 0.005);
}

TEST(ChainPrices, OfCallsAloneUseTheAssetsForwards) {
  OptionChain chain = priced_chain();
  std::erase_if(chain.prices,
                [](const auto& quote) { return quote.side == OptionSide::put || quote.expiry != 1; });
  const auto result = fitted_to_prices(chain, market_at_100(chain_rate, 0.02));
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("no strike has both")));
  EXPECT_NEAR(fit_of(result).quotes.at(0).market, testing::index_surface(1, 8000 / chain_forward(1)), 1e-9);
}

TEST(ChainPrices, AreRefusedIfTheSidesOrTheSpotAreWrong) {
  EquityMarket market = market_at_100(chain_rate);
  market.assets[0].spot = 1000;
  EXPECT_THAT([&] { fitted_to_prices(priced_chain(), market); }, Refuses("too far from the spot"));
  OptionChain chain = priced_chain();
  for (auto& quote : chain.prices)
    quote.side = quote.side == OptionSide::call ? OptionSide::put : OptionSide::call;
  EXPECT_THAT([&] { fitted_to_prices(chain); }, Refuses("changed places"));
}

TEST(ChainPrices, ThatAreAmericanLoseTheirPremiums) {
  const BlackScholes model{.spot = 100, .rate = chain_rate, .dividend = 0.01, .volatility = 0.25};
  OptionChain chain;
  for (const double strike : {80, 90, 100, 110, 120, 130}) {
    for (const OptionSide side : {OptionSide::call, OptionSide::put}) {
      const Option option{.type = OptionType::american, .side = side, .expiry = 1, .strike = strike};
      chain.prices.push_back({1, strike, side, testing::tree_price(model, option, 200)});
    }
  }
  const auto result = fitted_to_prices(chain);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("American")));
  EXPECT_NEAR(result.asset.dividend_curve.at(0).yield, 0.01, 2e-4);
  for (const SurfaceFit::Quote& quote : fit_of(result).quotes) EXPECT_NEAR(quote.market, 0.25, 5e-4);
}

}  // namespace
}  // namespace gridstride
