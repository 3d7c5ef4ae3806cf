/// Simulated early exercise, against published values and against grids.
#include "support/assets.hpp"
#include "support/backends.hpp"
#include "support/estimates.hpp"

namespace gridstride {
namespace {

using namespace testing;
using MarketExercise = OnBackend;

/// Whether a trade's bounds hold an interval that is known to hold its value, and are within `gap` of each
/// other.
::testing::AssertionResult brackets(const MarketTradePrice& trade, double least, double most, double gap) {
  const Estimate upper = trade.upper.value_or(Estimate{});
  const double noise = 4 * upper.error.value_or(0);
  if (trade.price.value < most + noise && upper.value > least - noise && upper.value >= trade.price.value &&
      upper.value - trade.price.value < gap * least && noise < 0.02 * least)
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << trade.price.value << " to " << upper.value << " ± " << noise / 4;
}

TEST_P(MarketExercise, ACallOnTheBestOfFiveHasBroadieAndCaosBounds) {
  EquityMarket market{.rate = 0.05, .correlation = {0}};
  Option option{
      .type = OptionType::bermudan, .expiry = 3, .strike = 100, .dates = 9, .combine = Combine::best};
  for (const char* name : {"A", "B", "C", "D", "E"}) {
    market.assets.push_back(
        {.name = name, .spot = 100, .dividend = 0.1, .dynamics = ConstantVolatility{0.2}});
    option.underlying.emplace_back(name);
  }
  const MarketResult result =
      price(context(), market, std::span(&option, 1), {.paths = 50'000, .greeks = Greeks::none});
  EXPECT_TRUE(brackets(result.trades[0], 26.115, 26.164, 0.005));
}

TEST_P(MarketExercise, APutOnTwoHalvesOfOneShareIsThatOnItsGrid) {
  Asset share{.name = "A", .spot = 100, .dividends = {{0.4, 3}}, .dynamics = ConstantVolatility{0.25}};
  EquityMarket market{.assets = {share, share}, .rate = 0.06, .correlation = {1}};
  market.assets[1].name = "B";
  Option option{.type = OptionType::bermudan,
                .side = OptionSide::put,
                .expiry = 1,
                .strike = 105,
                .underlying = {"A"},
                .schedule = {0.1, 0.35, 0.6, 0.7, 1}};
  const MarketResult grid = price(context(), market, std::span(&option, 1), {.paths = 1});
  ASSERT_EQ(grid.trades[0].method, Method::finite_differences);
  option.underlying = {"A", "B"};
  option.weights = {0.5, 0.5};
  const MarketResult result = price(context(), market, std::span(&option, 1), {.paths = 50'000});
  EXPECT_TRUE(brackets(result.trades[0], grid.price.value, grid.price.value, 0.001));
  EXPECT_TRUE(agrees(greek(result.greeks, "spot", 1), greek(grid.greeks, "spot", 0).value / 2, 0.002, 0.001));
  EXPECT_TRUE(agrees(greek(result.greeks, "rate"), greek(grid.greeks, "rate").value, 0.2, 0.4));
  EXPECT_TRUE(agrees(greek(result.greeks, "time_decay"), greek(grid.greeks, "time_decay").value, 0.001));
}

TEST_P(MarketExercise, AnAmericanIsExtrapolatedToItsGrid) {
  const EquityMarket market{.assets = {{.spot = 100, .dynamics = ConstantVolatility{0.2}}}, .rate = 0.15};
  Option option{.type = OptionType::american, .side = OptionSide::put, .expiry = 1};
  const double grid = price(context(), market, std::span(&option, 1), {.paths = 1}).price.value;
  // Its 96 dates alone would be worth 0.6% less.
  option.start = 1e-7;
  const MarketResult result =
      price(context(), market, std::span(&option, 1), {.paths = 65536, .greeks = Greeks::none});
  EXPECT_TRUE(agrees(result.price, grid, 0.001 * grid, 0.001 * grid));
}

TEST_P(MarketExercise, AnAmericanCallOnTheWorseOfTwoIsExercisedWhereTheyCross) {
  // The value is from a binomial tree with nodes on that line, and the delta from bumping the spot.
  const EquityMarket market{.assets = {{.name = "A", .spot = 130, .dynamics = ConstantVolatility{0.3}},
                                       {.name = "B", .spot = 126, .dynamics = ConstantVolatility{0.3}}},
                            .rate = 0.05,
                            .correlation = {0.3}};
  const Option option{.type = OptionType::american,
                      .expiry = 1,
                      .strike = 100,
                      .underlying = {"A", "B"},
                      .combine = Combine::worst};
  const MarketResult result =
      price(context(), market, std::span(&option, 1), {.paths = 8192, .greeks = Greeks::delta});
  EXPECT_TRUE(agrees(result.price, 27.2876, 0.02));
  EXPECT_TRUE(agrees(greek(result.greeks, "spot", 0), 0.29, 0.01));
}

TEST_P(MarketExercise, AForwardStartUnderHestonHasTheBoundsOfOneThatHasStarted) {
  const Heston model{100, 0.06, 0, 0.05, 2, 0.05, 0.6, -0.6};
  Option option{.type = OptionType::bermudan, .side = OptionSide::put, .expiry = 0.5, .dates = 4};
  const double started = price(context(), model, std::span(&option, 1), {.greeks = Greeks::none}).price.value;
  option.start = 1e-5;
  const EquityMarket market{.assets = {{.spot = 100, .dynamics = HestonVariance{0.05, 2, 0.05, 0.6, -0.6}}},
                            .rate = 0.06};
  const MarketResult result = price(context(), market, std::span(&option, 1),
                                    {.paths = 20'000, .greeks = Greeks::none, .steps_per_year = 24});
  EXPECT_TRUE(brackets(result.trades[0], 0.998 * started, 1.002 * started, 0.006));
}

ON_BOTH_DEVICES(MarketExercise);

}  // namespace
}  // namespace gridstride
