#include "finance/exercise/regression.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "parallel/distributed/transposer.hpp"
#include "runtime/trace.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::finance {
namespace {

constexpr std::int64_t max_training_paths = std::int64_t{1} << 22U;

/// Divides whole options among the ranks, with about as many stages for each.
runtime::Split split_stages(const Stages& stages, int ranks) {
  std::vector<std::int64_t> counts(ranks);
  for (int option = 0; option < stages.options(); ++option) {
    const std::int64_t first = stages.starts[option];
    const std::int64_t end = stages.starts[option + 1];
    counts[(first + end) * ranks / (2 * stages.starts.back())] += end - first;
  }
  return runtime::Split::of(counts);
}

Stages part_of(const Stages& stages, Slab slab) {
  Stages part{{stages.all.begin() + slab.first, stages.all.begin() + slab.end()}};
  for (const int start : stages.starts) {
    if (start > slab.first && start <= slab.end())
      part.starts.push_back(start - static_cast<int>(slab.first));
  }
  return part;
}

template <class Real>
void fit(const runtime::Resources& resources, const Stages& stages, int paths, const Real* samples,
         std::span<StageFit> fits, const TrainingWatch& watch) {
  if constexpr (GRIDSTRIDE_CUDA) {
    if (resources.gpu) return fit_on_gpu(*resources.gpu, stages, paths, samples, fits, watch);
  }
  runtime::dispatch(resources.instruction_set, [&]<runtime::InstructionSet set>() {
    fit_simd_entry<set>(resources.threads, stages, paths, samples, fits, watch);
  });
}

}  // namespace

int longest_option(const Stages& stages) {
  int longest = 0;
  for (int option = 0; option < stages.options(); ++option)
    longest = std::max(longest, stages.starts[option + 1] - stages.starts[option]);
  return longest;
}

ExerciseRule rule_of(const StageFit& fit, std::optional<int> quarter) {
  const Binning& binning = fit.binning;
  ExerciseRule rule{{binning.edges, binning.means, binning.inverse_deviations}, {}};
  for (int bin = 0; bin < bin_count; ++bin) {
    ExerciseRule::Bin& own = rule.bins[bin] = {binning.centres[bin], binning.inverse_widths[bin], {}};
    for (int k = 0; k < continuation_terms; ++k)
      own.coefficients[k] = fit.coefficients[bin][k] + (quarter ? fit.changes[bin][*quarter][k] : 0);
  }
  return rule;
}

Simulation training_simulation(const Simulation& pricing, int thinning) {
  const std::int64_t paths = pricing.training_paths;
  require(paths >= 1 && paths <= max_training_paths, "training_paths is {}; it must be from 1 to {}", paths,
          max_training_paths);
  return {.paths = round_up<std::int64_t>(divide_up<std::int64_t>(paths, thinning), training_unit),
          .seed = ~pricing.seed,
          .greeks = Greeks::none,
          .scheme = pricing.scheme,
          .sampler = Sampler::sobol,
          .precision = pricing.precision};
}

template <class Real>
std::vector<StageFit> learn_fits(runtime::Resources& resources, const Stages& stages, int paths,
                                 const Record<Real>& record, const TrainingWatch& watch) {
  const runtime::TraceRange range("learning exercise rules");
  runtime::Ranks& ranks = *resources.ranks;
  // The samples are a matrix of tiles by stages.
  constexpr std::int64_t each = std::int64_t{sample_size} * montecarlo::tile_paths;
  const parallel::SlabLayout layout{ranks.split(paths / montecarlo::tile_paths),
                                    split_stages(stages, ranks.count()), each * std::int64_t{sizeof(Real)}};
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
  std::vector<StageFit> fits(stages.all.size());
  if (own.count > 0)
    fit(resources, part_of(stages, own), paths, samples, std::span(fits).subspan(own.first, own.count),
        watch.part(0.5, 1));
  ranks.share(fits.data(), sizeof(StageFit), layout.columns);
  return fits;
}

template std::vector<StageFit> learn_fits(runtime::Resources&, const Stages&, int, const Record<float>&,
                                          const TrainingWatch&);
template std::vector<StageFit> learn_fits(runtime::Resources&, const Stages&, int, const Record<double>&,
                                          const TrainingWatch&);

}  // namespace gridstride::finance
