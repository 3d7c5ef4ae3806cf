/// QuantLib's Monte Carlo engines on the options of options.hpp: prices alone, with its Mersenne twister.
#include <ql/exercise.hpp>
#include <ql/instruments/asianoption.hpp>
#include <ql/pricingengines/asian/mc_discr_arith_av_price.hpp>
#include <ql/pricingengines/asian/mc_discr_arith_av_price_heston.hpp>
#include <ql/pricingengines/barrier/mcbarrierengine.hpp>
#include <ql/pricingengines/vanilla/mceuropeanengine.hpp>
#include <ql/pricingengines/vanilla/mceuropeanhestonengine.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/volatility/equityfx/blackconstantvol.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/time/daycounters/actual360.hpp>

#include "options.hpp"
#include "report.hpp"

namespace {

using namespace QuantLib;
using ext::make_shared;

/// QuantLib's dates are whole days, so its year is `dates` of them, and each rate is scaled to suit.
constexpr double years = options::dates / 360.0;
const Date today(1, January, 2025);
const Date expiry = today + options::dates;

Handle<YieldTermStructure> flat(double rate) {
  return Handle<YieldTermStructure>(make_shared<FlatForward>(today, rate / years, Actual360()));
}

Handle<Quote> spot() {
  return Handle<Quote>(make_shared<SimpleQuote>(options::spot));
}

auto black_scholes() {
  return make_shared<BlackScholesMertonProcess>(
      spot(), flat(options::dividend), flat(options::rate),
      Handle<BlackVolTermStructure>(make_shared<BlackConstantVol>(
          today, NullCalendar(), options::volatility / std::sqrt(years), Actual360())));
}

auto heston() {
  return make_shared<HestonProcess>(flat(options::rate), flat(options::dividend), spot(), options::v0 / years,
                                    options::kappa / years, options::theta / years, options::xi / years,
                                    options::rho, HestonProcess::QuadraticExponentialMartingale);
}

auto payoff(Option::Type type = Option::Call) {
  return make_shared<PlainVanillaPayoff>(type, options::spot);
}

VanillaOption european() {
  return {payoff(), make_shared<EuropeanExercise>(expiry)};
}

DiscreteAveragingAsianOption asian() {
  std::vector<Date> dates;
  for (Date date = today + 1; date <= expiry; ++date) dates.push_back(date);
  return {Average::Arithmetic, 0, 0, dates, payoff(), make_shared<EuropeanExercise>(expiry)};
}

void time_engine(benchmark::State& state, Instrument&& option, const ext::shared_ptr<PricingEngine>& engine) {
  Settings::instance().evaluationDate() = today;
  option.setPricingEngine(engine);
  for ([[maybe_unused]] auto iteration : state) option.recalculate();
  report(state, state.range(), option.NPV(), 0);
}

void heston_asian(benchmark::State& state) {
  time_engine(state, asian(),
              MakeMCDiscreteArithmeticAPHestonEngine<>(heston()).withSamples(state.range()).withSeed(1));
}

void heston_european(benchmark::State& state) {
  time_engine(state, european(),
              MakeMCEuropeanHestonEngine<>(heston())
                  .withSteps(options::steps)
                  .withSamples(state.range())
                  .withSeed(1));
}

void bs_european(benchmark::State& state) {
  time_engine(state, european(),
              MakeMCEuropeanEngine<>(black_scholes()).withSteps(1).withSamples(state.range()).withSeed(1));
}

void bs_asian(benchmark::State& state) {
  time_engine(state, asian(),
              MakeMCDiscreteArithmeticAPEngine<>(black_scholes())
                  .withBrownianBridge(false)
                  .withSamples(state.range())
                  .withSeed(1));
}

void bs_barrier(benchmark::State& state) {
  time_engine(
      state,
      BarrierOption(Barrier::DownOut, options::barrier, 0, payoff(), make_shared<EuropeanExercise>(expiry)),
      MakeMCBarrierEngine<>(black_scholes())
          .withSteps(options::dates)
          .withBias()
          .withSamples(state.range())
          .withSeed(1));
}

BENCHMARK(heston_asian)->Name("heston-asian/quantlib/f64/none")->Arg(30'000)->UseRealTime()->Iterations(1);
BENCHMARK(heston_european)
    ->Name("heston-european/quantlib/f64/none")
    ->Arg(100'000)
    ->UseRealTime()
    ->Iterations(1);
BENCHMARK(bs_european)->Name("bs-european/quantlib/f64/none")->Arg(3'000'000)->UseRealTime()->Iterations(1);
BENCHMARK(bs_asian)->Name("bs-asian/quantlib/f64/none")->Arg(30'000)->UseRealTime()->Iterations(1);
BENCHMARK(bs_barrier)->Name("bs-barrier/quantlib/f64/none")->Arg(30'000)->UseRealTime()->Iterations(1);

}  // namespace
