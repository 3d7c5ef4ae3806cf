/// The parts of the least-squares fit that both devices share. A `team` is a block of GPU threads or one CPU
/// thread. `team.sum(array)` gives each member the sum of all their arrays, and `team.wait()` is a barrier.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "finance/exercise/stage_fit.hpp"
#include "gridstride/device/detail/tiles.hpp"

namespace gridstride::finance {

/// The bins come from the quantiles of this many paths.
inline constexpr int binning_paths = 512;

/// Returns the position in a TrainingSet of the k-th of those. They are the first of Sobol's sequence, and so
/// are spread evenly.
GS_INLINE int binning_path(int k) {
  return (k % montecarlo::batch_count * warp_size) + (k / montecarlo::batch_count);
}

/// Everything that the fits read and write, in the memory of the back end that runs them.
template <class Real>
struct TrainingSet {
  /// What the training paths recorded, indexed by [path / 32][stage][Sample][path % 32].
  const Real* samples;
  int paths;
  int stage_count;
  const Stage* stages;
  /// Option k has the stages from `starts[k]` up to `starts[k + 1]`.
  const int* starts;
  /// Work space that starts at zero, indexed by [option][path].
  PathValue<Real>* values;
  StageFit* fits;

  [[nodiscard]] GS_INLINE const Real* at(int path, int stage) const {
    const std::int64_t block = (std::int64_t{path / warp_size} * stage_count) + stage;
    return samples + (block * sample_size * warp_size) + (path % warp_size);
  }
  [[nodiscard]] GS_INLINE PathValue<Real>* values_of(int option) const {
    return values + (std::int64_t{option} * paths);
  }
};

/// Returns the rank, among `binning_paths` exercise values, of a bin's lower edge. The outer bins are the
/// smaller, since a trade far from the money has its exercise boundary in one of them.
GS_INLINE int edge_rank(int bin) {
  constexpr std::array<int, bin_count> thousandths{0,   12,  38,  85,  160, 260, 375,
                                                   500, 625, 740, 840, 915, 962, 988};
  return thousandths[bin] * binning_paths / 1000;
}

/// Completes a Binning whose `edges` are set, but for the first.
template <class Team, class Real>
GS_INLINE void standardise(const Team& team, const TrainingSet<Real>& set, int stage, Binning& binning) {
  std::array<double, 4> moments{};
  for (int path = team.member(); path < binning_paths; path += team.size()) {
    const Samples<Real> sample = samples_at(set.at(binning_path(path), stage));
    for (int k = 0; k < 2; ++k) {
      const double value = sample[second_variable + k];
      moments[k] += value / binning_paths;
      moments[2 + k] += value * value / binning_paths;
    }
  }
  team.sum(moments);
  if (team.member() != 0) return;
  for (int k = 0; k < 2; ++k) {
    const double variance = moments[2 + k] - (moments[k] * moments[k]);
    binning.means[k] = static_cast<float>(moments[k]);
    binning.inverse_deviations[k] =
        variance > (1e-10 * moments[2 + k]) + 1e-30 ? static_cast<float>(1 / std::sqrt(variance)) : 0;
  }
  std::array<float, bin_count>& edges = binning.edges;
  for (int bin = 0; bin < bin_count; ++bin) {
    // An outer bin has no end, and is measured as if it were twice as wide as its neighbour.
    const int last = bin_count - 1;
    const float low = bin == 0 ? edges[1] - (2 * (edges[2] - edges[1])) : edges[bin];
    const float high = bin == last ? edges[last] + (2 * (edges[last] - edges[last - 1])) : edges[bin + 1];
    binning.centres[bin] = (low + high) / 2;
    binning.inverse_widths[bin] = high - low > 1e-7F * (1 + std::fabs(low)) ? 2 / (high - low) : 0;
  }
  edges[0] = -std::numeric_limits<float>::infinity();
}

/// The normal equations: a symmetric matrix's lower triangle by rows, and the right-hand side as one more.
using NormalEquations = std::array<double, (term_count + 1) * (term_count + 2) / 2>;

GS_INLINE constexpr int row_start(int row) {
  return row * (row + 1) / 2;
}

/// Factors the equations as LDLᵀ, in place, and leaves the reciprocals of D on the diagonal. A small ridge
/// (Tikhonov) keeps nearly collinear terms from taking huge weights, as the state variables of a one-factor
/// model would, and a larger one damps a fit to very few paths.
template <class Team>
GS_INLINE void eliminate(const Team& team, NormalEquations& sums) {
  const auto at = [&](int row, int column) -> double& { return sums[row_start(row) + column]; };
  const double count = at(0, 0);
  const double ridge = (2e-5 * count) + (200 / (1 + count));
  for (int j = 0; j < term_count; ++j) {
    const double pivot = at(j, j) + (j == 0 ? 1e-9 : ridge);
    const double inverse_pivot = pivot > 0 ? 1 / pivot : 0;
    for (int i = j + 1 + team.member(); i <= term_count; i += team.size()) {
      const double factor = at(i, j) * inverse_pivot;
      for (int k = j + 1; k <= i; ++k) at(i, k) -= factor * at(k, j);
    }
    team.wait();
    if (team.member() == 0) at(j, j) = inverse_pivot;
  }
}

/// Returns the coefficients, given what eliminate() left.
GS_INLINE std::array<float, term_count> back_substitute(NormalEquations& sums) {
  std::array<float, term_count> solution;
  double* weights = &sums[row_start(term_count)];
  for (int j = term_count - 1; j >= 0; --j) {
    for (int i = j + 1; i < term_count; ++i) weights[j] -= sums[row_start(i) + j] * weights[i];
    weights[j] *= sums[row_start(j) + j];
    solution[j] = static_cast<float>(weights[j]);
  }
  return solution;
}

/// Returns the quarter that a training path is in. Each quarter has whole replications of Sobol's sequence.
GS_INLINE int quarter_of(int path) {
  return path / warp_size % quarter_count;
}

/// Returns one of StageFit::changes. `moments` are the quarter's sums of the continuation's terms times the
/// residual. The martingale's terms are uncorrelated with those, so the leading factors of `sums` serve.
GS_INLINE Continuation quarter_change(const NormalEquations& sums,
                                      std::array<double, continuation_terms> moments) {
  GS_UNROLL
  for (int j = 0; j < continuation_terms; ++j) {
    GS_UNROLL
    for (int i = j + 1; i < continuation_terms; ++i)
      moments[i] -= sums[row_start(i) + j] * sums[row_start(j) + j] * moments[j];
  }
  Continuation change;
  GS_UNROLL
  for (int j = continuation_terms - 1; j >= 0; --j) {
    GS_UNROLL
    for (int i = j + 1; i < continuation_terms; ++i) moments[j] -= sums[row_start(i) + j] * moments[i];
    moments[j] *= sums[row_start(j) + j];
    change[j] = static_cast<float>(quarter_count * moments[j]);
  }
  return change;
}

template <class Lane>
using Row = std::array<Lane, term_count + 1>;

/// Returns a path's regressors, followed by its later value in the units of its exercise value. A path whose
/// deflator has underflowed, as it does where rates explode, is worth nothing and has no weight.
template <class Lane>
GS_INLINE Row<Lane> regression_row(const Binning& binning, int bin, const Samples<Lane>& sample,
                                   const Stage& stage, const Lane& later_value) {
  using L = Lanes<Lane>;
  const Lane least(RealOf<Lane>(1e-20));
  const Lane& deflator = sample[value_deflator];
  const auto terms = regressors(binning, bin, sample, stage);
  Row<Lane> row;
  GS_UNROLL
  for (int k = 0; k < term_count; ++k) row[k] = L::if_greater(deflator, least, terms[k]);
  row[term_count] = L::if_greater(deflator, least, later_value * L::reciprocal(L::max(deflator, least)));
  return row;
}

/// Returns what the fit leaves of a row's value.
template <class Lane>
GS_INLINE Lane residual_of(const Row<Lane>& row, const std::array<float, term_count>& coefficients) {
  Lane residual = row[term_count];
  GS_UNROLL
  for (int k = 0; k < term_count; ++k) residual = mul_add(-coefficients[k], row[k], residual);
  return residual;
}

}  // namespace gridstride::finance
