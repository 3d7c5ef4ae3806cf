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
#include <ql/time/daycounters/actual365fixed.hpp>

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

/// QuantLib's own surfaces interpolate in time and search their strikes. This one indexes the benchmark's
/// slices.
// NOLINTNEXTLINE(misc-multiple-inheritance): QuantLib's own base has two
class SlicedSurface : public LocalVolTermStructure {
 public:
  SlicedSurface() : LocalVolTermStructure(today, NullCalendar(), Following, Actual365Fixed()) {}

  [[nodiscard]] Date maxDate() const override { return Date::maxDate(); }
  [[nodiscard]] Real minStrike() const override { return 0; }
  [[nodiscard]] Real maxStrike() const override { return QL_MAX_REAL; }

  [[nodiscard]] Volatility at(Time time, Real price) const {
    constexpr int nodes = gridstride::LocalVolatility::nodes;
    const auto quarter = static_cast<std::size_t>((4 * time) + 1e-9);
    const auto& slice = surface_.slices[std::min(quarter, surface_.slices.size() - 1)];
    const double moneyness =
        std::log(price * (1 / options::spot)) - ((options::rate - options::dividend) * time);
    const double position = std::clamp((moneyness - slice.first) / slice.spacing, 0.0, nodes - 1.0);
    const int node = std::min(static_cast<int>(position), nodes - 2);
    const double* near = &slice.volatilities[node];
    return near[0] + ((position - node) * (near[1] - near[0]));
  }

 protected:
  [[nodiscard]] Volatility localVolImpl(Time time, Real price) const override { return at(time, price); }

 private:
  gridstride::LocalVolatility surface_ = options::local::surface();
};

/// The process as QuantLib has it: each step asks two curves for their rates, and the surface twice.
class StockProcess : public GeneralizedBlackScholesProcess {
 public:
  StockProcess()
      : GeneralizedBlackScholesProcess(spot(), yearly(options::dividend), yearly(options::rate), {},
                                       Handle<LocalVolTermStructure>(make_shared<SlicedSurface>())) {}

 private:
  static Handle<YieldTermStructure> yearly(double rate) {
    return Handle<YieldTermStructure>(make_shared<FlatForward>(today, rate, Actual365Fixed()));
  }
};

/// The same step with a constant carry and one look at the surface, which is the fastest that the engine can
/// go.
class DirectProcess : public StockProcess {
 public:
  [[nodiscard]] Real evolve(Time time, Real price, Time length, Real normal) const override {
    const double volatility = surface_.at(time, price);
    const double drift = options::rate - options::dividend - (volatility * volatility / 2);
    return price * std::exp((drift * length) + (volatility * std::sqrt(length) * normal));
  }

 private:
  SlicedSurface surface_;
};

template <class Process>
void local_barrier(benchmark::State& state) {
  namespace local = options::local;
  const auto exercise = make_shared<EuropeanExercise>(today + (365 * Date::serial_type{local::years}));
  time_engine(state, BarrierOption(Barrier::DownOut, local::barrier, 0, payoff(), exercise),
              MakeMCBarrierEngine<>(make_shared<Process>())
                  .withSteps(local::dates)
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
BENCHMARK(local_barrier<DirectProcess>)
    ->Name("local-barrier/quantlib/f64/none")
    ->Arg(100'000)
    ->UseRealTime()
    ->Iterations(1);
BENCHMARK(local_barrier<StockProcess>)
    ->Name("local-barrier/quantlib-stock-process/f64/none")
    ->Arg(30'000)
    ->UseRealTime()
    ->Iterations(1);

}  // namespace
