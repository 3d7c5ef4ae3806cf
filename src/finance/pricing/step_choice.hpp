/// Chooses the time steps, by halving them on common paths until the prices no longer move.
#pragma once

#include <bit>

#include "finance/pricing/plan_set.hpp"
#include "finance/pricing/step_bias.hpp"

namespace gridstride::finance {

struct StepChoice {
  /// Each of the engine's own steps is divided into this many.
  int parts = 1;
  /// It is false if the bias is still too large at the shortest steps allowed.
  bool enough = true;
};

/// Runs ever longer pilots in one engine, until judge_steps() has an answer.
template <class Real, PricingEngine Engine>
int run_step_pilots(runtime::Resources& resources, const Engine& engine,
                    std::span<const typename Engine::Trade> trades, std::span<const PilotTrade> terms,
                    const Simulation& simulation, const montecarlo::StoppingRule& rule,
                    const TrainingWatch& watch) {
  const Engine finer = engine.with_steps_divided(2);
  RunOptions options{rule.paths, Greeks::none, resources.gpu != nullptr};
  PlanSet<Engine, Real> halves(resources, finer, trades, simulation, options);
  options.merged_draws = true;
  PlanSet<Engine, Real> wholes(resources, engine, trades, simulation, options);
  for (std::int64_t paths = training_unit;; paths *= 4) {
    for (auto* set : {&wholes, &halves}) set->advance(paths, watch.part(0, 0).callback());
    const StepPilot pilot{engine.prices(trades, wholes.raw), finer.prices(trades, halves.raw)};
    if (const std::optional<int> parts = judge_steps(pilot, terms, rule)) return *parts;
  }
}

/// The pilots have draws of their own, so that the choice does not depend on the noise of the real run. A run
/// with fewer paths than a pilot has none.
template <PricingEngine Engine>
StepChoice choose_steps(runtime::Resources& resources, const Engine& engine,
                        std::span<const typename Engine::Trade> book, Simulation simulation,
                        const TrainingWatch& watch) {
  constexpr int most_parts = 16;
  constexpr int most_steps = 100'000;
  const auto rule = montecarlo::StoppingRule::of(
      simulation, random::checked_paths(simulation, engine.steps(), engine.factors()));
  if (!engine.chooses_steps() || engine.steps() == 0 || engine.steps() > most_steps ||
      rule.paths < training_unit)
    return {};
  simulation.seed ^= std::uint64_t{1} << 62U;

  std::vector<typename Engine::Trade> trades(book.begin(), book.end());
  std::vector<PilotTrade> terms;
  for (auto& trade : trades) {
    terms.push_back({trade.notional, 1});
    if constexpr (LearnsExercise<Engine>) {
      if (engine.stage_count(trade) == 0) continue;
      trade = engine.european_like(trade);
      if (simulation.control_variates) terms.back().error_ratio = 0.05;
    }
  }
  const auto limit =
      static_cast<int>(std::bit_floor<unsigned>(std::min(most_parts, most_steps / engine.steps())));
  for (int parts = 1;;) {
    const int more = with_precision(simulation, [&]<class Real>() {
      return run_step_pilots<Real>(resources, engine.with_steps_divided(parts),
                                   std::span(std::as_const(trades)), terms, simulation, rule, watch);
    });
    if (more == 1 || parts == limit) return {parts, more == 1};
    parts = std::min(parts * more, limit);
  }
}

}  // namespace gridstride::finance
