/// Fits exercise rules by least-squares regression, from the last date back (Longstaff and Schwartz, 2001).
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "finance/exercise/exercise_rule.hpp"

namespace gridstride::finance {

/// Everything that fit_exercise_rules() reads and writes, in the memory of the back end that runs it.
template <class Real>
struct TrainingSet {
  /// What the training paths recorded, indexed by [path / 32][decision][Sample][path % 32].
  const Real* samples;
  int paths;
  int decision_count;
  const Decision* decisions;
  /// Option k has the decisions from `starts[k]` up to `starts[k + 1]`.
  const int* starts;
  /// Work space for each path's value and continuation value, indexed by [option][2][path].
  double* values;
  /// The fitted rules, one for each decision.
  ExerciseRule<double>* rules;

  [[nodiscard]] GS_INLINE std::array<double, sample_size> sample(int path, int decision) const {
    const Real* at =
        samples +
        ((((std::int64_t{path} / warp_size * decision_count) + decision) * sample_size * warp_size) +
         (path % warp_size));
    return {at[0], at[warp_size], at[2 * warp_size]};
  }
};

/// A symmetric matrix's lower triangle by rows, with the right-hand side as one more row.
using NormalEquations = std::array<double, basis_size*(basis_size + 3) / 2>;

/// Solves by LDLᵀ. Terms that are collinear with earlier ones, or past the first `terms`, get no weight.
GS_INLINE std::array<double, basis_size> solve(NormalEquations sums, int terms) {
  const auto at = [&](int row, int column) -> double& { return sums[(row * (row + 1) / 2) + column]; };
  std::array<double, basis_size> inverse_pivots{};
  for (int j = 0; j < terms; ++j) {
    const double before = at(j, j);
    for (int i = j; i <= basis_size; ++i) {
      for (int k = 0; k < j; ++k) at(i, j) -= at(i, k) * at(j, k) * inverse_pivots[k];
    }
    if (at(j, j) > 1e-8 * before) inverse_pivots[j] = 1 / at(j, j);
  }
  std::array<double, basis_size> solution{};
  for (int j = terms - 1; j >= 0; --j) {
    double rest = at(basis_size, j);
    for (int i = j + 1; i < terms; ++i) rest -= at(i, j) * solution[i];
    solution[j] = rest * inverse_pivots[j];
  }
  return solution;
}

/// Fits one decision's rule by regression over the paths that are in the money. `waiting` holds each path's
/// deflated value if it does not exercise.
template <class Team, class Real>
GS_INLINE ExerciseRule<double> fit_rule(const Team& team, const TrainingSet<Real>& set, int decision,
                                        const double* waiting) {
  const auto in_the_money = [&](const auto& visit) {
    for (int path = team.member(); path < set.paths; path += team.size()) {
      const auto sample = set.sample(path, decision);
      if (sample[exercise_value] > 0 && sample[value_deflator] > 1e-20) visit(path, sample);
    }
  };
  std::array<double, 5> moments{};
  in_the_money([&](int /*path*/, const auto& sample) {
    for (int k = 0; k < 2; ++k) {
      moments[k] += sample[k];
      moments[2 + k] += sample[k] * sample[k];
    }
    moments[4] += 1;
  });
  team.sum(moments);
  const double count = moments[4];
  if (count == 0) return {{}, {}, {1}};  // no path is in the money, so the rule never exercises

  ExerciseRule<double> rule{};
  for (int k = 0; k < 2; ++k) {
    rule.centres[k] = moments[k] / count;
    const double variance = (moments[2 + k] / count) - (rule.centres[k] * rule.centres[k]);
    if (variance > 1e-10 * moments[2 + k] / count) rule.inverse_spreads[k] = 1 / std::sqrt(variance);
  }
  NormalEquations sums{};
  in_the_money([&](int path, const auto& sample) {
    const auto terms = rule.basis(sample[exercise_value], sample[other_variable]);
    const double gain = (waiting[path] / sample[value_deflator]) - sample[exercise_value];
    GS_UNROLL
    for (int i = 0; i < basis_size; ++i) {
      GS_UNROLL
      for (int j = 0; j <= i; ++j) sums[(i * (i + 1) / 2) + j] += terms[i] * terms[j];
      sums[(basis_size * (basis_size + 1) / 2) + i] += terms[i] * gain;
    }
  });
  team.sum(sums);
  constexpr int paths_per_term = 20;  // with fewer paths a term would fit the noise
  rule.coefficients = solve(sums, static_cast<int>(std::fmin(1 + (count / paths_per_term), basis_size)));
  return rule;
}

/// Fits the rules of one option's decisions from `first` up to `end`, counted back from its last decision.
/// Each call resumes where the previous one stopped. The threads of `team` divide the paths among them, and
/// `team.sum(array)` gives every thread the sum of all their arrays.
template <class Team, class Real>
GS_INLINE void fit_exercise_rules(const Team& team, const TrainingSet<Real>& set, int option, int first,
                                  int end) {
  double* value = set.values + (std::int64_t{2} * option * set.paths);
  double* waiting = value + set.paths;
  for (int path = team.member(); first == 0 && path < set.paths; path += team.size()) value[path] = 0;
  const int last = set.starts[option + 1] - 1;
  int dates = 0;
  for (int decision = last; decision >= set.starts[option] && decision > last - end; --decision) {
    if (set.decisions[decision].closes_date) ++dates;
    if (decision > last - first) continue;
    if (set.decisions[decision].closes_date) {
      for (int path = team.member(); path < set.paths; path += team.size()) waiting[path] = value[path];
    }
    // On the last date there is nothing to wait for, so the rule exercises whenever it is in the money.
    const ExerciseRule<double> rule =
        dates == 1 ? ExerciseRule<double>{{}, {}, {-1}} : fit_rule(team, set, decision, waiting);
    if (team.member() == 0) set.rules[decision] = rule;
    for (int path = team.member(); path < set.paths; path += team.size()) {
      const auto sample = set.sample(path, decision);
      const double taken =
          rule.taken(sample[exercise_value], sample[other_variable], set.decisions[decision].share);
      value[path] += taken * ((sample[exercise_value] * sample[value_deflator]) - waiting[path]);
    }
  }
}

}  // namespace gridstride::finance
