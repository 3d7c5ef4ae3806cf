#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference_lmm.hpp"

namespace gridstride {
namespace {

using namespace testing;
using Reproducibility = OnBackend;

Case sampled_case(int factors, Sampler sampler) {
  Case test =
      random_case({.periods = 14, .factors = factors, .scheme = Scheme::predictor_corrector, .trades = 5}, 1);
  test.simulation = {.paths = 20'011, .seed = 7, .sampler = sampler, .training_paths = 1};
  test.book[4].type = TradeType::bermudan;
  return test;
}

std::vector<Estimate> numbers(Context& context, const Case& test) {
  const PriceResult result = price(context, test.model, test.book, test.simulation);
  std::vector<Estimate> all{result.price};
  for (const TradePrice& trade : result.trades) all.push_back(trade.price);
  all.insert(all.end(), result.greeks.forwards.begin(), result.greeks.forwards.end());
  all.insert(all.end(), result.greeks.volatility.begin(), result.greeks.volatility.end());
  return all;
}

TEST_P(Reproducibility, BitsDoNotDependOnThreadsOrLaunchShape) {
  for (const Case& test : {sampled_case(1, Sampler::philox), sampled_case(3, Sampler::sobol),
                           sampled_case(8, Sampler::philox)}) {
    const std::vector<Estimate> expected = numbers(context(), test);
    for (const int ways : {1, 3, 7}) {
      Context other = split(ways);
      EXPECT_EQ(numbers(other, test), expected) << ways;
    }
  }
}

TEST_P(Reproducibility, ATargetErrorGivesTheRunOfThatManyPaths) {
  Case test = sampled_case(1, Sampler::philox);
  test.simulation.antithetic = true;
  const double target =
      price(context(), test.model, test.book, test.simulation).price.error.value_or(0) / 1.5;
  test.simulation.paths.reset();
  test.simulation.target_error = target;
  const PriceResult reached = price(context(), test.model, test.book, test.simulation);
  EXPECT_LT(reached.price.error, target);
  EXPECT_GT(reached.run.paths, 20'011);
  Context other = split(3);
  const std::vector<Estimate> expected = numbers(other, test);
  test.simulation.target_error.reset();
  test.simulation.paths = reached.run.paths;
  EXPECT_EQ(numbers(context(), test), expected);
}

TEST_P(Reproducibility, AntitheticPathsCancelTheNoiseOfALinearPayoff) {
  const LiborMarketModel model{.periods = 4, .accrual = {0.25}, .forwards = {0.04}, .volatility = {0.02}};
  const std::vector<Trade> book{{.type = TradeType::swap, .expiry = 0.5, .tenor = 0.5}};
  const double plain = price(context(), model, book, {.paths = 4096}).price.error.value_or(0);
  EXPECT_TRUE(
      agrees(price(context(), model, book, {.paths = 4096, .antithetic = true}).price, 0, plain / 20));
}

TEST_P(Reproducibility, PricesAndDeltasDoNotDependOnWhichGreeksAreAskedFor) {
  Case test = sampled_case(3, Sampler::philox);
  const std::vector<Estimate> all = numbers(context(), test);
  for (const Greeks greeks : {Greeks::none, Greeks::delta}) {
    test.simulation.greeks = greeks;
    const std::vector<Estimate> some = numbers(context(), test);
    EXPECT_EQ(some.size(), greeks == Greeks::none ? 6 : 20);
    EXPECT_TRUE(std::equal(some.begin(), some.end(), all.begin()));
  }
}

TEST_P(Reproducibility, ALongRunOfEvenStepsGivesOnePriceWithGreeksOrWithout) {
  Case test = random_case(
      {.periods = 62, .factors = 1, .scheme = Scheme::euler, .trades = 1, .even_periods = true}, 1);
  test.simulation = {.paths = 100, .scheme = Scheme::euler};
  const Estimate with_greeks = numbers(context(), test)[0];
  test.simulation.greeks = Greeks::none;
  EXPECT_EQ(numbers(context(), test)[0], with_greeks);
  Context other = split(7);
  EXPECT_EQ(numbers(other, test)[0], with_greeks);
}

TEST_P(Reproducibility, EveryBackendUsesTheSameDraws) {
  Context plainest({.device = "cpu", .instruction_set = GS_BASELINE_SET});
  for (const Sampler sampler : {Sampler::philox, Sampler::sobol}) {
    Case test = sampled_case(3, sampler);
    test.book.pop_back();  // rounding can tip a Bermudan's decision on some path
    test.simulation.precision = Precision::f64;
    std::vector<double> expected;
    for (const Estimate& estimate : numbers(plainest, test)) expected.push_back(estimate.value);
    EXPECT_TRUE(all_near(numbers(context(), test), expected, 1e-12));
    test.simulation.precision = Precision::f32;
    EXPECT_TRUE(all_near(numbers(context(), test), expected, 1e-4));
  }
}

TEST_P(Reproducibility, TheSeedChangesTheDraws) {
  Case test = sampled_case(1, Sampler::philox);
  const Estimate first = numbers(context(), test)[0];
  test.simulation.seed += std::uint64_t{1} << 40U;
  EXPECT_NE(numbers(context(), test)[0].value, first.value);
}

TEST_P(Reproducibility, AStoppedRunGivesAnHonestEstimate) {
  Case test = sampled_case(1, Sampler::philox);
  test.simulation.greeks = Greeks::none;
  const Estimate whole = numbers(context(), test)[0];
  test.simulation.paths = std::int64_t{1} << 40U;
  test.simulation.progress = [](std::int64_t, std::int64_t) { return false; };
  const PriceResult result = price(context(), test.model, test.book, test.simulation);
  EXPECT_TRUE(result.run.partial);
  EXPECT_LT(result.run.paths, test.simulation.paths);
  EXPECT_TRUE(agrees(result.price, whole.value, whole.error.value_or(0), 4.5 * whole.error.value_or(0)));
}

ON_EVERY_BACKEND(Reproducibility);

}  // namespace
}  // namespace gridstride
