/// Times whole calls of price(): planning, draws, simulation, transfers and errors.
/// Names are work/engine/precision/greeks.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "giles.hpp"
#include "gridstride/gridstride.hpp"
#include "io/words.hpp"

namespace {

using namespace gridstride;

struct Work {
  std::string name;
  LiborMarketModel model;
  std::vector<Trade> book;
  Scheme scheme = Scheme::predictor_corrector;
  Sampler sampler = Sampler::philox;
};

LiborMarketModel flat_model(int periods, int factors) {
  return {.periods = periods,
          .accrual = {giles::accrual},
          .forwards = {giles::forward},
          .volatility = {giles::volatility},
          .factors = factors,
          .correlation_decay = factors == 1 ? 0 : 0.1};
}

/// `stretch` multiplies the expiry and the tenors.
std::vector<Trade> giles_book(double stretch = 1) {
  std::vector<Trade> book;
  for (const int tenor : giles::tenor_periods) {
    for (const double strike : giles::strikes) {
      book.push_back({.expiry = stretch * giles::steps * giles::accrual,
                      .tenor = stretch * tenor * giles::accrual,
                      .strike = strike,
                      .notional = giles::notional});
    }
  }
  return book;
}

/// All four types, at every quarterly expiry up to ten years, with tenors of one to ten years.
std::vector<Trade> mixed_book(int size) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): every run times the same book
  const auto pick = [&](unsigned count) { return static_cast<int>(random() % count); };
  std::vector<Trade> book(size);
  for (Trade& trade : book) {
    trade = {.type = static_cast<TradeType>(pick(4)),
             .side = static_cast<Side>(pick(2)),
             .expiry = giles::accrual * (1 + pick(giles::steps)),
             .tenor = 1.0 + pick(10),
             .strike = 0.03 + (0.0001 * pick(400)),
             .notional = giles::notional};
  }
  return book;
}

std::vector<Work> all_work() {
  const LiborMarketModel three = flat_model(giles::periods, 3);
  return {{"giles", flat_model(giles::periods, 1), giles_book(), Scheme::euler},
          {"giles-sobol", flat_model(giles::periods, 1), giles_book(), Scheme::euler, Sampler::sobol},
          {"3-factor", three, giles_book()},
          {"6-factor", flat_model(giles::periods, 6), giles_book()},
          {"full-rank", flat_model(giles::periods, LiborMarketModel::full_rank), giles_book()},
          {"400-periods", flat_model(5 * giles::periods, 3), giles_book(5)},
          {"100-trades", three, mixed_book(100)},
          {"10000-trades", three, mixed_book(10'000)}};
}

/// Enough paths for a quarter of a second, and for ten times the call's fixed cost. It warms the device up
/// too.
std::int64_t filling_paths(Context& context, const Work& work, Simulation simulation) {
  simulation.paths = 1;
  price(context, work.model, work.book, simulation);
  const double fixed = price(context, work.model, work.book, simulation).run.seconds;
  for (std::int64_t paths = 8192;; paths *= 4) {
    simulation.paths = paths;
    const double taken = price(context, work.model, work.book, simulation).run.seconds - fixed;
    if (taken > fixed + 0.03)
      return static_cast<std::int64_t>(static_cast<double>(paths) * (0.25 + (10 * fixed)) / taken);
  }
}

void time_price(benchmark::State& state, const Work& work, const ContextOptions& options,
                Simulation simulation) try {
  Context context(options);
  simulation.paths = filling_paths(context, work, simulation);
  PriceResult result;
  for ([[maybe_unused]] auto iteration : state) result = price(context, work.model, work.book, simulation);
  double delta_sum = 0;
  for (const Estimate& delta : result.greeks.forwards) delta_sum += delta.value;
  giles::report(state, result.run.paths, result.price.value, delta_sum);
  state.SetLabel(context.description());
} catch (const RunError& error) {
  state.SkipWithError(error.what());
}

bool register_all() {
  const std::array<std::pair<std::string, ContextOptions>, 5> engines{{
      {"gpu", {.device = "gpu"}},
      {"avx2", {.device = "cpu", .threads = 1, .instruction_set = "avx2"}},
      {"avx2-2-cores", {.device = "cpu", .threads = 2, .instruction_set = "avx2"}},
      {"avx512", {.device = "cpu", .threads = 1, .instruction_set = "avx512"}},
      {"all-cores", {.device = "cpu"}},
  }};
  for (const Work& work : all_work()) {
    for (const auto& [engine, options] : engines) {
      for (const Precision precision : {Precision::f32, Precision::f64}) {
        for (const Greeks greeks : {Greeks::none, Greeks::delta, Greeks::all}) {
          const std::string name =
              fmt::format("{}/{}/{}/{}", work.name, engine, io::name_of(precision), io::name_of(greeks));
          const Simulation simulation{
              .greeks = greeks, .scheme = work.scheme, .sampler = work.sampler, .precision = precision};
          benchmark::RegisterBenchmark(name.c_str(), time_price, work, options, simulation)
              ->UseRealTime()
              ->Iterations(1);
        }
      }
    }
  }
  return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
