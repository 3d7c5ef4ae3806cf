/// Learning exercise rules and their martingales, for any model.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "finance/exercise/stage_fit.hpp"
#include "finance/exercise/training_watch.hpp"
#include "gridstride/device/detail/tiles.hpp"
#include "gridstride/ranks.hpp"
#include "gridstride/simulation.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// Training paths come in multiples of this, which fills every tile.
inline constexpr int training_unit = montecarlo::batch_count * montecarlo::tile_paths;

/// Returns the settings for the training paths, whose draws are independent of the pricing paths'. There
/// are Simulation::training_paths over `thinning` of them.
Simulation training_simulation(const Simulation& pricing, int thinning);

/// A fit for each of an option's stages. Copies of a trade share them.
using Fits = std::shared_ptr<const std::vector<StageFit>>;

/// Returns the exercise rule of a stage that decides, or the rule that one quarter of the paths would give.
ExerciseRule rule_of(const StageFit& fit, std::optional<int> quarter);

/// The stages of some options, in the order of their samples.
struct Stages {
  std::vector<Stage> all;
  /// Option k has those from `starts[k]` up to `starts[k + 1]`.
  std::vector<int> starts{0};

  [[nodiscard]] int options() const { return static_cast<int>(starts.size()) - 1; }
};

/// Fills TrainingSet's `samples` with some of the tiles, from its start on, in the back end's own memory.
template <class Real>
using Record = std::function<void(Slab tiles, Real* samples, const ProgressCallback& progress)>;

/// Returns a fit for each stage. Each rank records some of the paths, and then fits some of the options on
/// all of them, so the fits do not depend on the number of ranks.
template <class Real>
std::vector<StageFit> learn_fits(runtime::Resources& resources, const Stages& stages, int paths,
                                 const Record<Real>& record, const TrainingWatch& watch);
template <runtime::InstructionSet set, class Real>
void fit_simd_entry(int threads, const Stages& stages, int paths, const Real* samples,
                    std::span<StageFit> fits, const TrainingWatch& watch);
template <class Real>
void fit_on_gpu(runtime::Gpu& gpu, const Stages& stages, int paths, const Real* samples,
                std::span<StageFit> fits, const TrainingWatch& watch);

/// Returns the most stages that any of the options has.
int longest_option(const Stages& stages);

/// Divides the trades that have stages into groups of about `most` stages, and returns their indices.
template <class Trade, class Count>
std::vector<std::vector<std::size_t>> groups_of(std::span<const Trade> book, const Count& count_stages,
                                                std::int64_t most) {
  std::vector<std::vector<std::size_t>> groups;
  std::int64_t stages = 0;
  for (std::size_t t = 0; t < book.size(); ++t) {
    const std::int64_t count = count_stages(book[t]);
    if (count == 0) continue;
    if (groups.empty() || stages + count > most) {
      groups.emplace_back();
      stages = 0;
    }
    groups.back().push_back(t);
    stages += count;
  }
  return groups;
}

template <class Trade>
std::vector<Trade> picked(std::span<const Trade> book, const std::vector<std::size_t>& indices) {
  std::vector<Trade> trades;
  trades.reserve(indices.size());
  for (const std::size_t t : indices) trades.push_back(book[t]);
  return trades;
}

}  // namespace gridstride::finance
