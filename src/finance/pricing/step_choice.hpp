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
  using Plans = std::optional<PlanSet<Engine, Real>>;
  const auto prices = [&](Plans& plans, const Engine& own, bool merged, std::int64_t paths) {
    if (!plans) {
      plans.emplace(resources, own, trades, simulation,
                    RunOptions{.paths = rule.paths,
                               .greeks = Greeks::none,
                               .on_gpu = resources.gpu != nullptr,
                               .merged_draws = merged});
    }
    plans->advance(paths, watch.part(0, 0).callback());
    montecarlo::BatchSums sums = own.prices(trades, plans->raw);
    // A large book starts each pilot afresh, so that it never holds the sums of both.
    if (plans->main_sums().batches() < montecarlo::batch_count) plans.reset();
    return sums;
  };
  Plans wholes;
  Plans halves;
  for (std::int64_t paths = training_unit;; paths *= 4) {
    const StepPilot pilot{prices(wholes, engine, true, paths), prices(halves, finer, false, paths)};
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

  std::vector<PilotTrade> terms;
  for (const auto& trade : book) terms.push_back({trade.notional, 1});
  // The book is copied only if one of its trades needs a stand-in.
  std::vector<typename Engine::Trade> changed;
  if constexpr (LearnsExercise<Engine>) {
    for (std::size_t t = 0; t < book.size(); ++t) {
      if (engine.stage_count(book[t]) == 0) continue;
      if (changed.empty()) changed.assign(book.begin(), book.end());
      changed[t] = engine.european_like(book[t]);
      if (simulation.control_variates) terms[t].error_ratio = 0.05;
    }
  }
  if (!changed.empty()) book = changed;
  const auto limit =
      static_cast<int>(std::bit_floor<unsigned>(std::min(most_parts, most_steps / engine.steps())));
  for (int parts = 1;;) {
    const int more = with_precision(simulation, [&]<class Real>() {
      return run_step_pilots<Real>(resources, engine.with_steps_divided(parts), book, terms, simulation, rule,
                                   watch);
    });
    if (more == 1 || parts == limit) return {parts, more == 1};
    parts = std::min(parts * more, limit);
  }
}

}  // namespace gridstride::finance
