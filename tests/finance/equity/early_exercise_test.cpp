/// The finite-difference pricer of early exercise, against QuantLib, a tree and exact bounds.
#include "finance/equity/grid/early_exercise.hpp"

#include <thread>

#include "finance/equity/closed_form.hpp"
#include "support/checks.hpp"

namespace gridstride::finance::equity {
namespace {

using gridstride::testing::check_property;

Option american_at(OptionSide side, double expiry, double strike) {
  return {.type = OptionType::american, .side = side, .expiry = expiry, .strike = strike};
}

Option bermudan_at(OptionSide side, double expiry, double strike, int dates) {
  return {.type = OptionType::bermudan, .side = side, .expiry = expiry, .strike = strike, .dates = dates};
}

std::vector<GridValue> grid_values(const EquityModel& model, const std::vector<Option>& book, Greeks greeks,
                                   double steps_per_year = 0, int threads = 1) {
  return value_early_exercise(model, make_contracts(model, book), steps_per_year, greeks, threads,
                              TrainingWatch([](double) {}));
}

/// One option's results in money.
struct GridQuote {
  GridQuote(const EquityModel& model, const Option& option, Greeks greeks, double steps_per_year = 0)
      : spot(spot_and_carry(model).spot), value(grid_values(model, {option}, greeks, steps_per_year)[0]) {}

  [[nodiscard]] double price() const { return spot * value.sensitivities[worth]; }
  [[nodiscard]] double greek(EquityGreek greek) const {
    return spot * greek_from(value.sensitivities, greek, spot);
  }

  double spot;
  GridValue value;
};

auto within_share(double expected, double share) {
  return ::testing::DoubleNear(expected, share * std::abs(expected));
}

/// A binomial tree whose last step is the Black-Scholes formula (Broadie and Detemple 1996). It may be
/// exercised at every multiple of `stride` steps, but not today.
double smoothed_tree(const BlackScholes& model, const Option& option, int steps, int stride) {
  const double sign = option.side == OptionSide::call ? 1 : -1;
  const double strike = option.strike.value_or(0);
  const double length = option.expiry / steps;
  const double move = model.volatility * std::sqrt(length);
  const double growth = std::exp((model.rate - model.dividend) * length);
  const double discount = std::exp(-model.rate * length);
  const double up = (growth - std::exp(-move)) / (2 * std::sinh(move));
  std::vector<double> spots;
  for (int k = -steps; k <= steps; ++k) spots.push_back(model.spot * std::exp(k * move));
  const auto formula = [&](double spot) {
    const double d = (std::log(spot * growth / strike) / move) + (move / 2);
    return sign * ((spot * growth * testing::normal_cdf(sign * d)) -
                   (strike * testing::normal_cdf(sign * (d - move))));
  };
  std::vector<double> values(steps);
  for (int step = steps - 1; step >= 0; --step) {
    for (int k = 0; k <= step; ++k) {
      const double spot = spots[steps - step + (2 * k)];
      values[k] =
          discount * (step == steps - 1 ? formula(spot) : (up * values[k + 1]) + ((1 - up) * values[k]));
      if (step > 0 && step % stride == 0) values[k] = std::max(values[k], sign * (spot - strike));
    }
  }
  return values[0];
}

/// With no dates, the option is American.
double extrapolated_tree(const BlackScholes& model, const Option& option, int steps, int dates) {
  const auto tree = [&](int count) {
    return smoothed_tree(model, option, count, dates > 0 ? count / dates : 1);
  };
  return (2 * tree(2 * steps)) - tree(steps);
}

TEST(EarlyExerciseGrid, MatchesTreesUnderBlackScholes) {
  using enum OptionSide;
  const std::vector<std::pair<BlackScholes, Option>> cases{
      {{100, 0.05, 0.01, 0.25}, american_at(put, 1, 105)},
      {{100, 0.02, 0.06, 0.3}, american_at(call, 2, 90)},
      {{100, 0.05, 0, 0.2}, bermudan_at(put, 1, 100, 4)},
      {{100, 0.03, 0.07, 0.2}, bermudan_at(call, 3, 110, 12)},
      // These have two exercise boundaries. The spot is above both, and then below both.
      {{100, -0.01, -0.04, 0.1}, american_at(put, 3, 100)},
      {{100, -0.02, -0.04, 0.08}, american_at(put, 3, 205)},
      {{100, -0.04, -0.01, 0.1}, american_at(call, 3, 100)}};
  for (const auto& [model, option] : cases) {
    EXPECT_THAT(GridQuote(model, option, Greeks::none).price(),
                within_share(extrapolated_tree(model, option, 600, option.dates), 1e-4));
  }
}

TEST(EarlyExerciseGrid, ADenseScheduleMatchesATreeWithEveryDate) {
  const BlackScholes model{100, 0.08, 0, 0.2};
  const Option bermudan = bermudan_at(OptionSide::put, 1, 100, 150);
  const double expected = extrapolated_tree(model, bermudan, 1500, 150);
  EXPECT_THAT(GridQuote(model, bermudan, Greeks::none).price(), within_share(expected, 1e-4));
  EXPECT_THAT(GridQuote(model, american_at(OptionSide::put, 1, 100), Greeks::none, 150).price(),
              within_share(expected, 1e-4));
}

// The expected values are the independent answers of the acceptance case "a short American".
TEST(EarlyExerciseGrid, GivesGreeksCloseToTheBoundary) {
  const GridQuote quote(BlackScholes{100, 0.05, 0, 0.2}, american_at(OptionSide::put, 30.0 / 365, 108),
                        Greeks::all);
  EXPECT_THAT(quote.price(), within_share(8.0598044, 1e-6));
  EXPECT_THAT(quote.greek(EquityGreek::spot), within_share(-0.9352204, 1e-4));
  EXPECT_THAT(quote.greek(EquityGreek::gamma), within_share(0.0387193, 1e-3));
  EXPECT_THAT(quote.greek(EquityGreek::volatility), within_share(3.33262, 5e-3));
  EXPECT_THAT(quote.greek(EquityGreek::rate), within_share(-2.28486, 5e-3));
}

TEST(EarlyExerciseGrid, ALongAmericanIsMertonsPerpetualPut) {
  const double power = 2 * 0.15 / (0.2 * 0.2);
  const double boundary = 100 * power / (1 + power);
  const double expected = (100 - boundary) * std::pow(100 / boundary, -power);
  const GridQuote quote(BlackScholes{100, 0.15, 0, 0.2}, american_at(OptionSide::put, 100, 100),
                        Greeks::none);
  EXPECT_THAT(quote.price(), within_share(expected, 5e-5));
}

// The expected values are from QuantLib 1.29's FdHestonVanillaEngine, extrapolated in time and in space from
// a grid of 200 x 200 x 80.
TEST(EarlyExerciseGrid, MatchesQuantLibOnAChainOfHestonAmericans) {
  const std::vector<Option> book{american_at(OptionSide::put, 0.25, 110),
                                 american_at(OptionSide::put, 0.25, 100),
                                 american_at(OptionSide::put, 0.25, 90)};
  const std::vector<double> expected{11.45092, 5.20021, 1.73272};
  const auto values = grid_values(Heston{100, 0.1, 0, 0.0625, 5, 0.16, 0.9, 0.1}, book, Greeks::none);
  for (std::size_t k = 0; k < book.size(); ++k)
    EXPECT_THAT(100 * values[k].sensitivities[worth], within_share(expected[k], 1e-4));
}

// The expected values are from QuantLib 1.29's FdHestonVanillaEngine, extrapolated from grids of 200 x 400 x
// 100 and 400 x 800 x 200.
TEST(EarlyExerciseGrid, MatchesQuantLibOnAHestonCallFarPastFeller) {
  const GridQuote quote(Heston{100, 0.02, 0.05, 0.0253, 1.81, 0.0817, 0.96, -0.73},
                        bermudan_at(OptionSide::call, 1, 95, 4), Greeks::delta);
  EXPECT_THAT(quote.price(), within_share(8.70082, 1e-4));
  EXPECT_THAT(quote.greek(EquityGreek::spot), within_share(0.70318, 1e-3));
  EXPECT_THAT(quote.greek(EquityGreek::gamma), within_share(0.019807, 5e-3));
}

TEST(EarlyExerciseGrid, HestonGreeksAreTheSlopesOfThePrice) {
  const Heston model{100, 0.03, 0.06, 0.05, 2, 0.07, 0.4, -0.5};
  const Option option = bermudan_at(OptionSide::call, 1, 95, 3);
  const GridQuote quote(model, option, Greeks::all);
  using enum EquityGreek;
  const std::vector<std::pair<EquityGreek, double Heston::*>> inputs{
      {rate, &Heston::rate},   {dividend, &Heston::dividend}, {v0, &Heston::v0},
      {kappa, &Heston::kappa}, {theta, &Heston::theta},       {xi, &Heston::xi},
      {rho, &Heston::rho}};
  for (const auto& [greek, input] : inputs) {
    Heston bumped = model;
    const double bump = 0.005 * model.*input;
    bumped.*input += bump;
    const double slope = (GridQuote(bumped, option, Greeks::none).price() - quote.price()) / bump;
    EXPECT_THAT(quote.greek(greek), within_share(slope, 0.01)) << greek_names[static_cast<int>(greek)];
  }
}

TEST(EarlyExerciseGrid, HestonWithAConstantVarianceIsBlackScholes) {
  const Option option = american_at(OptionSide::put, 1, 105);
  EXPECT_THAT(GridQuote(Heston{100, 0.05, 0, 0.04, 1, 0.04, 0, 0}, option, Greeks::none).price(),
              within_share(GridQuote(BlackScholes{100, 0.05, 0, 0.2}, option, Greeks::none).price(), 1e-4));
}

TEST(EarlyExerciseGrid, IsExactlyTheExerciseValueInsideTheExerciseRegion) {
  const auto expect_exercised = [](const EquityModel& model, const Option& option, double steps_per_year) {
    const double sign = option.side == OptionSide::call ? 1 : -1;
    const Sensitivities expected{sign * (1 - option.strike.value_or(0)), sign, sign};
    EXPECT_EQ(grid_values(model, {option}, Greeks::delta, steps_per_year)[0].sensitivities, expected);
  };
  for (const double steps_per_year : {0, 252}) {
    expect_exercised(BlackScholes{1, 0.05, 0, 0.2}, american_at(OptionSide::put, 1, 1.5), steps_per_year);
    expect_exercised(BlackScholes{1, 0.05, 0, 0.2}, american_at(OptionSide::put, 1, 1e9), steps_per_year);
    expect_exercised(BlackScholes{1, 0.05, 0.03, 0.2}, american_at(OptionSide::call, 1, 0), steps_per_year);
  }
  expect_exercised(Heston{1, 0.05, 0, 0.04, 2, 0.04, 0.5, -0.7}, american_at(OptionSide::put, 1, 1.5), 0);
}

TEST(EarlyExerciseGrid, BitsDependOnNeitherThreadsNorTheBookNorTheGreeks) {
  using enum OptionSide;
  const std::vector<Option> book{bermudan_at(put, 0.5, 100, 2), bermudan_at(put, 0.5, 80, 2),
                                 american_at(call, 0.25, 100)};
  for (const EquityModel& model : {EquityModel(BlackScholes{100, 0.04, 0.02, 0.3}),
                                   EquityModel(Heston{100, 0.04, 0.02, 0.09, 2, 0.09, 0.3, -0.5})}) {
    const auto together = grid_values(model, book, Greeks::delta, 0, 3);
    EXPECT_EQ(grid_values(model, {book[0]}, Greeks::delta)[0].sensitivities, together[0].sensitivities);
    EXPECT_EQ(grid_values(model, {book[2]}, Greeks::none)[0].sensitivities[worth],
              together[2].sensitivities[worth]);
  }
}

TEST(EarlyExerciseGrid, ReportsFromTheCallingThreadAndCanBeCancelled) {
  const EquityModel model = BlackScholes{100, 0.05, 0, 0.2};
  std::vector<Option> book;
  for (int days = 1; days <= 40; ++days) book.push_back(american_at(OptionSide::put, days / 365.0, 100));
  double last = 0;
  const TrainingWatch watch([&, caller = std::this_thread::get_id()](double share) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_GE(share, last);
    last = share;
    if (share > 0.1) throw std::runtime_error("cancelled");
  });
  EXPECT_THROW(value_early_exercise(model, make_contracts(model, book), 0, Greeks::none, 2, watch),
               std::runtime_error);
}

template <class... Values>
double any_of_these(Values... values) {
  return *rc::gen::element(static_cast<double>(values)...);
}

/// Checks a random option against the bounds that hold under every model.
void check_bounds(const EquityModel& model) {
  const SpotAndCarry market = spot_and_carry(model);
  const double fastest = std::max(std::abs(market.rate), std::abs(market.carry()));
  const double expiry = std::min(any_of_these(1e-6, 0.01, 1, 100), 19.9 / fastest);
  const double strike = any_of_these(0, 1e-9, 0.5, 1, 1.001, 3, 1e9);
  const auto side = *rc::gen::element(OptionSide::call, OptionSide::put);
  const int dates = *rc::gen::element(0, 0, 2, expiry > 0.1 ? 100'000 : 5);
  Option option = dates > 0 ? bermudan_at(side, expiry, strike, dates) : american_at(side, expiry, strike);
  RC_PRE(is_early(make_contracts(model, {&option, 1})[0]));
  const auto [value, uncertainty] = grid_values(model, {option}, Greeks::none, any_of_these(0, 0, 1, 1e5))[0];

  RC_ASSERT(std::isfinite(uncertainty) && uncertainty >= 0);
  const double most = side == OptionSide::call ? std::max(1.0, std::exp(-market.dividend * expiry))
                                               : strike * std::max(1.0, std::exp(-market.rate * expiry));
  RC_ASSERT(value[worth] >= 0 && value[worth] <= most * (1 + 1e-9));
  if (dates == 0) RC_ASSERT(value[worth] >= (side == OptionSide::call ? 1 - strike : strike - 1));
  option.type = OptionType::european;
  if (const auto european = closed_forms(model, {&option, 1}).book)
    RC_ASSERT(value[worth] >= european->price - (1e-9 * std::max(most, strike)));
}

TEST(EarlyExerciseGrid, StaysWithinItsBoundsUnderExtremeBlackScholesModels) {
  check_property(
      [] {
        check_bounds(BlackScholes{1, any_of_these(-2, -0.01, 0, 0.05, 2), any_of_these(-2, -0.03, 0, 0.03, 2),
                                  any_of_these(1e-6, 0.01, 0.3, 8)});
      },
      50);
}

TEST(EarlyExerciseGrid, StaysWithinItsBoundsUnderExtremeHestonModels) {
  check_property(
      [] {
        const Heston model{.spot = 1,
                           .rate = any_of_these(-0.01, 0.05, 2),
                           .dividend = any_of_these(-2, 0, 0.03),
                           .v0 = any_of_these(0, 1e-8, 0.04, 10),
                           .kappa = any_of_these(0, 1, 1000),
                           .theta = any_of_these(0, 0.04, 10),
                           .xi = any_of_these(0, 1, 20),
                           .rho = any_of_these(-1, 0, 1)};
        RC_PRE(model.v0 > 0 || model.kappa * model.theta > 0);
        check_bounds(model);
      },
      8);
}

}  // namespace
}  // namespace gridstride::finance::equity
