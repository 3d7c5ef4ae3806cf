/// The models that are fitted to tables of volatilities.
#include <complex>
#include <random>

#include "finance/assets/market.hpp"
#include "support/chains.hpp"

namespace gridstride {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using testing::fit_of;
using testing::index_surface;
using ::testing::IsEmpty;
using testing::market_at_100;
using testing::Refuses;
using testing::table_of;

AssetCalibration local_fit(const OptionChain& chain, const EquityMarket& market = market_at_100()) {
  return calibrate(market, 0, chain, EquityModelKind::local_volatility);
}

const std::vector<LocalVolatility::Slice>& slices_of(const AssetCalibration& calibration) {
  return std::get<LocalVolatility>(calibration.asset.dynamics).slices;
}

/// Prices a call on a forward of 100 by Lewis's (2001) integral, with the trapezoidal rule.
double lewis_call(const HestonVariance& model, double expiry, double strike) {
  using Complex = std::complex<double>;
  constexpr double du = 0.125;
  const auto [v0, kappa, theta, xi, rho] = model;
  double sum = 0;
  for (int k = 0;; ++k) {
    const double u = k * du;
    const Complex beta = kappa - (rho * xi * Complex(0.5, u));
    const Complex d = std::sqrt((beta * beta) + (xi * xi * ((u * u) + 0.25)));
    const Complex g = (beta - d) / (beta + d);
    const Complex decay = std::exp(-d * expiry);
    const Complex mean =
        kappa * theta * (((beta - d) * expiry) - (2.0 * std::log((1.0 - g * decay) / (1.0 - g))));
    const Complex start = v0 * (beta - d) * (1.0 - decay) / (1.0 - g * decay);
    const Complex term =
        std::exp(((mean + start) / (xi * xi)) + Complex(0, u * std::log(100 / strike))) / ((u * u) + 0.25);
    sum += (k == 0 ? 0.5 : 1) * term.real() * du;
    if (std::abs(term) < 1e-10) return 100 - (std::sqrt(100 * strike) * sum / std::numbers::pi);
  }
}

TEST(LocalFit, GivesAFlatSurfaceForAFlatTable) {
  for (const double level : {0.03, 0.25, 1.2}) {
    const auto result =
        local_fit(table_of([&](double, double) { return level; }, {2.0 / 365, 0.25, 0.26, 5}, 7));
    for (const auto& slice : slices_of(result))
      EXPECT_THAT(slice.volatilities, Each(DoubleNear(level, 2e-3 * level)));
    EXPECT_LT(rms_miss(fit_of(result)), 1e-4 * level);
    EXPECT_THAT(result.warnings, IsEmpty());
  }
}

TEST(LocalFit, FindsTheVolatilityOfADisplacedDiffusion) {
  const auto surface = [](double expiry, double strike) {
    return testing::black_volatility(100, strike, expiry,
                                     testing::black_call(200, strike + 100, 0.1 * std::sqrt(expiry)));
  };
  const auto result = local_fit(table_of(surface, {0.25, 0.5, 1}, 15));
  for (const auto& slice : slices_of(result)) {
    for (int node = 16; node <= 24; ++node) {
      const double price = std::exp(slice.first + (node * slice.spacing));
      EXPECT_NEAR(slice.volatilities[node], 0.1 * (price + 1) / price, 6e-4) << slice.end << " " << node;
    }
  }
}

TEST(LocalFit, GivesBackItsQuotesOnALattice) {
  const auto result = local_fit(table_of(index_surface, {0.1, 0.5, 2}, 5));
  const SurfaceFit fit = fit_of(result);
  ASSERT_EQ(fit.quotes.size(), 15);
  for (const SurfaceFit::Quote& quote : fit.quotes) {
    const double call = testing::lattice_call(std::get<LocalVolatility>(result.asset.dynamics), quote.expiry,
                                              quote.strike / 100, 0.25 * std::sqrt(quote.expiry), 25);
    EXPECT_NEAR(testing::black_volatility(100, quote.strike, quote.expiry, 100 * call), quote.model, 1.5e-4);
    EXPECT_NEAR(quote.model, quote.market, 5e-4);
  }
}

TEST(LocalFit, NeedsOnlyOneExpiryOrOneStrike) {
  for (const OptionChain& chain : {table_of(index_surface, {1}, 3), table_of(index_surface, {1}, 1),
                                   table_of(index_surface, {0.5, 1, 2}, 1)}) {
    const auto result = local_fit(chain);
    EXPECT_LT(rms_miss(fit_of(result)), 2e-4);
    for (const auto& slice : slices_of(result)) EXPECT_THAT(slice.volatilities, Each(DoubleNear(0.4, 0.32)));
  }
}

TEST(LocalFit, HasAtMostThirtySlicesAndKeepsAnEventApart) {
  std::vector<double> expiries;
  for (int week = 1; week <= 40; ++week) expiries.push_back(week / 52.0);
  const auto with_earnings = [](double expiry, double) {
    return std::sqrt(0.04 + (expiry > 0.49 ? 0.003 / expiry : 0));
  };
  const auto result = local_fit(table_of(with_earnings, expiries, 1));
  EXPECT_EQ(slices_of(result).size(), 30);
  EXPECT_LT(rms_miss(fit_of(result)), 3e-4);
}

TEST(LocalFit, IsOfThePriceWithoutItsCashDividends) {
  EquityMarket market = market_at_100(0.04);
  market.assets[0].dividends = {{0.3, 4}, {1.3, 5}};
  const auto surface = [](double expiry, double strike) {
    const double late = 5 * std::exp(-0.04 * 1.3);
    const double pure = (100 - (4 * std::exp(-0.04 * 0.3)) - late) * std::exp(0.04 * expiry);
    const double escrow = expiry < 1.3 ? late * std::exp(0.04 * expiry) : 0;
    return testing::black_volatility(pure + escrow, strike, expiry,
                                     testing::black_call(pure, strike - escrow, 0.3 * std::sqrt(expiry)));
  };
  const OptionChain chain = table_of(surface, {0.5, 1, 2}, 7);
  const auto result = local_fit(chain, market);
  for (const auto& slice : slices_of(result)) EXPECT_THAT(slice.volatilities, Each(DoubleNear(0.3, 1e-3)));
  const auto constant = calibrate(market, 0, chain, EquityModelKind::black_scholes);
  EXPECT_NEAR(std::get<ConstantVolatility>(constant.asset.dynamics).volatility, 0.3, 1e-8);
}

TEST(LocalFit, IsAValidModelForAnyNoisyTable) {
  testing::check_property(
      [](std::uint32_t seed) {
        std::mt19937 random(seed);
        std::uniform_real_distribution<double> draw;
        const double scale = 0.2 * std::pow(25, draw(random));
        const double first = 0.003 * std::pow(300, draw(random));
        const double noise = 0.2 * std::pow(draw(random), 3);
        const auto surface = [&](double expiry, double strike) {
          return scale * index_surface(expiry, 100 * std::pow(strike / 100, 1 / scale)) *
                 (1 + (noise * (draw(random) - 0.5)));
        };
        const auto result =
            local_fit(table_of(surface, {first, 1.1 * first, 6 * first}, 1 + static_cast<int>(seed % 12)));
        finance::assets::check({.assets = {result.asset}});
        RC_ASSERT(rms_miss(fit_of(result)) < 0.2 * scale * (0.01 + noise));
      },
      12);
}

TEST(HestonFit, RecoversItsParameters) {
  for (const HestonVariance& model :
       {HestonVariance{0.03, 1.5, 0.06, 0.7, -0.65}, HestonVariance{0.2, 12, 0.07, 2.5, -0.5},
        HestonVariance{0.5, 0.4, 0.3, 0.6, 0.4}}) {
    const auto surface = [&](double expiry, double strike) {
      return testing::black_volatility(100, strike, expiry, lewis_call(model, expiry, strike));
    };
    const auto result =
        calibrate(market_at_100(), 0, table_of(surface, {0.25, 0.75, 2}, 4), EquityModelKind::heston);
    const auto found = std::get<HestonVariance>(result.asset.dynamics);
    for (const auto each : {&HestonVariance::v0, &HestonVariance::kappa, &HestonVariance::theta,
                            &HestonVariance::xi, &HestonVariance::rho})
      EXPECT_NEAR(found.*each, model.*each, 2e-3 * std::abs(model.*each));
  }
}

TEST(HestonFit, FitsAFlatTableAndASingleSmile) {
  for (const OptionChain& chain :
       {table_of([](double, double) { return 0.3; }, {0.5, 1}, 3), table_of(index_surface, {1}, 3)})
    EXPECT_LT(rms_miss(fit_of(calibrate(market_at_100(), 0, chain, EquityModelKind::heston))), 1e-4);
}

TEST(HestonFit, ThinsALongTableAndDoesNotDependOnThreads) {
  const OptionChain chain = table_of(index_surface, {0.5, 0.51, 1}, 140);
  const SurfaceFit one = fit_of(calibrate(market_at_100(), 0, chain, EquityModelKind::heston, 1));
  const SurfaceFit three = fit_of(calibrate(market_at_100(), 0, chain, EquityModelKind::heston, 3));
  EXPECT_TRUE(
      std::ranges::equal(one.quotes, three.quotes, {}, &SurfaceFit::Quote::model, &SurfaceFit::Quote::model));
  EXPECT_GT(std::ranges::count(one.quotes, 0.0, &SurfaceFit::Quote::weight), 390);
  EXPECT_LT(rms_miss(one), 2e-3);
}

TEST(ConstantFit, IsTheMeanOfATable) {
  const OptionChain chain{.volatilities = {{1, 90, 0.25}, {1, 100, 0.2}, {2, 100, 0.21}}};
  const auto result = calibrate(market_at_100(), 0, chain, EquityModelKind::black_scholes);
  EXPECT_NEAR(std::get<ConstantVolatility>(result.asset.dynamics).volatility, 0.22, 1e-6);
  EXPECT_THAT(result.warnings, ::testing::ElementsAre(::testing::HasSubstr("misses its quotes by 2.16")));
}

TEST(RmsMiss, CountsTheCentreBeyondAMonthIfThereIsOne) {
  SurfaceFit fit{.quotes = {{0.05, 100, 0.2, 0.23, 0.5}, {1, 50, 0.3, 0.34, 0.95}}};
  EXPECT_NEAR(rms_miss(fit), std::sqrt(0.0025 / 2), 1e-12);
  fit.quotes.push_back({1, 100, 0.2, 0.19, 0.5});
  EXPECT_NEAR(rms_miss(fit), 0.01, 1e-12);
}

TEST(ChainCalibration, RefusesBadQuotes) {
  const auto fitting = [](const OptionChain& chain) { return [chain] { local_fit(chain); }; };
  EXPECT_THAT(fitting({}), Refuses("0 quotes"));
  EXPECT_THAT(fitting({.volatilities = {{1, 100, 20}}}), Refuses("volatility is 20", "decimal"));
  EXPECT_THAT(fitting({.volatilities = {{0, 100, 0.2}}}), Refuses("expires in 0 years"));
  EXPECT_THAT(fitting({.volatilities = {{1, NAN, 0.2}}}), Refuses("strike"));
  EXPECT_THAT(fitting({.volatilities = {{1, 100, 0.2}, {1, 100, 0.3}}}), Refuses("two volatilities"));
  EXPECT_THAT(fitting({.volatilities = {{1, 1.1, 0.2}}}),
              Refuses("no quote can be used", "units of the strikes"));
  EXPECT_THAT(fitting({.prices = {{1, 100, OptionSide::put, -1}}}), Refuses("negative"));
  EXPECT_THAT(fitting({.prices = {{1, 100, OptionSide::put, 8}}, .volatilities = {{1, 100, 0.2}}}),
              Refuses("not both"));
}

}  // namespace
}  // namespace gridstride
