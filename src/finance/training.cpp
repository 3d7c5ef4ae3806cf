#include "finance/training.hpp"

#include <algorithm>

#include "finance/lmm_backends.hpp"
#include "runtime/trace.hpp"

namespace gridstride::finance {
namespace {

/// Bermudans are trained in groups of about this many decisions times paths, which bounds the memory.
constexpr std::int64_t group_samples = std::int64_t{1} << 25U;

struct OneThread {
  static int member() { return 0; }
  static int size() { return 1; }
  static void sum(auto& /*values*/) {}
};

template <class Real>
std::vector<ExerciseRule<double>> train_on_cpu(const runtime::Resources& cpu, const Plan<Real>& plan,
                                               int paths) {
  const int options = static_cast<int>(plan.payoffs().decision_starts.size()) - 1;
  std::vector<ExerciseRule<double>> rules(plan.payoffs().decisions.size());
  std::vector<Real> samples(rules.size() * sample_size * paths);
  std::vector<double> values(std::size_t{2} * options * paths);
  parallel::BatchSums unused(plan.layout().count, parallel::batch_count);
  simulate_on_cpu(cpu, plan, paths, {}, unused, samples.data());

  const auto set = training_set(
      plan, paths, [](const auto& table) { return table.data(); }, samples.data(), values.data(),
      rules.data());
#pragma omp parallel for num_threads(std::min(cpu.threads, options)) schedule(dynamic)
  for (int option = 0; option < options; ++option) fit_exercise_rules(OneThread{}, set, option);
  return rules;
}

template <class Real>
void train_group(const runtime::Resources& resources, Problem problem, const Training& training,
                 const std::vector<Position*>& group) {
  std::vector<Position> book;
  book.reserve(group.size());
  for (const Position* position : group) book.push_back(*position);
  problem.book = book;
  const int paths = training.paths;
  const Plan<Real> plan(
      problem, {.seed = training.seed, .scheme = training.scheme, .sampler = Sampler::sobol},
      {.paths = paths, .greeks = Greeks::none, .on_gpu = resources.gpu != nullptr, .training = true});

  std::vector<ExerciseRule<double>> rules;
  if (!resources.gpu) {
    rules = train_on_cpu(resources, plan, paths);
  } else if constexpr (GRIDSTRIDE_CUDA) {
    rules = train_on_gpu(*resources.gpu, plan, paths);
  }
  const std::vector<int>& starts = plan.payoffs().decision_starts;
  for (std::size_t k = 0; k < group.size(); ++k)
    group[k]->rules.assign(rules.begin() + starts[k], rules.begin() + starts[k + 1]);
}

}  // namespace

template <class Real>
void train_bermudans(const runtime::Resources& resources, const Problem& problem, const Training& training,
                     std::span<Position> book) {
  const runtime::TraceRange range("training Bermudans");
  std::vector<Position*> group;
  std::int64_t samples = 0;
  for (Position& position : book) {
    if (position.exercise == Exercise::only_one) {
      group.push_back(&position);
      samples += std::ssize(problem.timeline.observations(position)) * training.paths;
    }
    if (group.empty() || (samples < group_samples && &position != &book.back())) continue;
    train_group<Real>(resources, problem, training, group);
    group.clear();
    samples = 0;
  }
}

template void train_bermudans<float>(const runtime::Resources&, const Problem&, const Training&,
                                     std::span<Position>);
template void train_bermudans<double>(const runtime::Resources&, const Problem&, const Training&,
                                      std::span<Position>);

}  // namespace gridstride::finance
