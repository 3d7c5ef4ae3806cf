#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "finance/lmm_plan.hpp"
#include "parallel/tiles.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// Training paths come in multiples of this, which fills every tile.
inline constexpr int training_unit = parallel::batch_count * parallel::tile_paths;

struct Training {
  int paths;
  std::uint64_t seed;
  Scheme scheme;
};

/// Gives each Bermudan in `book` its rules. The problem's own book is not used.
template <class Real>
void train_bermudans(const runtime::Resources& resources, const Problem& problem, const Training& training,
                     std::span<Position> book);

/// Simulates a plan of Bermudans and fits their rules, all on the card.
template <class Real>
std::vector<ExerciseRule<double>> train_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, int paths);

/// `place` turns each vector into a pointer that the back end can read.
// NOLINTBEGIN(readability-non-const-parameter): the set writes through `values`
template <class Real, class Place>
TrainingSet<Real> training_set(const Plan<Real>& plan, int paths, const Place& place, const Real* samples,
                               double* values, ExerciseRule<double>* rules) {
  return {.samples = samples,
          .paths = paths,
          .decision_count = static_cast<int>(plan.payoffs().decisions.size()),
          .decisions = place(plan.payoffs().decisions),
          .starts = place(plan.payoffs().decision_starts),
          .values = values,
          .rules = rules};
}
// NOLINTEND(readability-non-const-parameter)

}  // namespace gridstride::finance
