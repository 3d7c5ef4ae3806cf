/// Fits exercise rules on the CPU, from the last stage back. Each slot of a SIMD batch is a path of one bin.
#include <algorithm>

#include "finance/exercise/regression.hpp"
#include "finance/exercise/rule_fitting.hpp"
#include "montecarlo/simd_sums.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance {
namespace {

struct OneThread {
  static int member() { return 0; }
  static int size() { return 1; }
  static void sum(auto& /*values*/) {}
  static void wait() {}
};

template <class Real>
void set_binning(const TrainingSet<Real>& set, int stage) {
  std::array<Real, binning_paths> values;
  for (int path = 0; path < binning_paths; ++path) values[path] = *set.at(binning_path(path), stage);
  std::ranges::sort(values);
  Binning& binning = set.fits[stage].binning;
  for (int bin = 1; bin < bin_count; ++bin) binning.edges[bin] = static_cast<float>(values[edge_rank(bin)]);
  standardise(OneThread{}, set, stage, binning);
}

/// The paths in one bin of a stage, with their samples gathered into whole batches.
template <class Real>
class Bin {
  using Lane = Simd<Real>;
  using Slots = std::array<Real, Lane::size>;

  /// A path's samples are followed by these.
  enum Column : std::uint8_t { later = sample_size, own_quarter, column_count };

 public:
  void add(int path, const Samples<Real>& sample, Real later_value) {
    const std::size_t slot = paths_.size() % Lane::size;
    if (slot == 0) batches_.emplace_back();
    paths_.push_back(path);
    for (int k = 0; k < sample_size; ++k) batches_.back()[k][slot] = sample[k];
    batches_.back()[later][slot] = later_value;
    batches_.back()[own_quarter][slot] = static_cast<Real>(quarter_of(path));
  }

  /// Fits the bin, and takes its paths' `values` back through the stage.
  void fit(const Stage& stage, StageFit& fit, int bin, PathValue<Real>* values) const {
    NormalEquations sums{};
    for (std::size_t first = 0; first < batches_.size(); first += batches_together)
      add_products(stage, fit.binning, bin, first, sums);
    eliminate(OneThread{}, sums);
    fit.coefficients[bin] = back_substitute(sums);
    if (stage.decides()) find_changes(stage, fit, bin, sums);
    for (std::size_t batch = 0; batch < batches_.size(); ++batch) {
      const Samples<Lane> sample = samples_of(batch);
      const Fitted<Lane> fitted = evaluate(fit.coefficients[bin], regressors(fit.binning, bin, sample, stage),
                                           sample[value_deflator]);
      Slots continuations;
      Slots increments;
      fitted.continuation.store(continuations.data());
      fitted.increment.store(increments.data());
      const auto& own = batches_[batch];
      for (std::size_t k = batch * Lane::size, slot = 0; slot < Lane::size && k < paths_.size(); ++k, ++slot)
        values[paths_[k]].follow_rule(stage, own[exercise_value][slot], own[value_deflator][slot],
                                      {continuations[slot], increments[slot]});
    }
  }

 private:
  /// The rows of this many batches fit in the first-level cache.
  static constexpr std::size_t batches_together = 1024 / sizeof(Lane);

  [[nodiscard]] Lane load(std::size_t batch, int value) const {
    const Real* first = batches_[batch][value].data();
    return {Lane::Batch::load_unaligned(first), Lane::Batch::load_unaligned(first + Lane::Batch::size)};
  }

  [[nodiscard]] Samples<Lane> samples_of(std::size_t batch) const {
    Samples<Lane> sample;
    for (int k = 0; k < sample_size; ++k) sample[k] = load(batch, k);
    return sample;
  }

  /// An empty slot has a deflator of zero, and so no weight.
  void add_products(const Stage& stage, const Binning& binning, int bin, std::size_t first,
                    NormalEquations& sums) const {
    const std::size_t count = std::min(batches_together, batches_.size() - first);
    std::array<Row<Lane>, batches_together> rows;
    for (std::size_t k = 0; k < count; ++k)
      rows[k] = regression_row(binning, bin, samples_of(first + k), stage, load(first + k, later));
    for (int i = 0; i <= term_count; ++i) {
      for (int j = 0; j <= std::min(i, term_count - 1); ++j) {
        Lane sum(0);
        for (std::size_t k = 0; k < count; ++k) sum = mul_add(rows[k][i], rows[k][j], sum);
        sums[row_start(i) + j] += montecarlo::sum_of_slots(sum);
      }
    }
  }

  void find_changes(const Stage& stage, StageFit& fit, int bin, const NormalEquations& sums) const {
    std::array<std::array<Lane, continuation_terms>, quarter_count> moments;
    for (auto& of_quarter : moments) of_quarter.fill(Lane(0));
    for (std::size_t batch = 0; batch < batches_.size(); ++batch) {
      const Row<Lane> row = regression_row(fit.binning, bin, samples_of(batch), stage, load(batch, later));
      const Lane residual = residual_of(row, fit.coefficients[bin]);
      for (int quarter = 0; quarter < quarter_count; ++quarter) {
        const Lane distance = Lanes<Lane>::abs(load(batch, own_quarter) - Lane(static_cast<Real>(quarter)));
        const Lane own = Lanes<Lane>::if_greater(Lane(1), distance, residual);
        for (int k = 0; k < continuation_terms; ++k)
          moments[quarter][k] = mul_add(own, row[k], moments[quarter][k]);
      }
    }
    for (int quarter = 0; quarter < quarter_count; ++quarter) {
      std::array<double, continuation_terms> totals{};
      for (int k = 0; k < continuation_terms; ++k) totals[k] = montecarlo::sum_of_slots(moments[quarter][k]);
      fit.changes[bin][quarter] = quarter_change(sums, totals);
    }
  }

  std::vector<int> paths_;
  std::vector<std::array<Slots, column_count>> batches_;
};

template <class Real>
void fit_stage(int threads, const TrainingSet<Real>& set, int option, int index) {
  const Stage& stage = set.stages[index];
  StageFit& fit = set.fits[index];
  PathValue<Real>* values = set.values_of(option);
  set_binning(set, index);
  std::array<Bin<Real>, bin_count> bins;
  for (int path = 0; path < set.paths; ++path) {
    const Samples<Real> sample = samples_at(set.at(path, index));
    bins[fit.binning.bin_of(sample[exercise_value])].add(path, sample, values[path].hedged_by(stage));
  }
  runtime::share_each(threads, bin_count,
                      [&](std::int64_t bin) { bins[bin].fit(stage, fit, static_cast<int>(bin), values); });
}

}  // namespace

template <runtime::InstructionSet set, class Real>
void fit_simd_entry(int threads, const Stages& stages, int paths, const Real* samples,
                    std::span<StageFit> fits, const TrainingWatch& watch) {
  const int options = stages.options();
  std::vector<PathValue<Real>> values(static_cast<std::size_t>(options) * paths);
  const TrainingSet<Real> training{.samples = samples,
                                   .paths = paths,
                                   .stage_count = static_cast<int>(fits.size()),
                                   .stages = stages.all.data(),
                                   .starts = stages.starts.data(),
                                   .values = values.data(),
                                   .fits = fits.data()};
  // Threads share the options, or the bins where there are few options.
  const bool by_option = 2 * options > threads;
  const int longest = longest_option(stages);
  for (int back = 1; back <= longest; ++back) {
    runtime::share_each(by_option ? threads : 1, options, [&](std::int64_t option) {
      const int stage = stages.starts[option + 1] - back;
      if (stage >= stages.starts[option])
        fit_stage(by_option ? 1 : threads, training, static_cast<int>(option), stage);
    });
    watch(static_cast<double>(back) / longest);
  }
}

constexpr auto this_set = runtime::InstructionSet::GRIDSTRIDE_INSTRUCTION_SET;
template void fit_simd_entry<this_set>(int, const Stages&, int, const float*, std::span<StageFit>,
                                       const TrainingWatch&);
template void fit_simd_entry<this_set>(int, const Stages&, int, const double*, std::span<StageFit>,
                                       const TrainingWatch&);

}  // namespace gridstride::finance
