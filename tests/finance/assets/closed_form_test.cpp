/// Prices and Greeks on a market, against closed forms and the engine for one share.
#include "support/assets.hpp"
#include "support/backends.hpp"
#include "support/estimates.hpp"

namespace gridstride {
namespace {

using namespace testing;
using MarketClosedForms = OnBackend;

/// Whether an estimate agrees with the exact value, and has an error under this share of it.
::testing::AssertionResult matches(const Estimate& estimate, double exact, double share, double bias = 1e-3) {
  return agrees(estimate, exact, share * std::abs(exact), bias * std::abs(exact));
}

MarketResult price_one(Context& context, const EquityMarket& market, const Option& option,
                       std::int64_t paths = 200'000) {
  return price(context, market, std::span(&option, 1), {.paths = paths});
}

TEST_P(MarketClosedForms, AnExchangeOptionHasMargrabesGreeks) {
  struct Terms {
    double a = 100, b = 45, vol_a = 0.3, vol_b = 0.2, rho = 0.4, yield_a = 0.02, expiry = 1.5;
  };
  const auto margrabe = [](const Terms& t) {
    const double variance = (t.vol_a * t.vol_a) + (t.vol_b * t.vol_b) - (2 * t.rho * t.vol_a * t.vol_b);
    return black_call(t.a * std::exp(-t.yield_a * t.expiry), 2 * t.b, std::sqrt(variance * t.expiry));
  };
  const auto moving = [&](double Terms::* member, Terms terms = {}) {
    return [=](double shift) {
      Terms moved = terms;
      moved.*member += shift;
      return margrabe(moved);
    };
  };
  const EquityMarket market{
      .assets = {{.name = "A", .spot = 100, .dividend = 0.02, .dynamics = ConstantVolatility{0.3}},
                 {.name = "idle", .spot = 7, .dynamics = ConstantVolatility{0.5}},
                 {.name = "B", .spot = 45, .dynamics = ConstantVolatility{0.2}}},
      .rate = 0.05,
      .correlation = {0.4}};
  const MarketResult result = price_one(
      context(), market, {.expiry = 1.5, .strike = 0, .underlying = {"A", "B"}, .weights = {1, -2}});
  const auto& greeks = result.greeks;
  EXPECT_TRUE(matches(result.price, margrabe({}), 0.002, 0));
  EXPECT_TRUE(matches(greek(greeks, "spot", 0), slope_of(moving(&Terms::a)), 0.004));
  EXPECT_TRUE(matches(greek(greeks, "spot", 2), slope_of(moving(&Terms::b)), 0.004));
  EXPECT_TRUE(matches(greek(greeks, "gamma", 0), bend_of(moving(&Terms::a)), 0.01));
  EXPECT_TRUE(matches(greek(greeks, "gamma", 2), bend_of(moving(&Terms::b)), 0.01));
  const double cross =
      slope_of([&](double shift) { return slope_of(moving(&Terms::a, {.b = 45 + shift}), 0.01); }, 0.01);
  EXPECT_TRUE(matches(greek(greeks, "cross_gamma", {}, "A/B"), cross, 0.01));
  EXPECT_TRUE(matches(greek(greeks, "volatility", 0), slope_of(moving(&Terms::vol_a)), 0.01));
  EXPECT_TRUE(matches(greek(greeks, "dividend", 0), slope_of(moving(&Terms::yield_a)), 0.004));
  EXPECT_TRUE(matches(greek(greeks, "correlation", {}, "A/B"), slope_of(moving(&Terms::rho)), 0.015));
  EXPECT_TRUE(matches(greek(greeks, "time_decay"), -slope_of(moving(&Terms::expiry)) / 365, 0.01));
  EXPECT_NEAR(greek(greeks, "rate").value, 0, 1e-3);
  EXPECT_EQ(greek(greeks, "spot", 1).value, 0);
  EXPECT_EQ(greek(greeks, "correlation", {}, "A/idle").value, 0);
}

TEST_P(MarketClosedForms, ABasketHasChoisValueAndTheBestAndWorstOfTwoAddUp) {
  EquityMarket market{.correlation = {0.5}};
  for (const char* name : {"A", "B", "C", "D"})
    market.assets.push_back({.name = name, .spot = 100, .dynamics = ConstantVolatility{0.4}});
  const std::vector<Option> book{
      {.expiry = 5, .underlying = {"A", "B", "C", "D"}, .weights = std::vector(4, 0.25)},
      {.expiry = 1, .underlying = {"A", "C"}, .combine = Combine::best},
      {.expiry = 1, .underlying = {"A", "C"}, .combine = Combine::worst}};
  const MarketResult result =
      price(context(), market, book, {.greeks = Greeks::none, .sampler = Sampler::sobol});
  EXPECT_TRUE(matches(result.trades[0].price, 28.007370, 0.002, 0));
  const Estimate& best = result.trades[1].price;
  const Estimate& worst = result.trades[2].price;
  EXPECT_TRUE(matches({best.value + worst.value, best.error.value_or(1) + worst.error.value_or(1)},
                      2 * black_call(100, 100, 0.4), 0.004, 0));
}

TEST_P(MarketClosedForms, AssetsThatMoveAsOneHaveAnExactPriceAndNoGamma) {
  const EquityMarket market{.assets = {{.name = "A", .spot = 100, .dynamics = ConstantVolatility{0.3}},
                                       {.name = "B", .spot = 80, .dynamics = ConstantVolatility{0.3}}},
                            .correlation = {1}};
  const MarketResult result =
      price_one(context(), market, {.expiry = 1, .strike = 20, .underlying = {"A", "B"}, .weights = {1, -1}});
  const auto exact = [](double shift) { return black_call(20, 20, 0.3 * std::sqrt(1 - shift)); };
  EXPECT_TRUE(matches(result.price, exact(0), 0.003, 0));
  EXPECT_TRUE(matches(greek(result.greeks, "time_decay"), slope_of(exact) / 365, 0.01));
  EXPECT_THROW(greek(result.greeks, "gamma", 0), std::out_of_range);
  EXPECT_EQ(result.warnings.size(), 1U);
}

/// A down-and-out call with a rebate at the touch, by the method of images (Reiner and Rubinstein, 1991).
double down_and_out(double spot, double volatility, double rate, double expiry) {
  constexpr double strike = 100;
  constexpr double level = 92;
  constexpr double rebate = 3;
  const double deviation = volatility * std::sqrt(expiry);
  const double mu = ((rate - 0.01) / (volatility * volatility)) - 0.5;
  const double lambda = std::sqrt((mu * mu) + (2 * rate / (volatility * volatility)));
  const auto call = [&](double from) {
    return std::exp(-rate * expiry) * black_call(from * std::exp((rate - 0.01) * expiry), strike, deviation);
  };
  const auto touch = [&](double root) {
    return std::pow(level / spot, mu + root) *
           normal_below((std::log(level / spot) / deviation) + (root * deviation));
  };
  return call(spot) - (std::pow(level / spot, 2 * mu) * call(level * level / spot)) +
         (rebate * (touch(lambda) + touch(-lambda)));
}

TEST_P(MarketClosedForms, AContinuousBarrierHasReinerAndRubinsteinsGreeks) {
  const BlackScholes model{.spot = 100, .rate = 0.05, .dividend = 0.01, .volatility = 0.25};
  const EquityMarket market{.assets = {{.spot = 100, .dividend = 0.01, .dynamics = ConstantVolatility{0.25}}},
                            .rate = 0.05};
  const Option option{.type = OptionType::barrier,
                      .expiry = 0.75,
                      .strike = 100,
                      .barrier = 92,
                      .monitoring = Monitoring::continuous,
                      .rebate = 3};
  const MarketResult result = price_one(context(), market, option);
  const auto by_spot = [](double shift) { return down_and_out(100 + shift, 0.25, 0.05, 0.75); };
  EXPECT_TRUE(matches(result.price, by_spot(0), 0.003, 2e-4));
  EXPECT_TRUE(matches(greek(result.greeks, "spot", 0), slope_of(by_spot), 0.006));
  EXPECT_TRUE(agrees(greek(result.greeks, "gamma", 0), bend_of(by_spot), 0.0008));
  EXPECT_TRUE(agrees(greek(result.greeks, "time_decay"),
                     slope_of([](double shift) { return down_and_out(100, 0.25, 0.05, 0.75 - shift); }) / 365,
                     0.0008));
  EXPECT_TRUE(matches(greek(result.greeks, "volatility", 0),
                      slope_of([](double shift) { return down_and_out(100, 0.25 + shift, 0.05, 0.75); }),
                      0.05));
  EXPECT_TRUE(matches(greek(result.greeks, "rate"),
                      slope_of([](double shift) { return down_and_out(100, 0.25, 0.05 + shift, 0.75); }),
                      0.01));

  EXPECT_THROW(price(context(), model, std::span(&option, 1)), InputError);

  std::vector book(4, option);
  book[0].touched = book[1].touched = true;
  book[1].knock = book[3].knock = Knock::down_in;
  book[2].barrier = book[3].barrier = 101;
  const MarketResult past = price(context(), market, book, {.greeks = Greeks::none});
  const double european = std::exp(-0.0375) * black_call(100 * std::exp(0.03), 100, 0.25 * std::sqrt(0.75));
  EXPECT_EQ(past.trades[0].price, (Estimate{0, 0}));
  EXPECT_TRUE(matches(past.trades[1].price, european, 0.003, 0));
  EXPECT_EQ(past.trades[2].price, (Estimate{3, 0}));
  EXPECT_EQ(past.trades[3].price, past.trades[1].price);
}

TEST_P(MarketClosedForms, ARebateIsDiscountedFromItsTouch) {
  // The call cannot pay, and the barrier is so near that most paths touch it within the first step.
  const auto one_touch = [](double spot, double rate, double expiry) {
    const double deviation = 0.3 * std::sqrt(expiry);
    const double mu = (rate / 0.09) - 0.5;
    const double lambda = std::sqrt((mu * mu) + (2 * rate / 0.09));
    const auto term = [&](double root) {
      return std::pow(101 / spot, mu + root) *
             normal_below(-(std::log(101 / spot) / deviation) - (root * deviation));
    };
    return 100 * (term(lambda) + term(-lambda));
  };
  const EquityMarket market{.assets = {{.spot = 100, .dynamics = ConstantVolatility{0.3}}}, .rate = 0.3};
  const MarketResult result = price_one(context(), market,
                                        {.type = OptionType::barrier,
                                         .expiry = 1,
                                         .strike = 500,
                                         .barrier = 101,
                                         .knock = Knock::up_out,
                                         .monitoring = Monitoring::continuous,
                                         .rebate = 100});
  EXPECT_TRUE(agrees(result.price, one_touch(100, 0.3, 1), 0.02));
  EXPECT_TRUE(agrees(greek(result.greeks, "gamma", 0),
                     bend_of([&](double shift) { return one_touch(100 + shift, 0.3, 1); }), 0.003));
  EXPECT_TRUE(agrees(greek(result.greeks, "time_decay"),
                     slope_of([&](double shift) { return one_touch(100, 0.3, 1 - shift); }) / 365, 0.003));
}

TEST_P(MarketClosedForms, ADividendAtExpiryCanTouchAContinuousBarrier) {
  // Before the drop of 3, this is a put struck at 103 that pays above 83, less its image in the barrier.
  const auto exact = [](double shift) {
    const auto paid = [](double spot) {
      const auto digital = [&](double strike) {
        return normal_below((std::log(spot / strike) / 0.25) - 0.125);
      };
      return (20 * digital(83)) - black_call(spot, 83, 0.25) + black_call(spot, 103, 0.25);
    };
    return paid(100 + shift) - ((100 + shift) / 80 * paid(80 * 80 / (100 + shift)));
  };
  const EquityMarket market{
      .assets = {{.spot = 100, .dividends = {{1, 3}}, .dynamics = ConstantVolatility{0.25}}}};
  const MarketResult result = price_one(context(), market,
                                        {.type = OptionType::barrier,
                                         .side = OptionSide::put,
                                         .expiry = 1,
                                         .barrier = 80,
                                         .monitoring = Monitoring::continuous});
  EXPECT_TRUE(agrees(result.price, exact(0), 0.01));
  EXPECT_TRUE(agrees(greek(result.greeks, "spot", 0), slope_of(exact), 0.003));
}

TEST_P(MarketClosedForms, AContinuousBarrierUnderHestonNeedsFewSteps) {
  // The value is from QuantLib's finite differences. Without a correction for the skew, these steps add 7%.
  const EquityMarket market{.assets = {{.spot = 100, .dynamics = HestonVariance{0.04, 1.5, 0.05, 0.6, -0.7}}},
                            .rate = 0.04};
  const Option option{
      .type = OptionType::barrier, .expiry = 1, .barrier = 98, .monitoring = Monitoring::continuous};
  const Simulation simulation{.paths = 200'000, .greeks = Greeks::none, .steps_per_year = 50};
  EXPECT_TRUE(agrees(price(context(), market, std::span(&option, 1), simulation).price, 2.544, 0.02, 0.02));
}

TEST_P(MarketClosedForms, AnAssetWithNoVolatilityHasNoGamma) {
  const EquityMarket market{.assets = {{.spot = 100, .dynamics = ConstantVolatility{0}}}, .rate = 0.04};
  const MarketResult result = price_one(context(), market, {.expiry = 1, .strike = 90}, 100);
  EXPECT_NEAR(result.price.value, 100 - (90 * std::exp(-0.04)), 1e-4);
  EXPECT_THROW(greek(result.greeks, "gamma", 0), std::out_of_range);
  EXPECT_EQ(result.warnings.size(), 1U);
}

TEST_P(MarketClosedForms, GreeksThroughJumpsAreThoseOfConditionalMonteCarlo) {
  const BlackScholes model{.spot = 100, .rate = 0.03, .volatility = 0.25};
  const EquityMarket market{.assets = {{.spot = 100, .dynamics = ConstantVolatility{0.25}}}, .rate = 0.03};
  for (const Option& option :
       {Option{.type = OptionType::digital, .expiry = 0.5, .strike = 110},
        Option{.type = OptionType::barrier, .expiry = 1, .dates = 6, .barrier = 125, .knock = Knock::up_out},
        Option{.type = OptionType::barrier,
               .side = OptionSide::put,
               .expiry = 1,
               .dates = 12,
               .barrier = 80,
               .knock = Knock::down_in},
        Option{.type = OptionType::asian,
               .expiry = 1,
               .dates = 4,
               .average = Average::geometric,
               .fixings = {95, 104}}}) {
    const EquityResult expected =
        price(context(), model, std::span(&option, 1), {.paths = 400'000, .sampler = Sampler::sobol});
    const MarketResult result = price_one(context(), market, option, 400'000);
    EXPECT_TRUE(matches(result.price, expected.price.value, 0.004));
    EXPECT_TRUE(
        matches(greek(result.greeks, "spot", 0), expected.greeks.at(EquityGreek::spot).value, 0.15, 0.01));
    EXPECT_TRUE(
        matches(greek(result.greeks, "gamma", 0), expected.greeks.at(EquityGreek::gamma).value, 0.1, 0.02));
    EXPECT_TRUE(matches(greek(result.greeks, "volatility", 0),
                        expected.greeks.at(EquityGreek::volatility).value, 0.03, 0.005));
  }
}

TEST_P(MarketClosedForms, AForwardStartHasRubinsteinsValue) {
  const EquityMarket market{.assets = {{.spot = 80,
                                        .dividend_curve = {{0.5, 0.01}, {1.5, 0.03}},
                                        .dynamics = ConstantVolatility{0.2}}},
                            .rate = 0.04};
  const double each_unit = std::exp(-0.04) * black_call(1, 1.05, 0.2);
  const std::vector<Option> book{{.expiry = 1.5, .strike = 1.05, .start = 0.5},
                                 {.expiry = 1.5, .strike = 1.05, .start = 0.5, .performance = true}};
  const MarketResult result = price(context(), market, book, {.per_trade = true});
  EXPECT_TRUE(matches(result.trades[0].price, 80 * std::exp(-0.005) * each_unit, 0.005, 0));
  EXPECT_TRUE(matches(greek(result.trades[0].greeks, "spot", 0), std::exp(-0.005) * each_unit, 0.008));
  EXPECT_TRUE(matches(result.trades[1].price, std::exp(-0.02) * each_unit, 0.005, 0));
  EXPECT_NEAR(greek(result.trades[1].greeks, "spot", 0).value, 0, 1e-8);
}

TEST_P(MarketClosedForms, OneOfTwoHestonAssetsHasItsFourierGreeks) {
  const Heston model{100, 0.03, 0.01, 0.04, 1.8, 0.06, 0.9, -0.7};
  const EquityMarket market{
      .assets = {{.name = "A", .spot = 50, .dynamics = HestonVariance{0.09, 1, 0.09, 0.3, -0.5}},
                 {.name = "B",
                  .spot = 100,
                  .dividend = 0.01,
                  .dynamics = HestonVariance{0.04, 1.8, 0.06, 0.9, -0.7}}},
      .rate = 0.03,
      .correlation = {0.6}};
  const std::vector<Option> book{{.expiry = 0.5, .strike = 100, .underlying = {"B"}},
                                 {.expiry = 0.5, .notional = 0, .underlying = {"A"}}};
  const MarketResult result = price(context(), market, book, {.paths = 60'000, .steps_per_year = 50});
  const auto exact = [&](double expiry) {
    return closed_forms(model, std::vector{Option{.expiry = expiry, .strike = 100}})
        .book.value_or(ClosedForm{});
  };
  const ClosedForm expected = exact(0.5);
  EXPECT_TRUE(matches(result.price, expected.price, 0.005));
  using enum EquityGreek;
  for (const auto& [name, key] : std::map<std::string, EquityGreek>{
           {"spot", spot}, {"gamma", gamma}, {"v0", v0}, {"kappa", kappa}, {"theta", theta}, {"xi", xi}})
    EXPECT_TRUE(matches(greek(result.greeks, name, 1), expected.greeks.at(key), 0.08, 0.01)) << name;
  EXPECT_TRUE(agrees(greek(result.greeks, "rho", 1), expected.greeks.at(rho), 0.3));
  EXPECT_TRUE(agrees(greek(result.greeks, "correlation", {}, "A/B"), 0, 0.02));
  EXPECT_TRUE(matches(greek(result.greeks, "time_decay"),
                      slope_of([&](double shift) { return exact(0.5 - shift).price; }) / 365, 0.05, 0.01));
}

TEST_P(MarketClosedForms, ALocalVolatilityGivesTheDisplacedDiffusionsGreeks) {
  // The price plus 100 is lognormal. The rest of the price is a dividend in escrow, which is paid before
  // expiry.
  const auto local =
      sampled_volatility({0.25, 1}, 1.3, [](double /*time*/, double x) { return 0.12 * (1 + std::exp(-x)); });
  const EquityMarket market{.assets = {{.spot = 105, .dividends = {{0.6, 5}}, .dynamics = local}}};
  const auto exact = [](double shift, double expiry = 1) {
    return black_call(200 + shift, 190, 0.12 * std::sqrt(expiry));
  };
  const Option option{.expiry = 1, .strike = 90};
  const MarketResult result = price(context(), market, std::span(&option, 1), {}, {.spot = {-0.1}});
  EXPECT_TRUE(matches(result.price, exact(0), 0.002));
  EXPECT_TRUE(matches(greek(result.greeks, "spot", 0), slope_of(exact), 0.004));
  EXPECT_TRUE(matches(greek(result.greeks, "gamma", 0), bend_of(exact), 0.01, 0.005));
  EXPECT_TRUE(matches(greek(result.greeks, "time_decay"),
                      slope_of([&](double shift) { return exact(0, 1 - shift); }) / 365, 0.01, 0.005));
  EXPECT_TRUE(matches(result.spot_ladder.at(0).change, exact(-10.5) - exact(0), 0.003));
}

ON_BOTH_DEVICES(MarketClosedForms);

}  // namespace
}  // namespace gridstride
