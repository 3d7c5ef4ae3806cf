/// On given draws, against a reference that shares no code with the engine.
#include <random>

#include "core/gaussian.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference_equity.hpp"

namespace gridstride {
namespace {

using namespace testing;
using EquityPaths = OnBackend;

const Heston mild{.spot = 100,
                  .rate = 0.03,
                  .dividend = 0.01,
                  .v0 = 0.04,
                  .kappa = 2,
                  .theta = 0.05,
                  .xi = 0.3,
                  .rho = -0.7};
/// Its steps take both branches.
const Heston rough{.spot = 100,
                   .rate = -0.01,
                   .dividend = 0.02,
                   .v0 = 0.01,
                   .kappa = 2.5,
                   .theta = 0.06,
                   .xi = 0.84,
                   .rho = 0.4};
const Heston wild{.spot = 100, .v0 = 0.04, .kappa = 0.5, .theta = 0.04, .xi = 1, .rho = -0.9};

Simulation replay(const EquityModel& model, int paths, Precision precision, Greeks greeks) {
  Normals normals{.paths = paths, .steps = months, .factors = std::holds_alternative<Heston>(model) ? 2 : 1};
  std::mt19937 random(3);  // NOLINT(*-random-generator-seed): the same draws every time
  std::normal_distribution<double> normal;
  normals.values.resize(paths * normals.steps * normals.factors);
  std::ranges::generate(normals.values, [&] { return normal(random); });
  return {.greeks = greeks, .precision = precision, .normals = normals, .steps_per_year = months};
}

TEST_P(EquityPaths, PricesAreTheTextbookPayoffs) {
  const std::vector<Option> book = every_payoff();
  for (const EquityModel& model : std::vector<EquityModel>{lognormal, mild, rough, wild}) {
    for (const auto& [precision, tolerance] : {std::pair(Precision::f64, 1e-7), {Precision::f32, 2e-5}}) {
      const Simulation simulation = replay(model, 301, precision, Greeks::none);
      const EquityResult result = price(context(), model, book, simulation);
      std::vector<Estimate> got;
      std::vector<double> expected;
      for (std::size_t t = 0; t < book.size(); ++t) {
        got.push_back(result.trades[t].price);
        expected.push_back(reference_price(model, book[t], simulation.normals.value_or(Normals{})));
      }
      EXPECT_TRUE(all_near(got, expected, tolerance));
    }
  }
}

TEST_P(EquityPaths, GreeksAreTheDerivativesOfTheAveragedPayoffs) {
  const std::vector<Option> book = every_payoff();
  for (const EquityModel& model : std::vector<EquityModel>{lognormal, mild, rough}) {
    Simulation simulation = replay(model, 9, Precision::f64, Greeks::all);
    const auto expected = reference_greeks(model, book, simulation.normals.value_or(Normals{}));
    for (const auto& [precision, tolerance] : {std::pair(Precision::f64, 2e-5), {Precision::f32, 1e-3}}) {
      simulation.precision = precision;
      const EquityGreeks greeks = price(context(), model, book, simulation).greeks;
      ASSERT_EQ(greeks.size(), expected.size());
      for (const auto& [greek, value] : expected)
        EXPECT_NEAR(greeks.at(greek).value, value, tolerance * std::abs(value)) << static_cast<int>(greek);
    }
  }
}

TEST_P(EquityPaths, CompanionsGiveCentralDifferencesOfTheAveragedPayoffs) {
  using enum EquityGreek;
  const std::vector<Option> book = every_payoff();
  Simulation simulation = replay(wild, 4, Precision::f64, Greeks::all);
  const Normals distinct = simulation.normals.value_or(Normals{});
  auto expected = reference_greeks(wild, book, distinct);
  for (const EquityGreek greek : {v0, kappa, theta, xi}) {
    EquityModel above = wild;
    EquityModel below = wild;
    const double width = (input_of(above, greek) *= 1.05) - (input_of(below, greek) *= 0.95);
    expected[greek] = (smoothed_price(above, book, distinct) - smoothed_price(below, book, distinct)) / width;
  }
  // Neighbouring paths are bumped to opposite sides, so each path is given twice.
  Normals twice{.paths = 2 * distinct.paths, .steps = months, .factors = 2};
  for (int path = 0; path < twice.paths; ++path)
    std::copy_n(&distinct.values[path / 2 * 2 * months], 2 * months, std::back_inserter(twice.values));
  simulation.normals = twice;
  for (const auto& [precision, tolerance] : {std::pair(Precision::f64, 2e-5), {Precision::f32, 2e-3}}) {
    simulation.precision = precision;
    const EquityGreeks greeks = price(context(), wild, book, simulation).greeks;
    for (const auto& [greek, value] : expected)
      EXPECT_NEAR(greeks.at(greek).value, value, tolerance * std::abs(value)) << static_cast<int>(greek);
  }
}

ON_EVERY_BACKEND(EquityPaths);

TEST(Gaussian, KeepsItsRelativeAccuracyInTheLowerTail) {
  check_property([] {
    const double x = *rc::gen::inRange(-8'000, 8'000) / 1024.0;
    RC_ASSERT(std::abs((gaussian(3 * x).cumulative / normal_cdf(3 * x)) - 1) < 1e-12);
    RC_ASSERT(std::abs((gaussian(static_cast<float>(x)).cumulative / normal_cdf(x)) - 1) < 5e-6);
  });
  EXPECT_EQ(gaussian(-1e30F).cumulative, 0);
  EXPECT_EQ(gaussian(1e30).cumulative, 1);
}

}  // namespace
}  // namespace gridstride
