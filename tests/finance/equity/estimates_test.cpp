/// Simulated prices and Greeks against exact ones, and whether their errors are true.
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference_equity.hpp"

namespace gridstride {
namespace {

using namespace testing;
using enum OptionType;
using enum OptionSide;
using EquityEstimates = OnBackend;

ClosedForm exact(const EquityModel& model, const std::vector<Option>& book) {
  return closed_forms(model, book).book.value_or(ClosedForm{.price = NAN});
}

/// Each error must be under `precision` of its value, and `bias` of it is allowed for the time step.
void expect_exact(const EquityResult& result, const ClosedForm& form, double precision, double bias) {
  EXPECT_TRUE(agrees(result.price, form.price, precision * form.price, bias * form.price));
  ASSERT_EQ(result.greeks.size(), form.greeks.size());
  for (const auto& [greek, value] : form.greeks)
    EXPECT_TRUE(agrees(result.greeks.at(greek), value, precision * std::abs(value), bias * std::abs(value)))
        << static_cast<int>(greek);
}

TEST_P(EquityEstimates, HestonIsRightWhetherOrNotFellersConditionHolds) {
  const std::vector<Option> book{{.expiry = 1, .strike = 110},
                                 {.type = digital, .side = put, .expiry = 0.5, .strike = 80, .notional = 3}};
  // The last has its variance's Greeks by differences.
  for (const double xi : {0.3, 0.6, 1.2}) {
    const Heston model{.spot = 100,
                       .rate = 0.03,
                       .dividend = 0.01,
                       .v0 = 0.04,
                       .kappa = 1.5,
                       .theta = 0.07,
                       .xi = xi,
                       .rho = -0.7};
    expect_exact(price(context(), model, book, {.paths = 1 << 16, .sampler = Sampler::sobol}),
                 exact(model, book), 0.05, 0.01);
  }
}

TEST_P(EquityEstimates, HestonWithAFixedVarianceIsBlackScholes) {
  const std::vector<Option> book{{.side = put, .expiry = 0.5, .strike = 95}};
  const ClosedForm form = exact(lognormal, book);
  for (const auto& [kappa, xi, rho] : {std::array{0.0, 0.0, 0.5}, {3, 1e-7, -0.5}, {1, 0, -1}}) {
    const EquityResult result =
        price(context(), Heston{100, 0.04, 0.015, 0.0625, kappa, 0.0625, xi, rho}, book, {.paths = 1 << 15});
    EXPECT_TRUE(agrees(result.price, form.price, 0.03));
    EXPECT_TRUE(agrees(result.greeks.at(EquityGreek::gamma), form.greeks.at(EquityGreek::gamma), 1e-3));
    EXPECT_EQ(result.warnings.size(), rho == -1 ? 1 : 0);
  }
}

TEST_P(EquityEstimates, EarlyExerciseAgreesWithATree) {
  const BlackScholes model{.spot = 36, .rate = 0.06, .dividend = 0.03, .volatility = 0.3};
  for (const Option& option :
       std::vector<Option>{{.type = american, .side = put, .expiry = 0.5, .strike = 40},
                           {.type = bermudan, .side = call, .expiry = 5, .strike = 25, .dates = 10}}) {
    const auto moved = [&](EquityGreek greek, double bump) {
      EquityModel other = model;
      input_of(other, greek) += bump;
      return tree_price(std::get<BlackScholes>(other), option, option.type == american ? 25 : option.dates);
    };
    const EquityResult result = price(context(), model, std::vector{option}, {.steps_per_year = 50});
    EXPECT_EQ(result.trades[0].method, Method::finite_differences);
    const double middle = moved(EquityGreek::spot, 0);
    EXPECT_TRUE(agrees(result.price, middle, 0, 0.001));
    for (const auto& [greek, estimate] : result.greeks) {
      // The spot moves from one of the tree's nodes to the next.
      const double bump =
          greek <= EquityGreek::gamma ? 2 * 36 * 0.3 * std::sqrt(option.expiry / 1500) : 0.003;
      const double expected = greek == EquityGreek::gamma
                                  ? (moved(greek, bump) - (2 * middle) + moved(greek, -bump)) / (bump * bump)
                                  : (moved(greek, bump) - moved(greek, -bump)) / (2 * bump);
      EXPECT_TRUE(agrees(estimate, expected, 0, 0.01 * std::abs(expected))) << static_cast<int>(greek);
    }
  }
}

TEST_P(EquityEstimates, AnAmericanDeepInTheMoneyIsExercisedToday) {
  const std::vector<Option> book{{.type = american, .side = put, .expiry = 0.2, .strike = 200}};
  for (const EquityModel& model :
       std::vector<EquityModel>{lognormal, Heston{100, 0.04, 0, 0.04, 2, 0.04, 0.3, -0.5}}) {
    const EquityResult result = price(context(), model, book, {});
    EXPECT_TRUE(agrees(result.price, 100, 0, 1e-12));
    EXPECT_TRUE(agrees(result.greeks.at(EquityGreek::spot), -1, 0, 1e-12));
    EXPECT_TRUE(agrees(result.greeks.at(EquityGreek::gamma), 0, 0, 1e-12));
  }
}

TEST_P(EquityEstimates, AnAmericanThatIsNeverExercisedEarlyHasTheEuropeansClosedForm) {
  const BlackScholes model{.spot = 100, .volatility = 0.2};
  const std::vector<Option> book{{.type = american, .expiry = 1}};
  const OptionPrice found = price(context(), model, book).trades[0];
  EXPECT_TRUE(agrees(found.price, 100 * std::erf(0.1 / std::numbers::sqrt2), 0, 1e-10));
  EXPECT_EQ(found.upper, found.price);
  EXPECT_EQ(found.method, Method::exact);
}

TEST_P(EquityEstimates, VarianceReductionLowersTheError) {
  const std::vector<Option> book{{.type = asian, .expiry = 1, .strike = 95, .dates = 12}};
  const auto run = [&](bool antithetic, bool controlled) {
    return price(context(), lognormal, book,
                 {.paths = 1 << 16,
                  .greeks = Greeks::none,
                  .antithetic = antithetic,
                  .control_variates = controlled})
        .price;
  };
  const double plain = run(false, false).error.value_or(0);
  const Estimate controlled = run(false, true);
  EXPECT_LT(controlled.error, plain / 15);
  EXPECT_TRUE(agrees(run(true, false), controlled.value, 0.7 * plain));
  EXPECT_TRUE(agrees(run(false, false), controlled.value, plain));
}

TEST_P(EquityEstimates, IntervalsHoldTheExactValueNineteenTimesInTwenty) {
  // The last trade is its own control on all but the rarest paths.
  const std::vector<Option> book{
      {.type = digital, .expiry = 1, .strike = 105, .notional = 20},
      {.side = put, .expiry = 0.5, .strike = 100},
      {.type = asian, .expiry = 1, .strike = 100, .dates = 4, .average = Average::geometric},
      {.expiry = 0.25, .strike = 60}};
  const ClosedForms forms = closed_forms(lognormal, book);
  const ClosedForm whole = exact(lognormal, book);
  constexpr int seeds = 200;
  for (Simulation simulation :
       std::vector<Simulation>{{.paths = 4096, .control_variates = false},
                               {.paths = 4096},
                               {.paths = 5000, .antithetic = true},
                               {.paths = 4096, .sampler = Sampler::sobol, .control_variates = false},
                               {.paths = 4096, .sampler = Sampler::sobol, .antithetic = true},
                               {.target_error = 0.04}}) {
    std::vector<int> held(1 + book.size() + whole.greeks.size());
    for (simulation.seed = 1; simulation.seed <= seeds; ++simulation.seed) {
      const EquityResult result = price(context(), lognormal, book, simulation);
      auto count = held.begin();
      const auto score = [&](const Estimate& estimate, double value) {
        *count++ += holds(estimate, value) ? 1 : 0;
      };
      score(result.price, whole.price);
      for (std::size_t t = 0; t < book.size(); ++t)
        score(result.trades[t].price, forms.trades[t].value_or(ClosedForm{}).price);
      for (const auto& [greek, value] : whole.greeks) score(result.greeks.at(greek), value);
    }
    // 190 are expected, with a deviation of 3. Sobol's Greeks are so exact that the allowance for a rare path
    // is most of their errors.
    const int most = simulation.sampler == Sampler::sobol ? seeds : seeds - 1;
    EXPECT_THAT(held, ::testing::Each(::testing::AllOf(::testing::Ge(178), ::testing::Le(most))));
  }
}

ON_BOTH_DEVICES(EquityEstimates);

}  // namespace
}  // namespace gridstride
