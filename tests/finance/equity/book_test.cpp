/// Whole books: reproducibility, known values, target errors and bad input.
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference_equity.hpp"

namespace gridstride {
namespace {

using namespace testing;
using enum OptionType;
using enum OptionSide;
using EquityBook = OnBackend;

const Heston heston{.spot = 100,
                    .rate = 0.03,
                    .dividend = 0.01,
                    .v0 = 0.04,
                    .kappa = 2,
                    .theta = 0.05,
                    .xi = 0.65,
                    .rho = -0.7};
/// Its paths have companions.
const Heston past_feller{100, 0.03, 0.01, 0.04, 2, 0.05, 1, -0.7};

std::vector<Option> mixed_book() {
  std::vector<Option> book = every_payoff();
  book.push_back({.type = american, .side = put, .expiry = 0.3, .strike = 102});
  book.push_back({.type = european, .expiry = 0, .strike = 90});
  return book;
}

std::vector<Estimate> numbers(const EquityResult& result) {
  std::vector<Estimate> all{result.price};
  for (const OptionPrice& trade : result.trades) all.push_back(trade.price);
  for (const auto& [greek, estimate] : result.greeks) all.push_back(estimate);
  return all;
}

TEST_P(EquityBook, BitsDoNotDependOnThreadsOrLaunchShapeNorPricesOnGreeks) {
  for (auto [model, simulation] : std::vector<std::pair<EquityModel, Simulation>>{
           {lognormal, {.paths = 9001, .sampler = Sampler::sobol, .steps_per_year = 12}},
           {heston, {.paths = 9001, .antithetic = true, .steps_per_year = 12}},
           {past_feller, {.paths = 9001, .sampler = Sampler::sobol, .steps_per_year = 12}}}) {
    const std::vector<Estimate> expected = numbers(price(context(), model, mixed_book(), simulation));
    for (const int ways : {3, 7}) {
      Context other = split(ways);
      EXPECT_EQ(numbers(price(other, model, mixed_book(), simulation)), expected) << ways;
    }
    for (const Greeks greeks : {Greeks::none, Greeks::delta}) {
      simulation.greeks = greeks;
      const std::vector<Estimate> some = numbers(price(context(), model, mixed_book(), simulation));
      EXPECT_TRUE(std::equal(some.begin(), some.end(), expected.begin()));
    }
  }
}

TEST_P(EquityBook, EveryBackendUsesTheSameDraws) {
  Context plain({.device = "cpu", .instruction_set = GS_BASELINE_SET});
  for (const Sampler sampler : {Sampler::philox, Sampler::sobol}) {
    const Simulation simulation{.paths = 700,
                                .sampler = sampler,
                                .precision = Precision::f64,
                                .antithetic = true,
                                .steps_per_year = 12};
    std::vector<double> expected;
    for (const Estimate& estimate : numbers(price(plain, heston, mixed_book(), simulation)))
      expected.push_back(estimate.value);
    EXPECT_TRUE(all_near(numbers(price(context(), heston, mixed_book(), simulation)), expected, 1e-8));
  }
}

TEST_P(EquityBook, LongSobolPathsAreTheSameOnEveryBackend) {
  Context plain({.device = "cpu", .instruction_set = GS_BASELINE_SET});
  // The first two cases stream their draws, over two layers of tiles. The last has too many for Sobol's
  // table.
  for (const auto& [dates, paths, antithetic] :
       {std::tuple(37, 9000, false), {37, 9000, true}, {1900, 300, false}}) {
    const std::vector<Option> book{{.type = asian, .expiry = 0.5, .strike = 100, .dates = dates}};
    const Simulation simulation{.paths = paths,
                                .greeks = Greeks::none,
                                .sampler = Sampler::sobol,
                                .precision = Precision::f64,
                                .antithetic = antithetic,
                                .steps_per_year = 12};
    EXPECT_NEAR(price(context(), heston, book, simulation).price.value,
                price(plain, heston, book, simulation).price.value, 1e-8);
  }
}

TEST_P(EquityBook, TradesGreeksAddUpToTheBooks) {
  for (const EquityModel& model : std::vector<EquityModel>{lognormal, past_feller}) {
    const EquityResult result =
        price(context(), model, mixed_book(),
              {.paths = 500, .precision = Precision::f64, .per_trade = true, .steps_per_year = 4});
    for (const auto& [greek, estimate] : result.greeks) {
      double sum = 0;
      for (const OptionPrice& trade : result.trades) sum += trade.greeks.at(greek).value;
      EXPECT_NEAR(sum, estimate.value, 1e-9 * std::abs(sum));
    }
  }
}

TEST_P(EquityBook, ATargetErrorGivesTheRunOfThatManyPaths) {
  for (const Sampler sampler : {Sampler::philox, Sampler::sobol}) {
    const double target = sampler == Sampler::sobol ? 0.01 : 0.1;
    const EquityResult reached =
        price(context(), lognormal, every_payoff(), {.sampler = sampler, .target_error = target});
    EXPECT_LT(reached.price.error, target);
    EXPECT_GT(reached.price.error, target / 3);
    EXPECT_GT(reached.run.paths, 8192);
    Context other = split(3);
    EXPECT_EQ(numbers(price(other, lognormal, every_payoff(), {.sampler = sampler, .target_error = target})),
              numbers(reached));
    EXPECT_EQ(
        numbers(price(other, lognormal, every_payoff(), {.paths = reached.run.paths, .sampler = sampler})),
        numbers(reached));
  }
}

ON_EVERY_BACKEND(EquityBook);

TEST(EquityTarget, SaysWhenItIsNotReached) {
  Context context = Context::cpu();
  const std::vector<Option> book{{.expiry = 1}};
  const EquityResult limited = price(context, lognormal, book, {.paths = 20'000, .target_error = 1e-9});
  EXPECT_EQ(limited.run.paths, 20'000);
  EXPECT_THAT(limited.warnings, ::testing::ElementsAre(::testing::HasSubstr("limit of 20000 paths")));
  EXPECT_THROW(price(context, lognormal, book, {.target_error = 1e-9}), RunError);
  const auto stop = [](std::int64_t done, std::int64_t) { return done < 10'000; };
  const EquityResult stopped = price(context, lognormal, book, {.progress = stop, .target_error = 1e-3});
  EXPECT_TRUE(stopped.run.partial);
  EXPECT_TRUE(agrees(stopped.price, closed_forms(lognormal, book).book.value_or(ClosedForm{}).price, 0.1));
}

TEST(EquityTarget, DoesNotStopBecauseNoPathHasPaid) {
  Context context = Context::cpu();
  const std::vector<Option> book{{.type = digital, .expiry = 1, .strike = 310}};
  const Estimate found =
      price(context, lognormal, book, {.greeks = Greeks::none, .target_error = 1e-6}).price;
  EXPECT_TRUE(agrees(found, closed_forms(lognormal, book).book.value_or(ClosedForm{}).price, 1e-6));
}

TEST(EquityTarget, DoesNotStopBecauseOneTradePaidTheSameOnEveryPath) {
  Context context = Context::cpu();
  const std::vector<Option> book{{.expiry = 1},
                                 {.type = digital, .expiry = 1, .strike = 35, .notional = 1e5}};
  const Simulation simulation{.greeks = Greeks::none, .target_error = 0.5};
  EXPECT_GT(price(context, lognormal, book, {.paths = 8192}).trades[1].price.error, 10);
  EXPECT_TRUE(agrees(price(context, lognormal, book, simulation).price,
                     closed_forms(lognormal, book).book.value_or(ClosedForm{}).price, 0.5));
}

TEST(EquityBooks, WhatIsFixedHasItsKnownValue) {
  Context context = Context::cpu();
  const double discount = std::exp(-0.04 * 0.5);
  for (const auto& [option, value, delta] : std::vector<std::tuple<Option, double, double>>{
           {{.strike = 90, .notional = 2}, 20, 2},
           {{.side = put, .strike = 90}, 0, 0},
           {{.type = digital, .side = put, .strike = 101}, 1, 0},
           {{.type = american, .side = put, .strike = 130}, 30, -1},
           {{.type = barrier, .strike = 90, .dates = 3, .barrier = 100}, 0, 0},
           {{.type = barrier, .strike = 90, .dates = 3, .barrier = 95, .knock = Knock::up_in}, 10, 1},
           {{.type = asian, .strike = 90, .dates = 1, .fixings = {110, 120, 110}}, 20, 0.25},
           {{.type = asian, .expiry = 0.5, .strike = 100, .fixings = {104, 110}}, 7 * discount, 0},
           {{.type = asian,
             .side = put,
             .expiry = 0.5,
             .strike = 100,
             .average = Average::geometric,
             .fixings = {81, 100}},
            10 * discount,
            0}}) {
    const EquityResult result = price(context, lognormal, std::vector{option});
    EXPECT_TRUE(agrees(result.price, value, 0, 1e-12));
    EXPECT_TRUE(agrees(result.greeks.at(EquityGreek::spot), delta, 0, 1e-12));
    EXPECT_TRUE(agrees(result.greeks.at(EquityGreek::gamma), 0, 0, 1e-12));
    EXPECT_TRUE(agrees(result.greeks.at(EquityGreek::rate), -option.expiry * value, 0, 1e-12));
    EXPECT_NEAR(closed_forms(heston, std::vector{option}).book.value_or(ClosedForm{}).price,
                value * std::exp(0.01 * option.expiry), 1e-12);
  }
}

TEST(EquityBooks, AnyLegalModelGivesFiniteNumbers) {
  Context context = Context::cpu();
  check_property(
      [&] {
        const auto pick = [](auto... values) { return *rc::gen::element(static_cast<double>(values)...); };
        const EquityModel model =
            *rc::gen::arbitrary<bool>()
                ? EquityModel(BlackScholes{100, pick(-0.02, 0, 0.3), pick(0, 0.1), pick(0, 1e-6, 0.3, 8)})
                : Heston{100,
                         pick(-0.02, 0, 0.3),
                         pick(0, 0.1),
                         pick(0, 0.04, 10),
                         pick(0, 1, 20),
                         pick(0, 0.04, 10),
                         pick(0, 1e-9, 0.5, 20),
                         pick(-1, 0, 1)};
        const auto precision = *rc::gen::element(Precision::f32, Precision::f64);
        RC_ASSERT(std::isfinite(price(context, model, every_payoff(),
                                      {.paths = 300, .precision = precision, .steps_per_year = 12})
                                    .price.value));
        RC_ASSERT(closed_forms(model, every_payoff()).trades.size() == every_payoff().size());
      },
      60);
}

TEST(EquityBooks, BadInputIsRefusedByName) {
  Context context = Context::cpu();
  const auto pricing = [&](const EquityModel& model, const Option& option,
                           const Simulation& simulation = {}) {
    return [=, &context] { price(context, model, std::vector{option}, simulation); };
  };
  const Option good{.id = "x", .expiry = 1};
  EXPECT_THAT(pricing(BlackScholes{.volatility = 0.2}, good), Refuses("spot"));
  EXPECT_THAT(pricing(BlackScholes{100, 5, 0, 0.2}, good), Refuses("rate", "decimal"));
  EXPECT_THAT(pricing(BlackScholes{100, 0, 0, NAN}, good), Refuses("volatility"));
  EXPECT_THAT(pricing(Heston{100, 0, 0, 0.04, 1, 0.04, 0.3, -70}, good), Refuses("rho"));
  EXPECT_THAT(pricing(heston, {.id = "x", .expiry = -1}), Refuses("'x'", "expiry"));
  EXPECT_THAT(pricing(heston, {.expiry = 1, .strike = -5}), Refuses("strike"));
  EXPECT_THAT(pricing(heston, {.type = asian, .expiry = 1}), Refuses("dates"));
  EXPECT_THAT(pricing(heston, {.type = asian, .expiry = 1, .fixings = {0}}), Refuses("fixing"));
  EXPECT_THAT(pricing(heston, {.type = barrier, .expiry = 1, .dates = 4}), Refuses("barrier"));
  EXPECT_THAT(pricing(heston, {.expiry = 100}, {.steps_per_year = 1e4}), Refuses("steps"));
  EXPECT_THAT(pricing(heston, good, {.target_error = 0.0}), Refuses("target_error"));
  EXPECT_THAT(pricing(heston, good, {.ladder = {0.01}}), Refuses("ladder"));
}

}  // namespace
}  // namespace gridstride
