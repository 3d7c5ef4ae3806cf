#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "finance/lmm_plan.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// Gives each Bermudan in `book`, which is the problem's, its rules. They come from paths of their own.
template <class Real>
void train_bermudans(const runtime::Resources& resources, const Problem& problem,
                     const Simulation& simulation, std::span<Position> book);

/// Simulates a plan of Bermudans and fits their rules, all on the card.
template <class Real>
std::vector<ExerciseRule<double>> train_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, int paths);

/// `place` turns each vector into a pointer that the back end can read.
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

}  // namespace gridstride::finance
