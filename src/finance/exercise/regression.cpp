#include "finance/exercise/regression.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "finance/exercise/rule_fitting.hpp"
#include "parallel/distributed/transposer.hpp"
#include "runtime/threads.hpp"
#include "runtime/trace.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::finance {
namespace {

constexpr std::int64_t max_training_paths = std::int64_t{1} << 22U;

struct OneThread {
  static int member() { return 0; }
  static int size() { return 1; }
  static void sum(auto& /*values*/) {}
};

/// Whole options, with about as many decisions for each rank.
runtime::Split split_decisions(const Decisions& decisions, int ranks) {
  std::vector<std::int64_t> counts(ranks);
  for (std::size_t option = 0; option + 1 < decisions.starts.size(); ++option) {
    const std::int64_t first = decisions.starts[option];
    const std::int64_t end = decisions.starts[option + 1];
    counts[(first + end) * ranks / (2 * decisions.starts.back())] += end - first;
  }
  return runtime::Split::of(counts);
}

Decisions part_of(const Decisions& decisions, Slab slab) {
  Decisions part{{decisions.all.begin() + slab.first, decisions.all.begin() + slab.end()}};
  for (const int start : decisions.starts) {
    if (start > slab.first && start <= slab.end())
      part.starts.push_back(start - static_cast<int>(slab.first));
  }
  return part;
}

template <class Real>
void fit_rules(const runtime::Resources& resources, const Decisions& decisions, int paths,
               const Real* samples, std::span<ExerciseRule<double>> rules, const TrainingWatch& watch) {
  if constexpr (GRIDSTRIDE_CUDA) {
    if (resources.gpu) return fit_rules_on_gpu(*resources.gpu, decisions, paths, samples, rules, watch);
  }
  const int options = static_cast<int>(decisions.starts.size()) - 1;
  std::vector<double> values(std::size_t{2} * options * paths);
  const TrainingSet<Real> set{.samples = samples,
                              .paths = paths,
                              .decision_count = static_cast<int>(rules.size()),
                              .decisions = decisions.all.data(),
                              .starts = decisions.starts.data(),
                              .values = values.data(),
                              .rules = rules.data()};
  constexpr std::int64_t samples_a_thread = 1 << 22;  // about a tenth of a second
  const std::int64_t length = samples_a_thread / paths / divide_up(options, resources.threads);
  fit_in_stretches(decisions, length, watch, [&](int first, int end) {
    runtime::share_each(resources.threads, options, [&](std::int64_t option) {
      fit_exercise_rules(OneThread{}, set, static_cast<int>(option), first, end);
    });
  });
}

}  // namespace

void fit_in_stretches(const Decisions& decisions, std::int64_t length, const TrainingWatch& watch,
                      const std::function<void(int first, int end)>& fit) {
  int most = 0;
  for (std::size_t option = 1; option < decisions.starts.size(); ++option)
    most = std::max(most, decisions.starts[option] - decisions.starts[option - 1]);
  for (int first = 0, end = 0; first < most; first = end) {
    end = static_cast<int>(std::clamp<std::int64_t>(first + length, first + 1, most));
    fit(first, end);
    watch(static_cast<double>(end) / most);
  }
}

Simulation training_simulation(const Simulation& pricing, int alternative) {
  const std::int64_t paths = pricing.training_paths;
  require(paths >= 1 && paths <= max_training_paths, "training_paths is {}; it must be from 1 to {}", paths,
          max_training_paths);
  return {.paths = alternative == 0 ? round_up<std::int64_t>(paths, training_unit) : training_unit,
          .seed = ~pricing.seed ^ (static_cast<std::uint64_t>(alternative) << 56U),
          .greeks = Greeks::none,
          .scheme = pricing.scheme,
          .sampler = Sampler::sobol,
          .precision = pricing.precision};
}

double alternative_share(const Simulation& pricing) {
  return 1 / static_cast<double>(divide_up<std::int64_t>(pricing.training_paths, training_unit));
}

template <class Real>
Rules learn_rules(runtime::Resources& resources, const Decisions& decisions, int paths,
                  const Record<Real>& record, const TrainingWatch& watch) {
  const runtime::TraceRange range("learning exercise rules");
  runtime::Ranks& ranks = *resources.ranks;
  // The samples are a matrix of tiles by decisions.
  constexpr std::int64_t each = std::int64_t{sample_size} * montecarlo::tile_paths;
  const parallel::SlabLayout layout{ranks.split(paths / montecarlo::tile_paths),
                                    split_decisions(decisions, ranks.count()),
                                    each * std::int64_t{sizeof(Real)}};
  const Slab tiles = layout.rows[ranks.rank()];
  const Slab own = layout.columns[ranks.rank()];
  runtime::Workspace work(resources);
  Real* samples =
      work.take(element_of<Real>, {tiles.count, layout.columns.total(), each}).template as<Real>();
  record(tiles, samples, watch.part(0, 0.5).callback());
  if (!ranks.alone()) {
    Real* const of_all_paths =
        work.take(element_of<Real>, {layout.rows.total(), own.count, each}).template as<Real>();
    parallel::Transposer(ranks, resources.gpu.get(), layout).to_columns(samples, of_all_paths);
    samples = of_all_paths;
  }
  Rules rules(decisions.all.size());
  if (own.count > 0)
    fit_rules(resources, part_of(decisions, own), paths, samples,
              std::span(rules).subspan(own.first, own.count), watch.part(0.5, 1));
  ranks.share(rules.data(), sizeof(rules[0]), layout.columns);
  return rules;
}

template Rules learn_rules(runtime::Resources&, const Decisions&, int, const Record<float>&,
                           const TrainingWatch&);
template Rules learn_rules(runtime::Resources&, const Decisions&, int, const Record<double>&,
                           const TrainingWatch&);

}  // namespace gridstride::finance
