#include "finance/valuation.hpp"

#include <algorithm>
#include <utility>

#include "finance/lmm_backends.hpp"
#include "finance/training.hpp"

namespace gridstride::finance {

Valuation::Valuation(const runtime::Resources& resources, const LiborMarketModel& given,
                     std::vector<Position> book, const Simulation& simulation, Greeks greeks)
    : resources_(resources),
      given_(given),
      simulation_(simulation),
      book_(std::move(book)),
      model_(given, std::ranges::max_element(book_, {}, &Position::end)->end),
      factors_(model_.principal_factors()),
      timeline_(model_, book_),
      paths_(random::checked_paths(simulation, timeline_.steps(), model_.factors)) {
  if (greeks != Greeks::none) risk_.emplace(given, model_, greeks, resources.threads);
  const auto train =
      simulation.precision == Precision::f32 ? train_bermudans<float> : train_bermudans<double>;
  train(resources, {given, model_, factors_, timeline_, book_}, simulation, book_);
}

template <class Real>
Pass Valuation::run_in(std::span<const Position> part, const ProgressCallback& progress) const {
  const Plan<Real> plan({given_, model_, factors_, timeline_, part}, simulation_,
                        {.paths = paths_,
                         .greeks = risk_ ? risk_->needed() : Greeks::none,
                         .on_gpu = resources_.gpu != nullptr});
  const bool sobol = simulation_.sampler == Sampler::sobol && !simulation_.normals;
  parallel::BatchSums sums(plan.layout().count, sobol ? random::sobol_replications : parallel::batch_count);
  if (!resources_.gpu) {
    simulate_on_cpu(resources_, plan, paths_, progress, sums);
  } else if constexpr (GRIDSTRIDE_CUDA) {
    simulate_on_gpu(*resources_.gpu, plan, paths_, progress, sums);
  }

  const auto to_prices = [&](std::span<const double> outputs, std::span<double> prices) {
    for (std::size_t t = 0; t < part.size(); ++t) {
      prices[1 + t] = part[t].notional * outputs[t];
      prices[0] += prices[1 + t];
    }
  };
  return {.prices = sums.mapped(1 + std::ssize(part), to_prices),
          .greeks = risk_ ? std::optional(risk_->apply(part, plan.layout(), sums)) : std::nullopt};
}

Pass Valuation::run(std::span<const Position> part, const ProgressCallback& progress) const {
  return simulation_.precision == Precision::f32 ? run_in<float>(part, progress)
                                                 : run_in<double>(part, progress);
}

RateGreeks Valuation::greeks(const Pass& pass) const {
  return risk_ && pass.greeks ? risk_->greeks(*pass.greeks) : RateGreeks{};
}

}  // namespace gridstride::finance
