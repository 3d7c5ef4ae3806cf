/// Learning exercise rules, for any model.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "finance/exercise/exercise_rule.hpp"
#include "finance/exercise/training_watch.hpp"
#include "gridstride/device/detail/tiles.hpp"
#include "gridstride/ranks.hpp"
#include "gridstride/simulation.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// Training paths come in multiples of this, which fills every tile.
inline constexpr int training_unit = montecarlo::batch_count * montecarlo::tile_paths;

/// Returns the settings for the paths of the main rules (`alternative` 0) or an alternative's. Their draws
/// are independent of the pricing paths' and of each other.
Simulation training_simulation(const Simulation& pricing, int alternative);
/// Returns the value for GreekSums::alternative_share.
double alternative_share(const Simulation& pricing);

using Rules = std::vector<ExerciseRule<double>>;

/// The decisions of some options, in the order of their samples.
struct Decisions {
  std::vector<Decision> all;
  /// Option k has those from `starts[k]` up to `starts[k + 1]`.
  std::vector<int> starts{0};
};

/// Fills TrainingSet's `samples` with some of the tiles, from its start on, in the back end's own memory.
template <class Real>
using Record = std::function<void(Slab tiles, Real* samples, const ProgressCallback& progress)>;

/// Returns a rule for each decision. Each rank records some of the paths, and then fits some of the options
/// on all of them, so the rules do not depend on the number of ranks.
template <class Real>
Rules learn_rules(runtime::Resources& resources, const Decisions& decisions, int paths,
                  const Record<Real>& record, const TrainingWatch& watch);
template <class Real>
void fit_rules_on_gpu(runtime::Gpu& gpu, const Decisions& decisions, int paths, const Real* samples,
                      std::span<ExerciseRule<double>> rules, const TrainingWatch& watch);

/// Calls `fit` on one stretch of each option's decisions after another, counted from its last, with word to
/// `watch` between them. A stretch has up to `length` decisions.
void fit_in_stretches(const Decisions& decisions, std::int64_t length, const TrainingWatch& watch,
                      const std::function<void(int first, int end)>& fit);

/// Gives `rules` to each option in `book` that has decisions, in groups that bound the memory. `learn` takes
/// a group and its part of `watch`, and returns the rules of one option after another.
template <class Option, class Count, class Learn>
void train_in_groups(std::span<Option> book, std::int64_t paths, const Count& count_decisions,
                     const TrainingWatch& watch, const Learn& learn) {
  constexpr std::int64_t group_samples = std::int64_t{1} << 25U;
  for (auto first = book.begin(); first != book.end();) {
    std::vector<Option> group;
    auto last = first;
    for (std::int64_t samples = 0; last != book.end() && samples < group_samples; ++last) {
      const std::int64_t count = count_decisions(*last);
      if (count > 0) group.push_back(*last);
      samples += count * paths;
    }
    if (group.empty()) return;
    const auto share = [&](auto at) {
      return static_cast<double>(at - book.begin()) / static_cast<double>(book.size());
    };
    const Rules rules = learn(group, watch.part(share(first), share(last)));
    for (auto rule = rules.begin(); first != last; rule += std::ssize(first++->rules))
      first->rules.assign(rule, rule + count_decisions(*first));
  }
}

}  // namespace gridstride::finance
