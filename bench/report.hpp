#pragma once

#include <benchmark/benchmark.h>

#include <cstdint>

/// What every benchmark hands to run.py: its speed, and the answers that show it did the same work.
inline void report(benchmark::State& state, std::int64_t paths_per_iteration, double price,
                   double delta_sum) {
  state.SetItemsProcessed(state.iterations() * paths_per_iteration);
  state.counters["paths"] = static_cast<double>(paths_per_iteration);
  state.counters["price"] = price;
  state.counters["delta_sum"] = delta_sum;
}
