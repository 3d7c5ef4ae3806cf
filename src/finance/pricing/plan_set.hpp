/// Runs all the plans of some trades side by side.
#pragma once

#include <algorithm>
#include <utility>

#include "finance/pricing/engine.hpp"
#include "random/draw_tables.hpp"

namespace gridstride::finance {

/// Calls `body` with the type of the simulation's arithmetic as its template argument.
template <class Body>
auto with_precision(const Simulation& simulation, const Body& body) {
  return simulation.precision == Precision::f32 ? body.template operator()<float>()
                                                : body.template operator()<double>();
}

/// An engine's plans for some trades, with their sums so far.
template <PricingEngine Engine, class Real>
class PlanSet {
  using Trades = std::span<const typename Engine::Trade>;

 public:
  PlanSet(runtime::Resources& resources, const Engine& engine, Trades trades, const Simulation& simulation,
          const RunOptions& options)
      : resources_(resources), plans_(engine.template plans<Real>(trades, simulation, options)) {
    // Only the means under the quarters' rules are used, and those need no more batches than Sobol's
    // scrambles.
    const int batches =
        options.quarter_rules ? random::sobol_replications : montecarlo::batches_for(trades.size());
    for (const auto& plan : plans_) {
      raw.parts.push_back(
          {plan.layout(),
           {plan.outputs(), random::replications(simulation), montecarlo::tile_paths, batches}});
      raw.parts.back().sums.share_among(*resources.ranks);
    }
  }

  [[nodiscard]] const montecarlo::BatchSums& main_sums() const { return raw.parts[0].sums; }

  /// Goes on to `paths` paths, or until `progress` says to stop. The plans take turns in growing slices, so
  /// that all have come a like way if the run is ended. Slicing changes no bits.
  void advance(std::int64_t paths, const ProgressCallback& progress) {
    constexpr std::int64_t first_slice = std::int64_t{1} << 20U;
    bool go_on = true;
    while (go_on && main_sums().paths() < paths) {
      const bool sliced = plans_.size() > 1 && progress;
      const std::int64_t end =
          sliced ? std::min(paths, std::max(first_slice, 4 * main_sums().paths())) : paths;
      const auto report = [&](std::int64_t /*done*/, std::int64_t /*total*/) {
        return go_on = go_on && progress(main_sums().paths(), paths);
      };
      // The main plan comes last. One that has no paths yet takes a round even after a stop.
      for (std::size_t part = plans_.size(); part-- > 0;) {
        montecarlo::BatchSums& sums = raw.parts[part].sums;
        if ((go_on || sums.paths() == 0) && sums.paths() < own_paths(part, end))
          simulate(resources_, plans_[part], own_paths(part, end),
                   progress ? ProgressCallback(report) : nullptr, sums);
      }
    }
  }

  /// Returns whether every plan has come as far as the main one.
  [[nodiscard]] bool level() const {
    for (std::size_t part = 0; part < plans_.size(); ++part) {
      if (raw.parts[part].sums.paths() != own_paths(part, main_sums().paths())) return false;
    }
    return true;
  }

  RawSums<typename Engine::Layout> raw;

 private:
  [[nodiscard]] std::int64_t own_paths(std::size_t part, std::int64_t paths) const {
    const auto share = divide_up<std::int64_t>(paths, plans_[part].thinning());
    return std::min(paths, round_up(share, main_sums().layer()));
  }

  runtime::Resources& resources_;
  decltype(std::declval<Engine>().template plans<Real>(Trades{}, Simulation{}, RunOptions{})) plans_;
};

}  // namespace gridstride::finance
