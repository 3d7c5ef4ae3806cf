/// Times whole calls of price(): planning, draws, simulation, transfers and errors.
/// Names are work/engine/precision/greeks.
#pragma once

#include <fmt/format.h>

#include <array>
#include <string>
#include <vector>

#include "gridstride/gridstride.hpp"
#include "io/text/strings.hpp"
#include "report.hpp"

namespace gridstride::benchmarks {

/// Enough paths for a quarter of a second, and for ten times the call's fixed cost. It warms the device up
/// too.
template <class Work>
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

template <class Work>
void time_price(benchmark::State& state, const Work& work, const ContextOptions& options,
                Simulation simulation) try {
  Context context(options);
  simulation.paths = filling_paths(context, work, simulation);
  decltype(price(context, work.model, work.book)) result;
  for ([[maybe_unused]] auto iteration : state) result = price(context, work.model, work.book, simulation);
  report(state, result.run.paths, result.price.value, Work::delta_sum(result));
  if constexpr (requires { Work::vega_sum(result); }) state.counters["vega_sum"] = Work::vega_sum(result);
  state.SetLabel(context.description());
} catch (const RunError& error) {
  state.SkipWithError(error.what());
}

/// A `Work` has a name, a model, a book, a simulation, and delta_sum(result). It may have vega_sum(result).
template <class Work>
bool register_prices(const std::vector<Work>& all_work) {
  const std::array<std::pair<std::string, ContextOptions>, 5> engines{{
      {"gpu", {.device = "gpu"}},
      {"avx2", {.device = "cpu", .threads = 1, .instruction_set = "avx2"}},
      {"avx2-2-cores", {.device = "cpu", .threads = 2, .instruction_set = "avx2"}},
      {"avx512", {.device = "cpu", .threads = 1, .instruction_set = "avx512"}},
      {"all-cores", {.device = "cpu"}},
  }};
  for (const Work& work : all_work) {
    for (const auto& [engine, options] : engines) {
      for (const Precision precision : {Precision::f32, Precision::f64}) {
        for (const Greeks greeks : {Greeks::none, Greeks::delta, Greeks::all}) {
          const std::string name =
              fmt::format("{}/{}/{}/{}", work.name, engine, io::name_of(precision), io::name_of(greeks));
          Simulation simulation = work.simulation;
          simulation.greeks = greeks;
          simulation.precision = precision;
          benchmark::RegisterBenchmark(name.c_str(), time_price<Work>, work, options, simulation)
              ->UseRealTime()
              ->Iterations(1);
        }
      }
    }
  }
  return true;
}

}  // namespace gridstride::benchmarks
