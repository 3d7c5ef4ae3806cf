#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using enum TradeType;
using Bermudan = OnBackend;

const LiborMarketModel on_grid{
    .periods = 12, .accrual = {0.5}, .forwards = {0.04}, .volatility = {0.2}, .displacement = 0.01};
const Simulation accurate{.paths = 1 << 16, .sampler = Sampler::sobol};

TEST_P(Bermudan, WithOneDateIsTheEuropeanPathByPath) {
  for (const auto& [model, tenor] : {std::pair{on_grid, 0.5}, std::pair{dated_model(), 1.0}}) {
    const std::vector<Trade> book{{.type = bermudan, .expiry = 2, .tenor = tenor},
                                  {.expiry = 2, .tenor = tenor, .notional = -1}};
    const PriceResult result =
        price(context(), model, book,
              {.paths = 1000, .precision = Precision::f64, .training_paths = 1, .control_variates = false});
    EXPECT_GT(result.trades[0].price.value, 1e-3);
    EXPECT_NEAR(result.price.value, 0, 1e-14);
    for (const auto* greeks : {&result.greeks.forwards, &result.greeks.volatility}) {
      for (const Estimate& greek : *greeks) EXPECT_NEAR(greek.value, 0, 1e-13);
    }
  }
}

/// With two dates and one period left after the second, waiting is worth a Black caplet.
TEST_P(Bermudan, WithTwoDatesHasThePriceOfTheBestRule) {
  const auto black = [](double forward, double deviation) {
    const double d1 = (std::log((forward + 0.01) / 0.05) / deviation) + (deviation / 2);
    return ((forward + 0.01) * normal_cdf(d1)) - (0.05 * normal_cdf(d1 - deviation));
  };
  // One step of Euler from today, integrated over its draw.
  double exact = 0;
  for (int k = -4000; k <= 4000; ++k) {
    const double z = k * 0.002;
    const auto moved = [&](int i) {
      return (0.05 * std::exp((0.04 * ((i * 0.05 / 1.04) - 0.5)) + (0.2 * z))) - 0.01;
    };
    const double first = 1 / (1 + moved(1));
    const double second = first / (1 + moved(2));
    const double best = std::max(1 - second - (0.04 * (first + second)), second * black(moved(2), 0.2));
    exact += best / 1.04 * (normal_cdf(z + 0.001) - normal_cdf(z - 0.001));
  }
  LiborMarketModel model = on_grid;
  model.accrual = {1};
  Simulation simulation = accurate;
  simulation.scheme = Scheme::euler;
  const std::vector<Trade> book{{.type = bermudan, .expiry = 1, .tenor = 2, .strike = 0.04}};
  EXPECT_TRUE(agrees(price(context(), model, book, simulation).price, exact, 5e-4 * exact, 1e-4 * exact));
}

TEST_P(Bermudan, LiesBetweenItsBestEuropeanAndTheCap) {
  std::vector<Trade> book{
      {.type = bermudan, .expiry = 1, .tenor = 5, .strike = 0.04},
      {.type = cap, .expiry = 1, .tenor = 5, .strike = 0.04, .frequency = Frequency::annual}};
  for (int year = 1; year < 6; ++year)
    book.push_back({.expiry = 1.0 * year, .tenor = 6.0 - year, .strike = 0.04});
  const auto trades =
      price(context(), dated_model(), book, {.paths = 1 << 14, .greeks = Greeks::none}).trades;
  EXPECT_LT(trades[0].price.value, trades[1].price.value);
  for (std::size_t k = 2; k < trades.size(); ++k)
    EXPECT_GT(trades[0].price.value, 1.15 * trades[k].price.value);
}

TEST_P(Bermudan, SurvivesDatesWithNoPathInTheMoneyOrNoSpread) {
  const std::vector<Trade> book{
      {.type = bermudan, .expiry = 0, .tenor = 6, .strike = 0.45},
      {.type = bermudan, .side = Side::receiver, .expiry = 0, .tenor = 6, .strike = 0.45},
      {.type = swap, .side = Side::receiver, .expiry = 0, .tenor = 6, .strike = 0.45}};
  const auto trades = price(context(), on_grid, book, {.paths = 1000}).trades;
  EXPECT_NEAR(trades[0].price.value, 0, 1e-5);
  EXPECT_NEAR(trades[1].price.value, trades[2].price.value, 1e-5);
}

TEST_P(Bermudan, HasTheGreeksThatRetrainingAtAMovedMarketGives) {
  const std::vector<Trade> book{
      {.type = bermudan, .side = Side::receiver, .expiry = 1, .tenor = 5, .strike = 0.04}};
  const auto at = [&](double shift, double volatility) {
    LiborMarketModel model = on_grid;
    model.forwards[0] += shift;
    model.volatility[0] += volatility;
    return price(context(), model, book, accurate);
  };
  const RateGreeks greeks = at(0, 0).greeks;
  const double delta = (at(1e-3, 0).price.value - at(-1e-3, 0).price.value) / 2e-3;
  const double vega = (at(0, 0.02).price.value - at(0, -0.02).price.value) / 0.04;
  EXPECT_NEAR(greeks.parallel_delta.value_or(Estimate{}).value / delta, 1, 0.007);
  EXPECT_NEAR(greeks.parallel_vega.value_or(Estimate{}).value / vega, 1, 0.007);
}

TEST_P(Bermudan, AGreeksErrorIncludesTheNoiseOfTraining) {
  const std::vector<Trade> book{{.type = bermudan, .expiry = 1, .tenor = 5, .strike = 0.04}};
  constexpr int seeds = 24;
  double sum = 0;
  double squares = 0;
  double reported = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const Simulation simulation{.paths = 1 << 15,
                                .seed = seed,
                                .greeks = Greeks::delta,
                                .sampler = Sampler::sobol,
                                .training_paths = 1 << 14};
    const Estimate delta =
        price(context(), on_grid, book, simulation).greeks.parallel_delta.value_or(Estimate{});
    sum += delta.value;
    squares += delta.value * delta.value;
    reported += std::pow(delta.error.value_or(0), 2) / seeds;
  }
  EXPECT_NEAR(std::sqrt((squares - (sum * sum / seeds)) / (seeds - 1) / reported), 1, 0.45);
}

ON_BOTH_DEVICES(Bermudan);

}  // namespace
}  // namespace gridstride
