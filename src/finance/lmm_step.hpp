/// One time step of the market model, its inverse, and its adjoint.
///
/// A forward's state is x = -log2(τ (L + d) / (1 - τ d)), so its weight in the drift, τ (L + d) / (1 + τ L), is
/// the logistic g = 1 / (1 + 2^x): finite even on a path whose rates explode. With the scale a = σ √(τ log2 e),
/// loadings b, and the sum S = z √(log2 e) + Σ a g b over the forwards up to and including this one, Euler is
///
///     x̂ = x - a (b·S - a/2).
///
/// Predictor-corrector then takes ĝ at x̂, the sum C = Σ a (ĝ - g) b, and
///
///     x' = x̂ - (a/2) b·C.
///
/// Both sums include the forward's own term. So from their totals, going from the last forward to the first,
/// these two lines can be solved for x with no iteration, and the adjoint needs no tape.
#pragma once

#include <array>
#include <numbers>

#include "core/exp2.hpp"
#include "finance/lmm_drift.hpp"

namespace gridstride::finance {

/// √(log2 e), which scales the draws.
inline constexpr double root_log2e = 1.2011224087864498;

/// A step's two sums, S and C; or their adjoints.
template <class Lane, class Variant>
struct StepSums {
  using Sum = DriftSum<Lane, Variant::factors>;
  Sum drift;
  Sum correction;
};

/// Advances a group of neighbouring forwards by one step.
template <class Lane, class Variant, class Real, class Loading>
GS_INLINE void advance(std::array<Lane, group_size>& state, StepSums<Lane, Variant>& sums,
                       const std::array<Real, group_size>& scales, const std::array<Loading, group_size>& loadings) {
  const auto weights = logistic2(state);
  const auto drift = sums.drift.scan(scales, weights, loadings);
  GS_UNROLL
  for (int r = 0; r < group_size; ++r) {
    state[r] = mul_add(-scales[r], mul_add(scales[r], Real(-0.5), drift[r]), state[r]);
  }
  if constexpr (Variant::predictor_corrector) {
    auto changes = logistic2(state);
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) changes[r] -= weights[r];
    const auto correction = sums.correction.scan(scales, changes, loadings);
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) state[r] = mul_add(Real(-0.5) * scales[r], correction[r], state[r]);
  }
}

/// Adds to the adjoint of log(L + d) what reaches it through the term a g, given g times that term's adjoint.
template <class Lane, class Real>
GS_INLINE Lane through_weight(const Lane& adjoint, Real scale, const Lane& weight, const Lane& weight_times_adjoint) {
  // dg / d log(L + d) = g (1 - g); ln 2 undoes the base that both scales carry.
  constexpr Real ln2 = std::numbers::ln2_v<Real>;
  return mul_add(Lane(scale) * weight_times_adjoint, mul_add(weight, -ln2, Lane(ln2)), adjoint);
}

/// Takes one forward back through `depth` steps. On entry `state` and `adjoint` are those after the last step,
/// and `sums` still include this forward; on return they are those before the first, and `sums` do not.
/// Returns the derivative by each step's scale, times log2 e.
///
/// Undoing the state needs no drift weight, so those of all the steps are computed side by side.
template <class Lane, class Variant, std::size_t depth, class Real, class Loading>
GS_INLINE std::array<Lane, depth> retreat(Lane& state, Lane& adjoint,
                                          std::array<StepSums<Lane, Variant>, depth>& sums,
                                          std::array<StepSums<Lane, Variant>, depth>& adjoint_sums,
                                          const std::array<Real, depth>& scales, const Loading& loading) {
  constexpr bool corrected = Variant::predictor_corrector;
  constexpr int stages = corrected ? 2 : 1;
  std::array<Lane, stages * depth> states;  // x, then x̂, of each step
  std::array<Lane, depth> drift;            // b·S - a/2
  std::array<Lane, depth> correction;       // b·C / 2
  GS_UNROLL
  for (int t = int{depth} - 1; t >= 0; --t) {
    if constexpr (corrected) {
      correction[t] = Lane(Real(0.5)) * sums[t].correction.seen_by(loading);
      states[(2 * t) + 1] = state = mul_add(scales[t], correction[t], state);
    }
    drift[t] = mul_add(scales[t], Real(-0.5), sums[t].drift.seen_by(loading));
    states[stages * t] = state = mul_add(scales[t], drift[t], state);
  }
  const auto weights = logistic2(states);

  std::array<Lane, depth> scale_adjoints;
  GS_UNROLL
  for (int t = int{depth} - 1; t >= 0; --t) {
    const Real scale = scales[t];
    const Lane weight = weights[stages * t];
    sums[t].drift.add(-scale, weight, loading);

    Lane by_change(0);  // the adjoint of a (ĝ - g)
    Lane from_correction(0);
    if constexpr (corrected) {
      const Lane predicted = weights[(2 * t) + 1];
      sums[t].correction.add(-scale, predicted - weight, loading);
      by_change = adjoint_sums[t].correction.template scan<1>({Real(0.5) * scale}, {adjoint}, {loading})[0];
      const Lane through = predicted * by_change;
      from_correction = mul_add(adjoint, correction[t], through);
      adjoint = through_weight(adjoint, scale, predicted, through);
    }

    const Lane by_term = adjoint_sums[t].drift.template scan<1>({scale}, {adjoint}, {loading})[0];
    const Lane through = weight * (corrected ? by_term - by_change : by_term);
    scale_adjoints[t] = mul_add(adjoint, mul_add(scale, Real(-0.5), drift[t]), corrected ? through + from_correction : through);
    adjoint = through_weight(adjoint, scale, weight, through);
  }
  return scale_adjoints;
}

}  // namespace gridstride::finance
