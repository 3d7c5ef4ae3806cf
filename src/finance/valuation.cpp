#include "finance/valuation.hpp"

#include <algorithm>
#include <utility>

#include "finance/book_sums.hpp"
#include "finance/lmm_backends.hpp"
#include "finance/regression.hpp"
#include "finance/simulate.hpp"

namespace gridstride::finance {
namespace {

bool is_bermudan(const Position& position) {
  return position.exercise == Exercise::only_one;
}

}  // namespace

Valuation::Valuation(runtime::Resources& resources, const LiborMarketModel& given, std::vector<Position> book,
                     const Simulation& simulation, Greeks greeks, const TrainingWatch& watch)
    : resources_(resources),
      given_(given),
      simulation_(simulation),
      book_(std::move(book)),
      model_(given, std::ranges::max_element(book_, {}, &Position::end)->end),
      factors_(model_.principal_factors()),
      timeline_(model_, book_),
      goal_(parallel::Goal::of(simulation,
                               random::checked_paths(simulation, timeline_.steps(), model_.factors))) {
  if (greeks != Greeks::none) risk_.emplace(given, model_, greeks, resources.threads);
  const auto train = [&](std::span<Position> options, int trial, const TrainingWatch& part) {
    simulation.precision == Precision::f32 ? train_in<float>(options, trial, part)
                                           : train_in<double>(options, trial, part);
  };
  train(book_, 0, watch.part(0, 0.5));
  if (risk_) trials_ = {book_, is_bermudan, train, watch.part(0.5, 0.8)};
}

template <class Real>
void Valuation::train_in(std::span<Position> book, int trial, const TrainingWatch& watch) const {
  const Simulation training = training_simulation(simulation_, trial);
  const int paths = static_cast<int>(training.paths.value_or(0));
  const auto count_decisions = [&](const Position& position) {
    return is_bermudan(position) ? std::ssize(timeline_.observations(position)) : 0;
  };
  train_in_groups(
      book, paths, count_decisions, watch, [&](std::span<const Position> group, const TrainingWatch& part) {
        const Plan<Real> plan(
            {given_, model_, factors_, timeline_, group}, training,
            {.paths = paths, .greeks = Greeks::none, .on_gpu = resources_.gpu != nullptr, .training = true});
        const auto record = [&](Slab tiles, Real* samples, const ProgressCallback& progress) {
          parallel::BatchSums unused(plan.layout().count, parallel::batch_count);
          unused.keep_to(tiles);
          finance::simulate(resources_, plan, paths, progress, unused, samples);
        };
        return learn_rules<Real>(resources_, plan.payoffs().decisions, paths, record, part);
      });
}

template <class Real>
Valuation::Outputs Valuation::simulate_in(std::span<const Position> part, const parallel::Goal& goal,
                                          Passes& passes) const {
  const Plan<Real> plan({given_, model_, factors_, timeline_, part}, simulation_,
                        {.paths = goal.paths,
                         .greeks = risk_ ? risk_->needed() : Greeks::none,
                         .on_gpu = resources_.gpu != nullptr});
  Outputs outputs{plan.layout(), {plan.layout().count, random::replications(simulation_)}};
  outputs.sums.share_among(*resources_.ranks);
  const auto advance = [&](std::int64_t paths, const ProgressCallback& progress) {
    finance::simulate(resources_, plan, paths, progress, outputs.sums);
  };
  outputs.finished = passes.run([&](const ProgressCallback& progress) {
    return run_to_goal(goal, outputs.sums, progress, advance,
                       [&] { return parallel::Reading{at_notionals(part, outputs.sums).estimates()[0]}; });
  });
  return outputs;
}

Valuation::Outputs Valuation::simulate(std::span<const Position> part, const parallel::Goal& goal,
                                       Passes& passes) const {
  return simulation_.precision == Precision::f32 ? simulate_in<float>(part, goal, passes)
                                                 : simulate_in<double>(part, goal, passes);
}

Pass Valuation::run(std::span<const Position> part, const parallel::Goal& goal, Passes& passes) const {
  // The trials come first, so that a run which is ended early has them for its errors.
  std::vector<parallel::BatchSums> trials;
  const auto tried_parts = trials_.of(part.data() - book_.data(), part.size());
  Passes trial_passes(passes.training().part(0.8, 1));
  trial_passes.plan(std::ssize(tried_parts), 0);
  for (const auto bermudans : tried_parts) {
    const Outputs tried =
        simulate(bermudans, {std::min<std::int64_t>(goal.paths, training_unit)}, trial_passes);
    if (risk_) trials.push_back(risk_->apply(bermudans, tried.layout, tried.sums));
  }
  const Outputs outputs = simulate(part, goal, passes);
  Pass pass{.prices = at_notionals(part, outputs.sums), .greeks = {}, .finished = outputs.finished};
  if (risk_)
    pass.greeks = {risk_->apply(part, outputs.layout, outputs.sums), std::move(trials),
                   trial_share(simulation_)};
  return pass;
}

RateGreeks Valuation::greeks(const Pass& pass) const {
  return risk_ && pass.greeks ? risk_->greeks(*pass.greeks) : RateGreeks{};
}

}  // namespace gridstride::finance
