/// Times the way from quotes to risk by quote: bootstrap, calibration, training, simulation and Greeks.
/// Run it from the top of the checkout, where it finds the example market.
#include "desk.hpp"

#include <benchmark/benchmark.h>

#include <random>

#include "gridstride/gridstride.hpp"

namespace {

using namespace gridstride;

struct Work {
  Curve curve;
  VolatilityQuotes quotes;
  std::vector<Trade> book{{.type = TradeType::bermudan,
                           .expiry = 1,
                           .tenor = desk::years - 1,
                           .strike = desk::strike,
                           .notional = 100}};
  double accrual = 0.25;
  std::int64_t paths = desk::paths;
};

Work example_market() {
  const Curve curve = read_curve("examples/desk/sofr.csv", std::chrono::year(2025) / 2 / 10, Index::sofr);
  std::vector<std::string> warnings;
  return {curve, read_volatilities("examples/desk/vols.csv", curve, warnings)};
}

Work coterminal_market() {
  std::vector<CurveQuote> rates;
  std::vector<SwaptionQuote> quotes;
  for (int year = 1; year <= desk::years; ++year) {
    rates.push_back({1.0 * year, desk::swap_rates[year - 1]});
    if (year < desk::years)
      quotes.push_back({1.0 * year, 1.0 * (desk::years - year), desk::volatilities[year - 1]});
  }
  return {Curve::from_overnight_swaps(Index::sofr, std::chrono::year(2025) / 2 / 10, rates), {quotes}};
}

/// On the grid that the QuantLib peer has.
Work coterminal_annual() {
  Work work = coterminal_market();
  work.accrual = 1;
  return work;
}

/// 50 Bermudans, and 950 swaptions, swaps, caps and floors, each starting on a day of its own.
Work large_book() {
  Work work = example_market();
  work.paths = 1 << 20;
  work.book.resize(1000);
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): every run times the same book
  const auto pick = [&](unsigned count) { return static_cast<int>(random() % count); };
  for (Trade& trade : work.book) {
    const auto type = &trade - work.book.data() < 50 ? TradeType::bermudan : static_cast<TradeType>(pick(4));
    const int days = 1 + pick(3650);
    trade = {.type = type,
             .side = static_cast<Side>(pick(2)),
             .expiry = days / 365.0,
             .tenor = type == TradeType::cap || type == TradeType::floor ? 1.0 + pick(10)
                                                                         : 2.0 + pick(28 - (days / 365)),
             .strike = 0.03 + (0.0001 * pick(200)),
             .notional = 100};
  }
  return work;
}

void time_desk(benchmark::State& state, Work (*make)(), const ContextOptions& options) try {
  Context context(options);
  const Work work = make();
  CalibrationResult fit;
  const auto run = [&] {
    fit = calibrate({.accrual = {work.accrual},
                     .curve = work.curve.shifted(0),
                     .displacement = desk::displacement,
                     .factors = desk::factors,
                     .correlation_decay = desk::correlation_decay},
                    work.quotes,
                    {.fit_skew = work.quotes.swaptions[0].offset != 0, .threads = options.threads});
    return price(context, fit.model, work.book,
                 {.paths = work.paths, .training_paths = desk::training_paths});
  };
  PriceResult result = run();
  for ([[maybe_unused]] auto iteration : state) result = run();
  state.SetItemsProcessed(state.iterations());
  state.counters["price"] = result.price.value;
  state.counters["delta_sum"] = result.greeks.parallel_delta.value_or(Estimate{}).value;
  state.counters["calibration_seconds"] = fit.seconds;
} catch (const RunError& error) {
  state.SkipWithError(error.what());
}

/// Times paths of 15 swaptions, ten years into up to ten, on 80 forwards with three factors. They amortise,
/// so that they are simulated. Without the smile the model has one volatility.
void time_smile(benchmark::State& state, const ContextOptions& options, bool smile, Greeks greeks) try {
  Context context(options);
  const Work work = example_market();
  LiborMarketModel model{.curve = work.curve,
                         .volatility = {0.13},
                         .displacement = desk::displacement,
                         .factors = desk::factors,
                         .correlation_decay = desk::correlation_decay};
  if (smile) model = calibrate(model, work.quotes).model;
  std::vector<Trade> book;
  for (const int tenor : {2, 3, 5, 7, 10}) {
    for (const double strike : {0.035, 0.04, 0.045}) {
      book.push_back(
          {.expiry = 10, .tenor = 1.0 * tenor, .strike = strike, .notionals = std::vector(tenor, 100.0)});
      book.back().notionals.back() = 50;
    }
  }
  const Simulation simulation{
      .paths = options.device == "gpu" ? 1 << 26 : 1 << 18, .greeks = greeks, .steps_per_period = 1};
  PriceResult result = price(context, model, book, {.paths = 1 << 12, .greeks = greeks});
  for ([[maybe_unused]] auto iteration : state) result = price(context, model, book, simulation);
  state.SetItemsProcessed(state.iterations() * result.run.paths);
  state.counters["price"] = result.price.value;
  state.counters["delta_sum"] = result.greeks.parallel_delta.value_or(Estimate{}).value;
} catch (const RunError& error) {
  state.SkipWithError(error.what());
}

const ContextOptions one_core{.device = "cpu", .threads = 1, .instruction_set = "avx2"};
const ContextOptions gpu{.device = "gpu"};

BENCHMARK_CAPTURE(time_desk, , example_market, one_core)
    ->Name("bermudan/avx2/f32/quotes")
    ->UseRealTime()
    ->Iterations(1);
BENCHMARK_CAPTURE(time_desk, , example_market, gpu)
    ->Name("bermudan/gpu/f32/quotes")
    ->UseRealTime()
    ->Iterations(1);
BENCHMARK_CAPTURE(time_desk, , coterminal_market, one_core)
    ->Name("bermudan-19-quotes/avx2/f32/quotes")
    ->UseRealTime()
    ->Iterations(1);
BENCHMARK_CAPTURE(time_desk, , coterminal_annual, one_core)
    ->Name("bermudan-19-quotes-annual/avx2/f32/quotes")
    ->UseRealTime()
    ->Iterations(1);
BENCHMARK_CAPTURE(time_desk, , large_book, gpu)
    ->Name("1000-dated-trades/gpu/f32/quotes")
    ->UseRealTime()
    ->Iterations(1);

[[maybe_unused]] const bool smiles_registered = [] {
  for (const bool smile : {false, true}) {
    for (const auto& [device, options] : {std::pair("gpu", gpu), std::pair("avx2", one_core)}) {
      for (const auto& [name, greeks] : {std::pair("none", Greeks::none), std::pair("all", Greeks::all)}) {
        const std::string work = smile ? "dated-with-smile/" : "dated-without-smile/";
        benchmark::RegisterBenchmark((work + device + "/f32/" + name).c_str(), time_smile, options, smile,
                                     greeks)
            ->UseRealTime()
            ->Iterations(1);
      }
    }
  }
  return true;
}();

}  // namespace
