/// The engine's choice of time steps, against exact prices.
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using StepChoice = OnBackend;

/// Rates and volatilities this high, with steps this long, give predictor-corrector a plain bias.
const LiborMarketModel steep{.periods = 6, .accrual = {2}, .forwards = {0.2}, .volatility = {0.6}};

double black_floorlet(double start) {
  const double deviation = 0.6 * std::sqrt(start);
  return 2 * std::pow(1.4, -1 - (start / 2)) * 0.2 * std::erf(deviation / std::sqrt(8));
}

TEST_P(StepChoice, DividesTheStepsOfRatesUntilTheBiasIsSmall) {
  const std::vector<Trade> book{{.type = TradeType::floor, .expiry = 10, .tenor = 2, .strike = 0.2}};
  const double exact = black_floorlet(10);
  Simulation simulation{.paths = 1 << 16, .sampler = Sampler::sobol};
  const PriceResult chosen = price(context(), steep, book, simulation);
  EXPECT_GT(chosen.run.steps, 5);
  EXPECT_TRUE(agrees(chosen.price, exact, 0.002 * exact, 5e-4 * exact));
  const double vega = 2 * std::pow(1.4, -6) * 0.2 * std::sqrt(10 / (2 * std::numbers::pi)) * std::exp(-0.45);
  EXPECT_TRUE(agrees(chosen.greeks.parallel_vega.value_or(Estimate{}), vega, 0.02 * vega, 0.005 * vega));

  simulation.steps_per_period = chosen.run.steps / 5;
  EXPECT_EQ(price(context(), steep, book, simulation).price, chosen.price);
  simulation.steps_per_period = 1;
  const PriceResult fixed = price(context(), steep, book, simulation);
  EXPECT_EQ(fixed.run.steps, 5);
  EXPECT_FALSE(agrees(fixed.price, exact, 0.002 * exact, 5e-4 * exact));
}

TEST_P(StepChoice, LeavesAnOrdinaryMarketAtOneStepAPeriod) {
  const std::vector<Trade> book{{.expiry = 5, .tenor = 5}, {.type = TradeType::cap, .expiry = 1, .tenor = 4}};
  const Simulation chosen{.paths = 1 << 14, .greeks = Greeks::none, .sampler = Sampler::sobol};
  const Simulation fixed{
      .paths = 1 << 14, .greeks = Greeks::none, .sampler = Sampler::sobol, .steps_per_period = 1};
  EXPECT_EQ(price(context(), dated_model(), book, chosen).price,
            price(context(), dated_model(), book, fixed).price);
}

TEST_P(StepChoice, ShorterStepsKeepADatedBermudansPriceAndGreeks) {
  const std::vector<Trade> book{{.type = TradeType::bermudan, .expiry = 1, .tenor = 3}};
  Simulation simulation{
      .paths = 1 << 14, .sampler = Sampler::sobol, .training_paths = 1, .steps_per_period = 1};
  const PriceResult whole = price(context(), dated_model(), book, simulation);
  simulation.steps_per_period = 3;
  const PriceResult thirds = price(context(), dated_model(), book, simulation);
  EXPECT_EQ(thirds.run.steps, 3 * whole.run.steps);
  EXPECT_NEAR(thirds.price.value / whole.price.value, 1, 0.002);
  for (const auto greek : {&RateGreeks::parallel_delta, &RateGreeks::parallel_vega})
    EXPECT_NEAR(
        (thirds.greeks.*greek).value_or(Estimate{}).value / (whole.greeks.*greek).value_or(Estimate{}).value,
        1, 0.02);
}

TEST_P(StepChoice, ATargetErrorTightensTheSteps) {
  const std::vector<Trade> book{{.type = TradeType::floor, .expiry = 4, .tenor = 2, .strike = 0.2}};
  const double exact = black_floorlet(4);
  const auto run_to = [&](double share) {
    return price(context(), steep, book,
                 {.greeks = Greeks::none, .sampler = Sampler::sobol, .target_error = share * exact});
  };
  const PriceResult tight = run_to(1e-4);
  EXPECT_GT(tight.run.steps, run_to(1e-2).run.steps);
  EXPECT_TRUE(agrees(tight.price, exact, 1e-4 * exact));
}

TEST_P(StepChoice, AHestonCallOfAWeekTakesEnoughSteps) {
  const Heston model{100, 0.04, 0.015, 0.0253, 1.8115, 0.0817, 0.9612, -0.7309};
  const std::vector<Option> book{{.expiry = 7.0 / 365, .strike = 104}};
  const double exact = closed_forms(model, book).book.value_or(ClosedForm{}).price;
  Simulation simulation{.paths = 1 << 19, .greeks = Greeks::none};
  const EquityResult chosen = price(context(), model, book, simulation);
  EXPECT_TRUE(agrees(chosen.price, exact, 0.025 * exact));
  EXPECT_THAT(chosen.warnings, ::testing::IsEmpty());

  // One step is 9% low, and the result says that it misses.
  simulation.steps_per_year = 50;
  simulation.paths = 1 << 22;
  EXPECT_THAT(price(context(), model, book, simulation).warnings,
              ::testing::Contains(::testing::HasSubstr("errors from its closed form")));
}

ON_BOTH_DEVICES(StepChoice);

}  // namespace
}  // namespace gridstride
