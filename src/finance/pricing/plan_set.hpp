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
    std::vector<std::shared_ptr<const SidePlan>> sides;
    // A script has outputs for each of its days, and so counts as several trades.
    std::size_t prices = trades.size();
    if constexpr (HasSidePlans<Engine>) {
      sides = engine.side_plans(trades, simulation, options);
      prices += engine.side_prices(trades);
    }
    // Only the means under the quarters' rules are used, and those need no more batches than Sobol's
    // scrambles.
    const int batches = options.quarter_rules ? random::sobol_replications : montecarlo::batches_for(prices);
    const auto zeros = [&](int outputs) {
      montecarlo::BatchSums sums(outputs, random::replications(simulation), montecarlo::tile_paths, batches);
      sums.share_among(*resources.ranks);
      return sums;
    };
    for (const auto& plan : plans_) raw.parts.push_back({plan.layout(), zeros(plan.outputs())});
    for (const auto& plan : sides) raw.sides.push_back({plan, zeros(plan->outputs())});
  }

  [[nodiscard]] const montecarlo::BatchSums& main_sums() const { return sums_of(raw, 0); }

  /// Goes on to `paths` paths, or until `progress` says to stop. The plans take turns in growing slices, so
  /// that all have come a like way if the run is ended. Slicing changes no bits.
  void advance(std::int64_t paths, const ProgressCallback& progress) {
    constexpr std::int64_t first_slice = std::int64_t{1} << 20U;
    bool go_on = true;
    while (go_on && main_sums().paths() < paths) {
      const bool sliced = count() > 1 && progress;
      const std::int64_t end =
          sliced ? std::min(paths, std::max(first_slice, 4 * main_sums().paths())) : paths;
      const auto report = [&](std::int64_t /*done*/, std::int64_t /*total*/) {
        return go_on = go_on && progress(main_sums().paths(), paths);
      };
      // The main plan comes last. One that has no paths yet takes a round even after a stop.
      for (std::size_t part = count(); part-- > 0;) {
        montecarlo::BatchSums& sums = sums_of(raw, part);
        if ((!go_on && sums.paths() > 0) || sums.paths() >= own_paths(part, end)) continue;
        const ProgressCallback callback = progress ? ProgressCallback(report) : nullptr;
        if (part < plans_.size()) {
          simulate(resources_, plans_[part], own_paths(part, end), callback, sums);
        } else {
          side(part).run(resources_, own_paths(part, end), callback, sums);
        }
      }
    }
  }

  /// Returns whether every plan has come as far as the main one.
  [[nodiscard]] bool level() const {
    for (std::size_t part = 0; part < count(); ++part) {
      if (sums_of(raw, part).paths() != own_paths(part, main_sums().paths())) return false;
    }
    return true;
  }

  RawSums<typename Engine::Layout> raw;

 private:
  /// The side plans are numbered after the engine's own.
  [[nodiscard]] std::size_t count() const { return raw.parts.size() + raw.sides.size(); }
  [[nodiscard]] const SidePlan& side(std::size_t part) const { return *raw.sides[part - plans_.size()].plan; }
  template <class Raw>
  static auto& sums_of(Raw& all, std::size_t part) {
    return part < all.parts.size() ? all.parts[part].sums : all.sides[part - all.parts.size()].sums;
  }

  [[nodiscard]] std::int64_t own_paths(std::size_t part, std::int64_t paths) const {
    const int thinning = part < plans_.size() ? plans_[part].thinning() : side(part).thinning();
    const auto share = divide_up<std::int64_t>(paths, thinning);
    return std::min(paths, round_up(share, main_sums().layer()));
  }

  runtime::Resources& resources_;
  decltype(std::declval<Engine>().template plans<Real>(Trades{}, Simulation{}, RunOptions{})) plans_;
};

}  // namespace gridstride::finance
