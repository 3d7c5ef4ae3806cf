/// Exercise and cancellation in scripts, against the built-in grid, closed forms and published values.
#include "finance/script/scripted.hpp"

namespace gridstride {
namespace {

using namespace testing;
using ScriptedExercise = OnBackend;

const Simulation quick_training{
    .paths = 1 << 14, .greeks = Greeks::none, .sampler = Sampler::sobol, .training_paths = 8192};

/// Whether the truth lies between a long trade's price and its upper bound, and both are within `width` of
/// it.
::testing::AssertionResult brackets(const MarketTradePrice& trade, double truth, double width) {
  const Estimate upper = trade.upper.value_or(Estimate{NAN});
  if (trade.price.value - (4 * error_of(trade.price)) <= truth &&
      truth <= upper.value + (4 * error_of(upper)) && truth - trade.price.value < width &&
      upper.value - truth < width)
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << trade.price.value << " to " << upper.value << " for " << truth;
}

TEST_P(ScriptedExercise, ABermudanPutAgreesWithTheGrid) {
  const std::vector<Option> put{
      {.type = OptionType::bermudan, .side = OptionSide::put, .expiry = 2, .strike = 110, .dates = 4}};
  const MarketResult grid = price(context(), one_share(), put);
  const std::string each_date = "for t in [0.5, 1, 1.5, 2]:\n  gain = 110 - spot(t)\n  ";
  const std::vector<Option> book{scripted(each_date + "exercise(gain, t)"),
                                 scripted(each_date + "exercise(max(gain, 0), t, regress_on=[log(spot(t))])"),
                                 scripted(each_date + "if gain > 0: exercise(gain, t)"),
                                 scripted(each_date + "exercise(gain, t)", -2),
                                 scripted(each_date + "cancel(-gain, t)")};
  Simulation simulation = quick_training;
  simulation.greeks = Greeks::delta;
  simulation.per_trade = true;
  const std::vector<MarketTradePrice> trades = price(context(), one_share(), book, simulation).trades;
  for (const int t : {0, 1, 2}) {
    EXPECT_TRUE(brackets(trades[t], grid.price.value, 0.15)) << t;
    EXPECT_TRUE(agrees(greek(trades[t].greeks, "spot", 0), greek(grid.greeks, "spot", 0).value, 8e-3, 0.01))
        << t;
  }
  EXPECT_EQ(trades[3].price.value, -2 * trades[0].price.value);
  EXPECT_LT(trades[3].upper.value_or(Estimate{}).value, trades[3].price.value);
  EXPECT_NEAR(trades[4].price.value, -trades[0].price.value, 0.02);
}

/// Andersen and Broadie (2004) give 13.902 from a lattice.
TEST_P(ScriptedExercise, ACallOnTheBestOfTwoHasItsPublishedValue) {
  const auto share = [](const char* name) {
    return Asset{.name = name, .spot = 100, .dividend = 0.1, .dynamics = ConstantVolatility{0.2}};
  };
  const std::vector<Option> book = scripted_book(
      {"for k in range(1, 10): exercise(max(spot('A', k / 3), spot('B', k / 3)) - 100, k / 3)"});
  const EquityMarket market{.assets = {share("A"), share("B")}, .rate = 0.05, .correlation = {0}};
  EXPECT_TRUE(brackets(price(context(), market, book, quick_training).trades[0], 13.902, 0.3));
}

/// A year before a share is paid it is worth a known part of its price, so each choice is a European option.
TEST_P(ScriptedExercise, CallsAndPutsOnAShareAreEuropeanOptions) {
  const std::string note = "pay(5, 1)\npay(spot(2), 2)\n";
  const std::vector<Option> book = scripted_book({note + "exercise(90, 1)", note + "cancel(115, 1)",
                                                  note + "exercise(90, 1)\ncancel(115, 1)",
                                                  "if spot(0.5) > 100: exercise(1, 1)\npay(0.25, 2)"});
  const std::vector<MarketTradePrice> trades = price(context(), one_share(), book, quick_training).trades;
  const auto call = [](double strike) { return black_call(100 * std::exp(0.01), strike, 0.2); };
  const auto today = [](double value) { return std::exp(-0.05) * (5 + value); };
  EXPECT_TRUE(brackets(trades[0], today(90 + call(90)), 0.15));
  EXPECT_TRUE(agrees(trades[1].price, today(call(1e-9) - call(115)), 0.05, 0.01));
  EXPECT_TRUE(agrees(trades[2].price, today(90 + call(90) - call(115)), 0.05, 0.01));
  const double offered = chance_above(100, 0.5);
  EXPECT_TRUE(
      agrees(trades[3].price, (offered * std::exp(-0.05)) + ((1 - offered) * std::exp(-0.1) / 4), 1e-3));
  EXPECT_TRUE(
      agrees(trades[1].expected_cash_flows.at(0).ending, chance_above(115 * std::exp(0.02), 1), 3e-3, 0.02));
}

/// Without its martingale, training on this many dates stops so soon that they are worth less than a few.
TEST_P(ScriptedExercise, ManyDatesLoseLittleToTheNoiseOfTraining) {
  const std::vector<Option> book{
      {.type = OptionType::bermudan, .side = OptionSide::put, .expiry = 1, .strike = 100, .dates = 100},
      scripted("for k in range(1, 101): exercise(100 - spot(k / 100), k / 100)")};
  const Simulation simulation{.paths = 1 << 15, .greeks = Greeks::none, .sampler = Sampler::sobol};
  const std::vector<MarketTradePrice> trades = price(context(), one_share(), book, simulation).trades;
  EXPECT_TRUE(agrees(trades[1].price, trades[0].price.value, 0.03, 0.01));
}

ON_BOTH_DEVICES(ScriptedExercise);

}  // namespace
}  // namespace gridstride
