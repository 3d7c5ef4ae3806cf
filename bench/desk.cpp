/// Times the way from quotes to risk by quote: bootstrap, calibration, training, simulation and Greeks.
/// Run it from the top of the checkout, where it finds the example market.
#include "desk.hpp"

#include <benchmark/benchmark.h>

#include <random>

#include "finance/rates/engine.hpp"
#include "gridstride/gridstride.hpp"
#include "runtime/stopwatch.hpp"

namespace {

using namespace gridstride;

struct Work {
  Curve curve;
  std::vector<SwaptionQuote> quotes;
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
  return {curve, read_swaption_quotes("examples/desk/vols.csv", curve, warnings)};
}

Work coterminal_market() {
  std::vector<CurveQuote> rates;
  std::vector<SwaptionQuote> quotes;
  for (int year = 1; year <= desk::years; ++year) {
    rates.push_back({1.0 * year, desk::swap_rates[year - 1]});
    if (year < desk::years)
      quotes.push_back({1.0 * year, 1.0 * (desk::years - year), desk::volatilities[year - 1]});
  }
  return {Curve::from_overnight_swaps(Index::sofr, std::chrono::year(2025) / 2 / 10, rates), quotes};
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
             .tenor = finance::rates::is_strip(type) ? 1.0 + pick(10) : 2.0 + pick(28 - (days / 365)),
             .strike = 0.03 + (0.0001 * pick(200)),
             .notional = 100};
  }
  return work;
}

/// The part of a run that takes the model's Greeks to the quotes.
double seconds_for_quotes(const LiborMarketModel& model, const Work& work, int threads) {
  GroupedWarnings warnings;
  std::vector<finance::rates::Position> book;
  book.reserve(work.book.size());
  const finance::rates::Model whole(model, 30.1);
  for (const Trade& trade : work.book)
    book.push_back(finance::rates::make_position(model, whole, trade, warnings));
  const finance::rates::Factors factors = whole.principal_factors();
  const finance::rates::Timeline timeline(whole, book);
  const finance::rates::Plan<float> plan({model, whole, factors, timeline, book}, {},
                                         {.paths = work.paths, .greeks = Greeks::all, .on_gpu = false});
  montecarlo::BatchSums sums(plan.layout().count, montecarlo::batch_count);
  sums.run_rounds({work.paths, 1, {}}, 1, work.paths, [](montecarlo::TileRange) {});

  const runtime::Stopwatch stopwatch;
  const finance::rates::QuoteJacobian risk(model, whole, Greeks::all, threads);
  benchmark::DoNotOptimize(risk.apply(book, plan.layout(), sums).estimates());
  return stopwatch.seconds();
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
                    work.quotes);
    return price(context, fit.model, work.book,
                 {.paths = work.paths, .training_paths = desk::training_paths});
  };
  PriceResult result = run();
  for ([[maybe_unused]] auto iteration : state) result = run();
  state.SetItemsProcessed(state.iterations());
  state.counters["price"] = result.price.value;
  state.counters["delta_sum"] = result.greeks.parallel_delta.value_or(Estimate{}).value;
  state.counters["calibration_seconds"] = fit.seconds;
  const double for_quotes = seconds_for_quotes(fit.model, work, context.resources().threads);
  state.counters["quote_share"] = for_quotes / (result.run.seconds - for_quotes);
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

}  // namespace
