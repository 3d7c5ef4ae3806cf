/// The lower and upper bounds on a Bermudan: how tight they are, and that they hold the true value.
#include <random>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using Bounds = OnBackend;

/// An independent one-factor model with yearly Euler steps, for a payer Bermudan on its whole curve.
struct SmallModel {
  static constexpr int periods = 5;
  static constexpr double strike = 0.05;
  static constexpr double volatility = 0.25;

  int year = 0;
  double deflator = 1;
  std::array<double, periods> forwards{strike, strike, strike, strike, strike};

  void step(double draw) {
    deflator /= 1 + forwards[year++];
    double drift = 0;
    for (int i = year; i < periods; ++i) {
      drift += forwards[i] / (1 + forwards[i]);
      forwards[i] *= std::exp((volatility * volatility * (drift - 0.5)) + (volatility * draw));
    }
  }

  /// The deflated value of the option that expires in year `first`, by Black's formula.
  [[nodiscard]] double european(int first) const {
    double bond = deflator;
    double annuity = 0;
    double floating = 0;
    for (int i = year; i < periods; ++i) {
      bond /= 1 + forwards[i];
      annuity += i >= first ? bond : 0;
      floating += i >= first ? bond * forwards[i] : 0;
    }
    if (first == year) return std::max(floating - (strike * annuity), 0.0);
    const double deviation = volatility * std::sqrt(first - year);
    const double d = (std::log(floating / (strike * annuity)) / deviation) + (deviation / 2);
    return (floating * normal_cdf(d)) - (strike * annuity * normal_cdf(d - deviation));
  }

  /// Andersen's (1999) rule: exercise for more than the next European is worth, with a margin.
  [[nodiscard]] bool exercises() const {
    return year == periods - 1 || european(year) > 1.05 * european(year + 1);
  }
};

/// Returns the mean and the error of Andersen and Broadie's (2004) upper bound.
Estimate nested_upper_bound() {
  std::mt19937 random(5);  // NOLINT(*-random-generator-seed): the same draws every time
  std::normal_distribution<double> normal;
  const auto value_of_waiting = [&](const SmallModel& from, int paths) {
    double sum = 0;
    for (int pair = 0; pair < paths / 2; ++pair) {
      const std::array draws{normal(random), normal(random), normal(random), normal(random)};
      for (const double sign : {-1, 1}) {
        SmallModel path = from;
        path.step(sign * draws[path.year]);
        while (!path.exercises()) path.step(sign * draws[path.year]);
        sum += path.european(path.year);
      }
    }
    return sum / paths;
  };
  constexpr int outer = 100;
  constexpr int lower_paths = 400'000;
  const double lower = value_of_waiting({}, lower_paths);
  double sum = 0;
  double squares = 0;
  for (int k = 0; k < outer; ++k) {
    SmallModel path;
    double gap = 0;
    double correction = 0;  // the martingale, less the value of the rule
    while (path.year < SmallModel::periods - 1) {
      path.step(normal(random));
      const double paid = path.european(path.year);
      const double waiting = path.year < SmallModel::periods - 1 ? value_of_waiting(path, 1000) : 0;
      gap = std::max(gap, paid - (path.exercises() ? paid : waiting) - correction);
      if (path.exercises()) correction += paid - waiting;
    }
    sum += gap / outer;
    squares += gap * gap / outer;
  }
  // A path's standard deviation is about 1.3 times the price.
  return {lower + sum,
          std::sqrt(((squares - (sum * sum)) / outer) + (std::pow(1.3 * lower, 2) / lower_paths))};
}

double gap_share(const TradePrice& trade) {
  return (trade.upper.value_or(Estimate{NAN}).value / trade.price.value) - 1;
}

TEST_P(Bounds, AgreeWithANestedSimulation) {
  const LiborMarketModel model{.periods = SmallModel::periods,
                               .accrual = {1},
                               .forwards = {SmallModel::strike},
                               .volatility = {SmallModel::volatility}};
  const std::vector<Trade> book{
      {.type = TradeType::bermudan, .expiry = 1, .tenor = 4, .strike = SmallModel::strike}};
  const TradePrice found =
      price(context(), model, book, {.paths = 1 << 15, .greeks = Greeks::none, .scheme = Scheme::euler})
          .trades[0];
  const Estimate nested = nested_upper_bound();
  EXPECT_TRUE(agrees(nested, found.upper.value_or(Estimate{}).value, 0.003 * nested.value));
  EXPECT_THAT(gap_share(found), ::testing::AllOf(::testing::Gt(0), ::testing::Lt(0.0015)));
}

TEST_P(Bounds, AreTightAndHaveAHundredthOfThePlainVariance) {
  for (const auto& [factors, widest] : {std::pair(1, 0.0015), {3, 0.005}}) {
    const LiborMarketModel model{.periods = 20,
                                 .accrual = {0.5},
                                 .forwards = {0.04},
                                 .volatility = {0.2},
                                 .displacement = 0.01,
                                 .factors = factors,
                                 .correlation_decay = factors > 1 ? 0.1 : 0};
    const std::vector<Trade> book{{.type = TradeType::bermudan, .expiry = 1, .tenor = 9}};
    Simulation simulation{.paths = 1 << 14, .greeks = Greeks::none, .steps_per_period = 1};
    const TradePrice controlled = price(context(), model, book, simulation).trades[0];
    simulation.control_variates = false;
    const Estimate plain = price(context(), model, book, simulation).price;
    EXPECT_THAT(gap_share(controlled), ::testing::AllOf(::testing::Gt(0), ::testing::Lt(widest)));
    EXPECT_TRUE(agrees(plain, controlled.price.value, 0.02 * plain.value));
    EXPECT_LT(controlled.price.error, plain.error.value_or(0) / 10);
  }
}

TEST_P(Bounds, HoldWhereExerciseDatesFallBetweenSteps) {
  // Each date is split about evenly between two points, and with quarterly exercise those are shared.
  const std::vector<Trade> book{
      {.type = TradeType::bermudan, .expiry = 775.0 / 365, .tenor = 4, .expiry_in_days = true},
      {.type = TradeType::bermudan,
       .side = Side::receiver,
       .expiry = 775.0 / 365,
       .tenor = 3,
       .notional = -2,
       .frequency = Frequency::quarterly,
       .expiry_in_days = true}};
  Simulation simulation{
      .paths = 1 << 15, .greeks = Greeks::none, .sampler = Sampler::sobol, .training_paths = 1 << 14};
  const auto controlled = price(context(), dated_model(), book, simulation).trades;
  simulation.control_variates = false;
  const auto plain = price(context(), dated_model(), book, simulation).trades;
  for (std::size_t t = 0; t < book.size(); ++t) {
    EXPECT_THAT(gap_share(controlled[t]), ::testing::AllOf(::testing::Gt(0), ::testing::Lt(0.005)));
    const Estimate& own = controlled[t].price;
    EXPECT_TRUE(agrees(plain[t].price, own.value, 0.003 * std::abs(own.value), 3 * own.error.value_or(0)));
  }
}

TEST_P(Bounds, OfALargeBookComeFromFewerPathsAndAgree) {
  const LiborMarketModel model{.periods = 4, .accrual = {1}, .forwards = {0.04}, .volatility = {0.2}};
  const std::vector<Trade> book(9, {.type = TradeType::bermudan, .expiry = 1, .tenor = 3});
  Simulation simulation{.paths = 1 << 15, .greeks = Greeks::none, .training_paths = 1, .steps_per_period = 1};
  const PriceResult all = price(context(), model, book, simulation);
  EXPECT_EQ(all.run.paths, 1 << 15);
  simulation.paths = 1 << 14;
  const TradePrice one = price(context(), model, std::span(book).first(1), simulation).trades[0];
  EXPECT_NEAR(all.price.value, 9 * one.price.value, 1e-12);
  EXPECT_NEAR(all.price.error.value_or(0) / one.price.error.value_or(0), 9, 0.05);
}

TEST_P(Bounds, OfALargeBookStayTightWithLongerStages) {
  std::vector<Trade> book(9, {.type = TradeType::bermudan, .expiry = 0.5, .tenor = 1});
  book[0] = {.type = TradeType::bermudan, .expiry = 775.0 / 365, .tenor = 4, .expiry_in_days = true};
  const Simulation simulation{.paths = 1 << 14, .greeks = Greeks::none, .steps_per_period = 1};
  const TradePrice among_many = price(context(), dated_model(), book, simulation).trades[0];
  const TradePrice alone = price(context(), dated_model(), std::span(book).first(1), simulation).trades[0];
  EXPECT_THAT(gap_share(among_many), ::testing::AllOf(::testing::Gt(0), ::testing::Lt(0.005)));
  EXPECT_TRUE(
      agrees(among_many.price, alone.price.value, 0.002 * alone.price.value, 2e-4 * alone.price.value));
}

TEST_P(Bounds, ScatterOverSeedsAsTheirErrorsSay) {
  const LiborMarketModel model{.periods = 8, .accrual = {1}, .forwards = {0.04}, .volatility = {0.2}};
  const std::vector<Trade> book{{.type = TradeType::bermudan, .expiry = 1, .tenor = 7}};
  constexpr int seeds = 24;
  std::array<std::array<double, 3>, 2> sums{};
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const Simulation simulation{
        .paths = 1 << 14, .seed = seed, .greeks = Greeks::none, .training_paths = 1, .steps_per_period = 1};
    const TradePrice found = price(context(), model, book, simulation).trades[0];
    for (const int k : {0, 1}) {
      const Estimate bound = k == 0 ? found.price : found.upper.value_or(Estimate{});
      sums[k][0] += bound.value;
      sums[k][1] += bound.value * bound.value;
      sums[k][2] += std::pow(bound.error.value_or(0), 2) / seeds;
    }
  }
  for (const auto& [sum, squares, reported] : sums)
    EXPECT_NEAR(std::sqrt((squares - (sum * sum / seeds)) / (seeds - 1) / reported), 1, 0.45);
}

ON_BOTH_DEVICES(Bounds);

}  // namespace
}  // namespace gridstride
