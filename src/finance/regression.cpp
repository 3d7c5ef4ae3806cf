#include "finance/regression.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "finance/rule_fitting.hpp"
#include "runtime/threads.hpp"
#include "runtime/trace.hpp"

namespace gridstride::finance {
namespace {

constexpr std::int64_t max_training_paths = std::int64_t{1} << 22U;

struct OneThread {
  static int member() { return 0; }
  static int size() { return 1; }
  static void sum(auto& /*values*/) {}
};

}  // namespace

Simulation training_simulation(const Simulation& pricing, int trial) {
  const std::int64_t paths = pricing.training_paths;
  require(paths >= 1 && paths <= max_training_paths, "training_paths is {}; it must be from 1 to {}", paths,
          max_training_paths);
  return {.paths = trial == 0 ? round_up<std::int64_t>(paths, training_unit) : training_unit,
          .seed = ~pricing.seed ^ (static_cast<std::uint64_t>(trial) << 56U),
          .greeks = Greeks::none,
          .scheme = pricing.scheme,
          .sampler = Sampler::sobol,
          .precision = pricing.precision};
}

double trial_share(const Simulation& pricing) {
  return 1 / static_cast<double>(divide_up<std::int64_t>(pricing.training_paths, training_unit));
}

template <class Real>
Rules learn_rules(const runtime::Resources& resources, const Decisions& decisions, int paths,
                  const std::function<void(Real*)>& simulate) {
  const runtime::TraceRange range("learning exercise rules");
  if constexpr (GRIDSTRIDE_CUDA) {
    if (resources.gpu) return learn_rules_on_gpu(*resources.gpu, decisions, paths, simulate);
  }
  const int options = static_cast<int>(decisions.starts.size()) - 1;
  Rules rules(decisions.all.size());
  std::vector<Real> samples(rules.size() * sample_size * paths);
  std::vector<double> values(std::size_t{2} * options * paths);
  simulate(samples.data());
  const TrainingSet<Real> set{.samples = samples.data(),
                              .paths = paths,
                              .decision_count = static_cast<int>(rules.size()),
                              .decisions = decisions.all.data(),
                              .starts = decisions.starts.data(),
                              .values = values.data(),
                              .rules = rules.data()};
  runtime::share_each(resources.threads, options, [&](std::int64_t option) {
    fit_exercise_rules(OneThread{}, set, static_cast<int>(option));
  });
  return rules;
}

template Rules learn_rules(const runtime::Resources&, const Decisions&, int,
                           const std::function<void(float*)>&);
template Rules learn_rules(const runtime::Resources&, const Decisions&, int,
                           const std::function<void(double*)>&);

}  // namespace gridstride::finance
