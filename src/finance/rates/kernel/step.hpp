/// One time step of the displaced LIBOR market model, its inverse, and its adjoint (Giles and Glasserman,
/// 2006). The scheme is log-Euler, or the predictor-corrector of Hunter, Jäckel and Joshi (2001).
///
/// A forward L with accrual τ and displacement d has the state x = -log2(τ (L + d) / (1 - τ d)). Its drift
/// weight τ (L + d) / (1 + τ L) is then the logistic g = 1 / (1 + 2^x), which stays finite even if rates
/// explode. With the scale a = σ √(Δt log2 e), the loadings b, the normal draws z, and the sum
/// S = z √(log2 e) + Σ a g b over the forwards up to and including this one, an Euler step of length Δt is
///
///     x̂ = x - a (b·S - a/2).
///
/// Predictor-corrector then takes ĝ at x̂, the sum C = Σ a (ĝ - g) b, and
///
///     x' = x̂ - (a/2) b·C.
///
/// With a smile, every a of a step is multiplied by a factor that differs between paths (variance.hpp). So a
/// `Scale` is then a lane, and otherwise a plain number.
///
/// Both sums include the forward's own term. So from their totals, going from the last forward to the first,
/// these two lines can be solved for x with no iteration, and the adjoint needs no tape.
#pragma once

#include <array>

#include "finance/rates/kernel/drift.hpp"
#include "finance/rates/kernel/drift_weights.hpp"

namespace gridstride::finance::rates {

/// √(log2 e), which scales the draws.
inline constexpr double root_log2e = 1.2011224087864498;

/// The sums S (`drift`) and C (`correction`) of one step, or their adjoints. The reverse sweep holds C / 2.
template <class Lane, class Variant>
struct StepSums {
  using Sum = DriftSum<Lane, Variant::factors>;
  Sum drift;
  Sum correction;
};

/// The drift weights g and ĝ of some forwards over one step.
template <class Lane, std::size_t count>
struct Weights {
  std::array<Lane, count> start;
  std::array<Lane, count> predicted;

  [[nodiscard]] GS_INLINE std::array<Lane, count> changes() const {
    std::array<Lane, count> changes;
    GS_UNROLL
    for (std::size_t r = 0; r < count; ++r) changes[r] = predicted[r] - start[r];
    return changes;
  }
};

/// The volatility scales a and the factor loadings b of some forwards over one step.
template <class Scale, class Loading, std::size_t count>
struct VolLoadings {
  std::array<Scale, count> scales;
  std::array<Loading, count> loadings;

  /// Returns `change` of each scale.
  template <class Change>
  [[nodiscard]] GS_INLINE auto each(const Change& change) const {
    std::array<decltype(change(scales[0])), count> changed;
    GS_UNROLL
    for (std::size_t r = 0; r < count; ++r) changed[r] = change(scales[r]);
    return changed;
  }
};

/// Advances a group of neighbouring forwards by one step, and returns the drift weights that it used.
template <int sharing, class Lane, class Variant, class Scale, class Loading>
GS_INLINE Weights<Lane, group_size> advance(std::array<Lane, group_size>& state,
                                            StepSums<Lane, Variant>& sums,
                                            const VolLoadings<Scale, Loading, group_size>& vols) {
  const auto& [scales, loadings] = vols;
  Weights<Lane, group_size> weights{.start = drift_weights<sharing>(state), .predicted = {}};
  const auto drift = sums.drift.template scan<true>(scales, weights.start, loadings);
  GS_UNROLL
  for (int r = 0; r < group_size; ++r) state[r] = mul_add(-scales[r], drift[r], state[r]);
  if constexpr (Variant::predictor_corrector) {
    weights.predicted = drift_weights<sharing>(state);
    const auto correction = sums.correction.scan(scales, weights.changes(), loadings);
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) state[r] = mul_add(-half_of(scales[r]), correction[r], state[r]);
  }
  return weights;
}

/// Returns the adjoint of log(L + d) plus what it gains through the drift term a g, whose adjoint is
/// `by_term`.
template <class Lane, class Scale>
GS_INLINE Lane through_weight(const Lane& adjoint, const Scale& scale, const Lane& weight,
                              const Lane& by_term) {
  // dg / d log(L + d) = g (1 - g); the factor ln 2 cancels the √(log2 e) in each of two scales.
  return mul_add(Lane(times_ln2(scale)) * by_term, mul_add(-weight, weight, weight), adjoint);
}

/// How far a step lowered each state, divided by the scale a: b·S - a/2 for Euler, b·C / 2 for the corrector.
template <class Lane, std::size_t count>
struct Moves {
  std::array<Lane, count> drift;
  std::array<Lane, count> correction;
};

/// The derivative of the book's value by a scale, times log2 e. It is a sum of products, which take the
/// fewest instructions if they are added to a total one by one.
template <class Lane>
struct ScaleSlope {
  /// Each stage adds an adjoint times a move, and a drift weight times the adjoint of its term.
  struct Stage {
    Lane adjoint;
    Lane move;
    Lane weight;
    Lane by_term;

    [[nodiscard]] GS_INLINE Lane added_to(const Lane& sum) const {
      return mul_add(adjoint, move, mul_add(weight, by_term, sum));
    }
  };
  Stage drift;
  Stage correction;
  bool corrected;

  [[nodiscard]] GS_INLINE Lane added_to(const Lane& sum) const {
    return drift.added_to(corrected ? correction.added_to(sum) : sum);
  }
  /// A compiler may drop -0.0 from a sum, but not +0.0.
  [[nodiscard]] GS_INLINE Lane value() const { return added_to(Lane(RealOf<Lane>(-0.0))); }
};

/// Propagates the adjoints of some forwards, ordered from last to first, back through one step.
template <class Lane, class Variant, class Scale, class Loading, std::size_t count>
GS_INLINE std::array<ScaleSlope<Lane>, count> differentiate_step(
    std::array<Lane, count>& adjoints, StepSums<Lane, Variant>& adjoint_sums,
    const VolLoadings<Scale, Loading, count>& vols, const Weights<Lane, count>& weights,
    const Moves<Lane, count>& moves) {
  constexpr bool corrected = Variant::predictor_corrector;
  const auto& [scales, loadings] = vols;
  std::array<Lane, count> by_change;  // the adjoint of a (ĝ - g)
  std::array<ScaleSlope<Lane>, count> by_scale;
  if constexpr (corrected) {
    by_change = adjoint_sums.correction.scan(vols.each([](const Scale& a) { return half_of(a); }), adjoints,
                                             loadings);
    GS_UNROLL
    for (std::size_t r = 0; r < count; ++r) {
      by_scale[r].correction = {adjoints[r], moves.correction[r], weights.predicted[r], by_change[r]};
      adjoints[r] = through_weight(adjoints[r], scales[r], weights.predicted[r], by_change[r]);
    }
  }
  const auto by_term = adjoint_sums.drift.scan(scales, adjoints, loadings);
  GS_UNROLL
  for (std::size_t r = 0; r < count; ++r) {
    const Lane by_start = corrected ? by_term[r] - by_change[r] : by_term[r];
    by_scale[r].drift = {adjoints[r], less_half(moves.drift[r], scales[r]), weights.start[r], by_start};
    by_scale[r].corrected = corrected;
    adjoints[r] = through_weight(adjoints[r], scales[r], weights.start[r], by_start);
  }
  return by_scale;
}

/// Takes one forward back through `depth` steps. On entry `state` and `adjoint` are those after the last
/// step, and `sums` include this forward's terms. On return they are those before the first step, and `sums`
/// exclude its terms. The adjoint gains `seeds` at the end of each step. Returns the result of
/// differentiate_step() for each step.
///
/// The states can be undone without the drift weights, so the weights of all steps are computed together.
template <int sharing, class Lane, class Variant, std::size_t depth, class Scale, class Loading>
GS_INLINE std::array<ScaleSlope<Lane>, depth> reverse_step(
    Lane& state, Lane& adjoint, std::array<StepSums<Lane, Variant>, depth>& sums,
    std::array<StepSums<Lane, Variant>, depth>& adjoint_sums, const std::array<Scale, depth>& scales,
    const Loading& loading, const std::array<Lane, depth>& seeds) {
  constexpr bool corrected = Variant::predictor_corrector;
  constexpr int stages = corrected ? 2 : 1;
  std::array<Lane, stages * depth> states;  // x, then x̂, of each step
  std::array<Moves<Lane, 1>, depth> moves;
  GS_UNROLL
  for (int t = int{depth} - 1; t >= 0; --t) {
    if constexpr (corrected) {
      moves[t].correction = {sums[t].correction.seen_by(loading)};
      states[(2 * t) + 1] = state = mul_add(scales[t], moves[t].correction[0], state);
    }
    moves[t].drift = {sums[t].drift.move_of(scales[t], loading)};
    states[stages * t] = state = mul_add(scales[t], moves[t].drift[0], state);
  }
  const auto all_weights = drift_weights<sharing>(states);

  std::array<Lane, 1> adjoints{adjoint};
  std::array<ScaleSlope<Lane>, depth> by_scale;
  GS_UNROLL
  for (int t = int{depth} - 1; t >= 0; --t) {
    const Weights<Lane, 1> weights{{all_weights[stages * t]}, {all_weights[(stages * t) + stages - 1]}};
    sums[t].drift.add(-scales[t], weights.start[0], loading);
    if constexpr (corrected) sums[t].correction.add(-half_of(scales[t]), weights.changes()[0], loading);
    adjoints[0] += seeds[t];
    by_scale[t] =
        differentiate_step(adjoints, adjoint_sums[t], VolLoadings<Scale, Loading, 1>{{scales[t]}, {loading}},
                           weights, moves[t])[0];
  }
  adjoint = adjoints[0];
  return by_scale;
}

/// Does the work of reverse_step() for one step and several forwards, ordered from last to first. The weights
/// come from the tape, so the states are not needed.
template <class Lane, class Variant, class Scale, class Loading, std::size_t count>
GS_INLINE std::array<ScaleSlope<Lane>, count> reverse_step_by_tape(
    std::array<Lane, count>& adjoints, StepSums<Lane, Variant>& sums, StepSums<Lane, Variant>& adjoint_sums,
    const VolLoadings<Scale, Loading, count>& vols, const Weights<Lane, count>& weights) {
  using Real = RealOf<Lane>;
  const auto& [scales, loadings] = vols;
  // These scans leave out a forward's own term. Loadings have unit length, so adding a g puts it back.
  Moves<Lane, count> moves;
  if constexpr (Variant::predictor_corrector) {
    const auto changes = weights.changes();
    const auto others =
        sums.correction.scan(vols.each([](const Scale& a) { return -half_of(a); }), changes, loadings);
    GS_UNROLL
    for (std::size_t r = 0; r < count; ++r)
      moves.correction[r] = mul_add(half_of(scales[r]), changes[r], others[r]);
  }
  const auto others = sums.drift.scan(vols.each([](const Scale& a) { return -a; }), weights.start, loadings);
  GS_UNROLL
  for (std::size_t r = 0; r < count; ++r)
    moves.drift[r] = mul_add(scales[r], weights.start[r] - Lane(Real(0.5)), others[r]);
  return differentiate_step(adjoints, adjoint_sums, vols, weights, moves);
}

}  // namespace gridstride::finance::rates
