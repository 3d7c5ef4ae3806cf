/// Trains the exercise rules and martingales of a book.
#pragma once

#include "finance/pricing/plan_set.hpp"

namespace gridstride::finance {

/// Gives `fits` to each trade that has stages.
template <class Real, LearnsExercise Engine>
void train_book(runtime::Resources& resources, const Engine& engine, std::span<typename Engine::Trade> book,
                const Simulation& pricing, const TrainingWatch& watch) {
  using Trade = Engine::Trade;
  constexpr std::int64_t group_bytes = std::int64_t{1} << 30U;
  const Simulation simulation = training_simulation(pricing, engine.training_thinning());
  const int paths = static_cast<int>(simulation.paths.value_or(0));
  const auto groups = groups_of<Trade>(
      book, [&](const Trade& trade) { return engine.stage_count(trade); },
      group_bytes / (std::int64_t{sizeof(Samples<Real>)} * paths));
  const auto share = [&](std::size_t group) {
    return static_cast<double>(group) / static_cast<double>(groups.size());
  };
  for (std::size_t g = 0; g < groups.size(); ++g) {
    const std::vector<Trade> group = picked<Trade>(book, groups[g]);
    const auto plan = engine.template recording_plan<Real>(group, simulation,
                                                           {paths, Greeks::none, resources.gpu != nullptr});
    const auto record = [&](Slab tiles, Real* samples, const ProgressCallback& progress) {
      montecarlo::BatchSums unused(plan.outputs(), montecarlo::batch_count);
      unused.keep_to(tiles);
      simulate(resources, plan, paths, progress, unused, samples);
    };
    const std::vector<int>& starts = plan.stages().starts;
    const std::vector<StageFit> fits =
        learn_fits<Real>(resources, plan.stages(), paths, record, watch.part(share(g), share(g + 1)));
    for (std::size_t k = 0; k < group.size(); ++k)
      book[groups[g][k]].fits = std::make_shared<const std::vector<StageFit>>(fits.begin() + starts[k],
                                                                              fits.begin() + starts[k + 1]);
  }
}

}  // namespace gridstride::finance
