/// Risk by quote as QuantLib users get it: for each quote, bump it, bootstrap, calibrate, train and price
/// again. The model is its co-terminal swap market model on an annual grid, which fits the swaptions by
/// construction.
#include <benchmark/benchmark.h>

#include <memory>
#include <numbers>
#include <numeric>
#include <ql/indexes/ibor/sofr.hpp>
#include <ql/math/distributions/normaldistribution.hpp>
#include <ql/methods/montecarlo/genericlsregression.hpp>
#include <ql/methods/montecarlo/nodedata.hpp>
#include <ql/models/marketmodels/accountingengine.hpp>
#include <ql/models/marketmodels/browniangenerators/mtbrowniangenerator.hpp>
#include <ql/models/marketmodels/callability/collectnodedata.hpp>
#include <ql/models/marketmodels/callability/lsstrategy.hpp>
#include <ql/models/marketmodels/callability/nothingexercisevalue.hpp>
#include <ql/models/marketmodels/callability/swapbasissystem.hpp>
#include <ql/models/marketmodels/correlations/expcorrelations.hpp>
#include <ql/models/marketmodels/curvestates/lmmcurvestate.hpp>
#include <ql/models/marketmodels/evolvers/lognormalfwdratepc.hpp>
#include <ql/models/marketmodels/models/cotswaptofwdadapter.hpp>
#include <ql/models/marketmodels/models/flatvol.hpp>
#include <ql/models/marketmodels/products/multistep/callspecifiedmultiproduct.hpp>
#include <ql/models/marketmodels/products/multistep/exerciseadapter.hpp>
#include <ql/models/marketmodels/products/multistep/multistepswap.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/yield/oisratehelper.hpp>
#include <ql/termstructures/yield/piecewiseyieldcurve.hpp>
#include <ql/time/daycounters/actual365fixed.hpp>

#include "desk.hpp"

namespace {

using namespace QuantLib;

constexpr Size rates = desk::years - 1;
/// The quotes are Act/360, and the model's year has 365 days.
constexpr double day_count = 365.0 / 360;

struct Quotes {
  std::array<double, desk::years> swap_rates = desk::swap_rates;
  std::array<double, rates> volatilities = desk::volatilities;
};

std::vector<DiscountFactor> bootstrap(const Quotes& quotes) {
  const Date today(10, February, 2025);
  Settings::instance().evaluationDate() = today;
  std::vector<ext::shared_ptr<RateHelper>> helpers;
  for (int year = 1; year <= desk::years; ++year) {
    helpers.emplace_back(ext::make_shared<OISRateHelper>(
        2, year * Years, Handle<Quote>(ext::make_shared<SimpleQuote>(quotes.swap_rates[year - 1])),
        ext::make_shared<Sofr>(), Handle<YieldTermStructure>(), true, 2));
  }
  const PiecewiseYieldCurve<Discount, LogLinear> curve(today, helpers, Actual365Fixed());
  std::vector<DiscountFactor> discounts(desk::years);
  for (int year = 1; year <= desk::years; ++year) discounts[year - 1] = curve.discount(year);
  return discounts;
}

double bermudan(const Quotes& quotes) {
  const std::vector<DiscountFactor> discounts = bootstrap(quotes);
  std::vector<Time> times(desk::years);
  std::iota(times.begin(), times.end(), 1);
  LMMCurveState curve(times);
  curve.setOnDiscountRatios(discounts);
  std::vector<Volatility> lognormal(rates);
  for (Size k = 0; k < rates; ++k) {
    const double call = day_count * quotes.volatilities[k] * std::sqrt(times[k] / (2 * std::numbers::pi));
    lognormal[k] =
        2 * InverseCumulativeNormal()((1 + (call / (curve.coterminalSwapRate(k) + desk::displacement))) / 2) /
        std::sqrt(times[k]);
  }
  const EvolutionDescription evolution(times);
  // Swap rates are averages of forwards, and so are far more correlated than those.
  const auto correlation =
      ext::make_shared<ExponentialForwardCorrelation>(times, 0, desk::correlation_decay / 10);
  const auto model = ext::make_shared<CotSwapToFwdAdapter>(
      ext::make_shared<FlatVol>(lognormal, correlation, evolution, desk::factors, curve.coterminalSwapRates(),
                                std::vector<Spread>(rates, desk::displacement)));
  const std::vector<Size> numeraires = moneyMarketMeasure(evolution);

  // A payer Bermudan is a callable receiver swap plus the payer swap.
  const std::vector<Real> accruals(rates, 1);
  const std::vector<Time> payments(times.begin() + 1, times.end());
  const std::vector<Time> exercises(times.begin(), times.end() - 1);
  MultiStepSwap receiver(times, accruals, accruals, payments, day_count * desk::strike, false);
  NothingExerciseValue nothing(times);
  NothingExerciseValue control(times);
  SwapBasisSystem basis(times, exercises);
  LogNormalFwdRatePc training(model, MTBrownianGeneratorFactory(1), numeraires);
  std::vector<std::vector<NodeData>> nodes;
  std::vector<std::vector<Real>> coefficients;
  collectNodeData(training, receiver, basis, nothing, control, desk::training_paths, nodes);
  genericLongstaffSchwartzRegression(nodes, coefficients);
  const LongstaffSchwartzExerciseStrategy strategy(basis, coefficients, evolution, numeraires, nothing,
                                                   control);

  SequenceStatisticsInc statistics(1);
  AccountingEngine(ext::make_shared<LogNormalFwdRatePc>(model, MTBrownianGeneratorFactory(2), numeraires),
                   CallSpecifiedMultiProduct(receiver, strategy, ExerciseAdapter(nothing)), discounts[0])
      .multiplePathValues(statistics, desk::paths);
  const double annuity = std::reduce(discounts.begin() + 1, discounts.end());
  return 100 *
         (statistics.mean()[0] + discounts.front() - discounts.back() - (day_count * desk::strike * annuity));
}

void bump_and_recalibrate(benchmark::State& state) {
  constexpr double bump = 1e-4;
  for ([[maybe_unused]] auto iteration : state) {
    Quotes quotes;
    const double price = bermudan(quotes);
    const auto risk = [&](double& quote) {
      const double base = std::exchange(quote, quote + bump);
      const double bumped = bermudan(quotes);
      quote = base;
      return (bumped - price) / bump;
    };
    double delta_sum = 0;
    for (double& rate : quotes.swap_rates) delta_sum += risk(rate);
    for (double& volatility : quotes.volatilities) benchmark::DoNotOptimize(risk(volatility));
    state.counters["price"] = price;
    state.counters["delta_sum"] = delta_sum;
  }
  state.SetItemsProcessed(state.iterations());
}

BENCHMARK(bump_and_recalibrate)
    ->Name("bermudan-19-quotes-annual/quantlib/f64/quotes")
    ->UseRealTime()
    ->Iterations(1);

}  // namespace
