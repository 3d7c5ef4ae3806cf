#include "finance/valuation.hpp"

#include <algorithm>
#include <utility>

#include "core/require.hpp"
#include "finance/lmm_backends.hpp"
#include "finance/training.hpp"

namespace gridstride::finance {
namespace {

constexpr std::int64_t max_training_paths = std::int64_t{1} << 22U;
constexpr int trial_count = 4;

int checked_training_paths(std::int64_t paths) {
  require(paths >= 1 && paths <= max_training_paths, "training_paths is {}; it must be from 1 to {}", paths,
          max_training_paths);
  return round_up(static_cast<int>(paths), training_unit);
}

bool is_bermudan(const Position& position) {
  return position.exercise == Exercise::only_one;
}

}  // namespace

Valuation::Valuation(const runtime::Resources& resources, const LiborMarketModel& given,
                     std::vector<Position> book, const Simulation& simulation, Greeks greeks)
    : resources_(resources),
      given_(given),
      simulation_(simulation),
      book_(std::move(book)),
      model_(given, std::ranges::max_element(book_, {}, &Position::end)->end),
      factors_(model_.principal_factors()),
      timeline_(model_, book_),
      paths_(random::checked_paths(simulation, timeline_.steps(), model_.factors)),
      training_paths_(checked_training_paths(simulation.training_paths)) {
  if (greeks != Greeks::none) risk_.emplace(given, model_, greeks, resources.threads);
  const auto train =
      simulation.precision == Precision::f32 ? train_bermudans<float> : train_bermudans<double>;
  const Problem problem{given, model_, factors_, timeline_, {}};
  // Other keys give draws that are independent of the pricing paths' and of each other.
  train(resources, problem, {training_paths_, ~simulation.seed, simulation.scheme}, book_);
  for (std::uint64_t trial = 1; risk_ && trial <= trial_count; ++trial) {
    std::vector<Position>& bermudans = trials_.emplace_back();
    std::ranges::copy_if(book_, std::back_inserter(bermudans), is_bermudan);
    train(resources, problem, {training_unit, ~simulation.seed ^ (trial << 56U), simulation.scheme},
          bermudans);
  }
}

template <class Real>
Valuation::Outputs Valuation::simulate_in(std::span<const Position> part, std::int64_t paths,
                                          const ProgressCallback& progress) const {
  const Plan<Real> plan({given_, model_, factors_, timeline_, part}, simulation_,
                        {.paths = paths,
                         .greeks = risk_ ? risk_->needed() : Greeks::none,
                         .on_gpu = resources_.gpu != nullptr});
  const bool sobol = simulation_.sampler == Sampler::sobol && !simulation_.normals;
  Outputs outputs{plan.layout(),
                  {plan.layout().count, sobol ? random::sobol_replications : parallel::batch_count}};
  if (!resources_.gpu) {
    simulate_on_cpu(resources_, plan, paths, progress, outputs.sums);
  } else if constexpr (GRIDSTRIDE_CUDA) {
    simulate_on_gpu(*resources_.gpu, plan, paths, progress, outputs.sums);
  }
  return outputs;
}

Valuation::Outputs Valuation::simulate(std::span<const Position> part, std::int64_t paths,
                                       const ProgressCallback& progress) const {
  return simulation_.precision == Precision::f32 ? simulate_in<float>(part, paths, progress)
                                                 : simulate_in<double>(part, paths, progress);
}

Pass Valuation::run(std::span<const Position> part, const ProgressCallback& progress) const {
  const Outputs outputs = simulate(part, paths_, progress);
  const auto to_prices = [&](std::span<const double> raw, std::span<double> prices) {
    for (std::size_t t = 0; t < part.size(); ++t) {
      prices[1 + t] = part[t].notional * raw[t];
      prices[0] += prices[1 + t];
    }
  };
  Pass pass{.prices = outputs.sums.mapped(1 + std::ssize(part), to_prices), .greeks = {}};
  if (!risk_) return pass;

  GreekSums greeks{
      risk_->apply(part, outputs.layout, outputs.sums), {}, double{training_unit} / training_paths_};
  const auto earlier = std::count_if(book_.data(), part.data(), is_bermudan);
  const auto count = std::ranges::count_if(part, is_bermudan);
  for (std::size_t k = 0; count > 0 && k < trials_.size(); ++k) {
    const auto bermudans = std::span(trials_[k]).subspan(earlier, count);
    const Outputs tried = simulate(bermudans, std::min<std::int64_t>(paths_, training_unit), {});
    greeks.trials.push_back(risk_->apply(bermudans, tried.layout, tried.sums));
  }
  pass.greeks = std::move(greeks);
  return pass;
}

RateGreeks Valuation::greeks(const Pass& pass) const {
  return risk_ && pass.greeks ? risk_->greeks(*pass.greeks) : RateGreeks{};
}

}  // namespace gridstride::finance
