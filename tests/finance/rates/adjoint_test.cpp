/// Prices and adjoint Greeks on replayed draws, against the plain reference and its complex-step derivatives.
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference_lmm.hpp"

namespace gridstride {
namespace {

using namespace testing;
using enum Scheme;

class Adjoint : public OnBackend {
 protected:
  /// Checks every `stride`-th Greek.
  void expect_reference(Case test, double f32_tolerance, int stride = 1) {
    std::vector<double> deltas;
    std::vector<double> vegas;
    for (int i = 0; i < test.model.periods; i += stride) deltas.push_back(reference_delta(test, i));
    for (int i = 0; i + 1 < test.model.periods; i += stride) vegas.push_back(reference_vega(test, i));
    const std::vector<double> prices = reference_prices(test);
    const auto sampled = [&](const std::vector<Estimate>& all) {
      std::vector<Estimate> some;
      for (std::size_t i = 0; i < all.size(); i += stride) some.push_back(all[i]);
      return some;
    };

    for (const Precision precision : {Precision::f64, Precision::f32}) {
      SCOPED_TRACE(precision == Precision::f32 ? "f32" : "f64");
      const double tolerance = precision == Precision::f32 ? f32_tolerance : 1e-10;
      test.simulation.precision = precision;
      const PriceResult result = price(context(), test.model, test.book, test.simulation);
      std::vector<Estimate> trades(result.trades.size());
      std::ranges::transform(result.trades, trades.begin(), &TradePrice::price);
      EXPECT_TRUE(all_near(trades, prices, tolerance));
      EXPECT_TRUE(all_near(sampled(result.greeks.forwards), deltas, tolerance));
      EXPECT_TRUE(all_near(sampled(result.greeks.volatility), vegas, tolerance));
    }
  }
};

TEST_P(Adjoint, MatchesForEveryFactorCountAndScheme) {
  for (const int factors : {1, 2, 3, 5, 6, 7, 19}) {
    for (const Scheme scheme : {euler, predictor_corrector}) {
      SCOPED_TRACE(::testing::Message() << factors << " factors, scheme " << static_cast<int>(scheme));
      expect_reference(
          random_case({.periods = 19, .factors = factors, .scheme = scheme, .paths = 11}, factors), 5e-5);
    }
  }
}

TEST_P(Adjoint, MatchesOverLongRunsOfStepsWithNoDate) {
  for (const int factors : {1, 3}) {
    for (const Scheme scheme : {euler, predictor_corrector}) {
      expect_reference(
          random_case({.periods = 31, .factors = factors, .scheme = scheme, .trades = 3, .paths = 9}, 5),
          5e-5);
      // A GPU takes even periods in diagonal panels.
      for (const bool even : {false, true}) {
        expect_reference(random_case({.periods = 37,
                                      .factors = factors,
                                      .scheme = scheme,
                                      .trades = even ? 1 : 3,
                                      .paths = 9,
                                      .even_periods = even},
                                     5),
                         5e-5, 2);
      }
    }
  }
}

TEST_P(Adjoint, MatchesWhereDatesCutEvenPeriodsIntoRuns) {
  for (const int seed : {1, 2, 3, 4}) {
    const int factors = seed % 2 == 0 ? 1 : 3;
    expect_reference(random_case({.periods = 38 + seed,
                                  .factors = factors,
                                  .scheme = euler,
                                  .trades = 4,
                                  .paths = 5,
                                  .even_periods = true},
                                 seed),
                     5e-5, 3);
  }
}

TEST_P(Adjoint, MatchesWhereRatesAreTooLowToShareAReciprocal) {
  Case test = random_case(
      {.periods = 16, .factors = 1, .scheme = euler, .trades = 1, .paths = 9, .even_periods = true}, 1);
  test.model.displacement = 0;
  for (int i = 0; i < 16; ++i) test.model.forwards[i] = i % 4 == 0 ? 0.05 : 1e-13;
  test.book[0].strike = 0;
  expect_reference(test, 5e-5, 4);
}

TEST_P(Adjoint, MatchesOnTheSmallestGrids) {
  for (int periods = 1; periods <= 9; ++periods) {
    SCOPED_TRACE(periods);
    expect_reference(random_case({.periods = periods, .factors = 1, .scheme = predictor_corrector}, periods),
                     5e-5);
  }
}

TEST_P(Adjoint, MatchesWithManyTradesOnEachSwap) {
  expect_reference(random_case({.periods = 6, .factors = 2, .scheme = euler, .trades = 500, .paths = 5}, 1),
                   5e-5);
}

TEST_P(Adjoint, MatchesAtTheMostPeriods) {
  expect_reference(random_case({.periods = 400,
                                .factors = 3,
                                .scheme = predictor_corrector,
                                .trades = 4,
                                .paths = 2,
                                .volatility = 0.08},
                               1),
                   5e-4, 133);
}

TEST_P(Adjoint, MatchesWhereRatesExplode) {
  expect_reference(random_case({.periods = 60,
                                .factors = 1,
                                .scheme = predictor_corrector,
                                .trades = 4,
                                .paths = 16,
                                .volatility = 0.6},
                               2),
                   1e-3, 7);
}

ON_EVERY_BACKEND(Adjoint);

}  // namespace
}  // namespace gridstride
