/// Payoffs that a plain sample misjudges: those with heavy tails, rare ones, and certain ones.
#include <random>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference_equity.hpp"

namespace gridstride {
namespace {

using namespace testing;
using enum OptionType;
using enum OptionSide;
using EquityTails = OnBackend;

/// The spot's variance is infinite after about a year.
const Heston explosive{100, 0.02, 0.01, 0.04, 0.3, 0.04, 1.5, 0.8};
/// Its tail is heavy too, but its Greeks are pathwise.
const Heston wide{100, 0.02, 0.01, 0.3, 1.5, 0.25, 0.7, 0.6};
/// Its Greeks by the variance's parameters are differences.
const Heston wider{100, 0.02, 0.01, 0.3, 0.8, 0.2, 0.9, 0.6};
const BlackScholes volatile_share{100, 0.02, 0.01, 1.5};

void expect_closed_form(Context& context, const EquityModel& model, const std::vector<Option>& book,
                        const std::vector<Option>& equivalent, Greeks greeks) {
  const ClosedForm exact = closed_forms(model, equivalent).book.value_or(ClosedForm{});
  const EquityResult result = price(context, model, book, {.paths = 1 << 14, .greeks = greeks});
  EXPECT_TRUE(agrees(result.price, exact.price, 0.03 * exact.price));
  for (const auto& [greek, estimate] : result.greeks) {
    const double value = exact.greeks.at(greek);
    EXPECT_TRUE(agrees(estimate, value, 0.5 * std::abs(value) + 0.01, 0.003 * std::abs(value)))
        << static_cast<int>(greek);
  }
}

TEST_P(EquityTails, AHeavyTailedCallHasItsClosedFormsPriceAndGreeks) {
  const std::vector<Option> book{{.expiry = 4, .strike = 120}, {.side = put, .expiry = 2, .strike = 90}};
  expect_closed_form(context(), explosive, book, book, Greeks::delta);
  expect_closed_form(context(), wide, book, book, Greeks::all);
  expect_closed_form(context(), wider, book, book, Greeks::all);
  expect_closed_form(context(), volatile_share, book, book, Greeks::all);
  const std::vector<Option> geometric{{.type = asian,
                                       .expiry = 10,
                                       .strike = 20,
                                       .dates = 5,
                                       .average = Average::geometric,
                                       .fixings = {90}}};
  expect_closed_form(context(), volatile_share, geometric, geometric, Greeks::all);
}

TEST_P(EquityTails, KnockInsAndKnockOutsAddUpToAHeavyTailedCall) {
  const auto knocked = [](double level, Knock knock) {
    return Option{.type = barrier, .expiry = 4, .strike = 110, .dates = 4, .barrier = level, .knock = knock};
  };
  const std::vector<Option> book{knocked(80, Knock::down_in), knocked(80, Knock::down_out),
                                 knocked(150, Knock::up_in), knocked(150, Knock::up_out)};
  for (const EquityModel& model : std::vector<EquityModel>{explosive, volatile_share})
    expect_closed_form(context(), model, book, {{.expiry = 4, .strike = 110, .notional = 2}}, Greeks::delta);
}

TEST_P(EquityTails, RewrittenCallsAgreeWithPlainOnesWhereTheTailIsOnlyJustHeavy) {
  const Heston model{100, 0.03, 0.01, 0.25, 2, 0.25, 0.3, 0.2};
  const std::vector<Option> book{{.type = asian, .expiry = 4, .strike = 110, .dates = 4},
                                 {.type = asian, .expiry = 4, .dates = 4, .average = Average::geometric},
                                 {.type = barrier, .expiry = 4, .dates = 4, .barrier = 70}};
  // Replayed draws take the payoffs as they are written.
  Normals normals{.paths = 1 << 15, .steps = 32, .factors = 2};
  std::mt19937 random(3);  // NOLINT(*-random-generator-seed): the same draws every time
  std::normal_distribution<double> normal;
  normals.values.resize(normals.paths * normals.steps * normals.factors);
  std::ranges::generate(normals.values, [&] { return normal(random); });
  const EquityResult plain = price(context(), model, book, {.normals = normals, .steps_per_year = 8});
  const EquityResult rewritten =
      price(context(), model, book, {.paths = 1 << 16, .sampler = Sampler::sobol, .steps_per_year = 8});
  for (std::size_t t = 0; t < book.size(); ++t) {
    EXPECT_TRUE(agrees(plain.trades[t].price, rewritten.trades[t].price.value, 1));
    EXPECT_LT(rewritten.trades[t].price.error, 0.1);
  }
  for (const auto& [greek, estimate] : plain.greeks)
    EXPECT_TRUE(agrees(estimate, rewritten.greeks.at(greek).value, 15)) << static_cast<int>(greek);
}

TEST_P(EquityTails, IntervalsHoldARarePayoff) {
  // The first differs from its control, the European, on about one path in 10,000. The second pays on one in
  // 8,000.
  const std::vector<Option> book{{.type = barrier, .expiry = 1, .strike = 160, .dates = 12, .barrier = 85},
                                 {.type = digital, .expiry = 1, .strike = 250}};
  // The barrier's value is by quadrature from date to date.
  const std::array exact{0.456835, closed_forms(lognormal, book).trades[1].value_or(ClosedForm{}).price};
  std::array held{0, 0};
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    const auto trades =
        price(context(), lognormal, book, {.paths = 4096, .seed = seed, .greeks = Greeks::none}).trades;
    for (const int t : {0, 1}) held[t] += holds(trades[t].price, exact[t]) ? 1 : 0;
  }
  EXPECT_THAT(held, ::testing::Each(::testing::Ge(89)));
}

TEST_P(EquityTails, APayoffWithNoVolatilityHasOneValueInEveryPrecision) {
  const double forward = 100 * std::exp(0.03);
  const double discount = std::exp(-0.05);
  const std::vector<std::pair<Option, double>> cases{
      {{.type = digital, .expiry = 1, .strike = forward}, 0},
      {{.type = digital, .expiry = 1, .strike = forward * (1 - 1e-10)}, discount},
      {{.type = digital, .side = put, .expiry = 1, .strike = forward * (1 + 1e-10)}, discount},
      {{.type = barrier, .expiry = 1, .strike = 90, .dates = 2, .barrier = forward, .knock = Knock::up_out},
       0},
      {{.type = barrier, .expiry = 1, .strike = 90, .dates = 2, .barrier = 101}, discount * (forward - 90)},
      {{.type = asian, .expiry = 1, .strike = 90, .dates = 2},
       discount * (((100 * std::exp(0.015)) + forward) / 2 - 90)},
      {{.type = american, .side = put, .expiry = 1, .strike = 110}, 10},
      {{.type = bermudan, .side = put, .expiry = 1, .strike = 110, .dates = 2},
       (110 * std::exp(-0.025)) - (100 * std::exp(-0.01))},
      // It is exercised when the dividend has grown to the interest on the strike, at a spot of 250.
      {{.type = american, .expiry = 50, .strike = 100}, 150 * std::pow(2.5, -0.05 / 0.03)}};
  for (const EquityModel& model :
       std::vector<EquityModel>{BlackScholes{100, 0.05, 0.02, 0}, Heston{100, 0.05, 0.02, 0, 1, 0, 0.5, 0}}) {
    for (const auto& [option, value] : cases) {
      for (const Precision precision : {Precision::f32, Precision::f64}) {
        const OptionPrice found =
            price(context(), model, std::vector{option}, {.paths = 64, .precision = precision}).trades[0];
        EXPECT_TRUE(agrees(found.price, value, 0, 1e-11));
        EXPECT_EQ(found.method, Method::exact);
      }
    }
  }
}

ON_BOTH_DEVICES(EquityTails);

}  // namespace
}  // namespace gridstride
