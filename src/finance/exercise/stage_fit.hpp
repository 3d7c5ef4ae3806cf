/// The backward recursion of Schoenmakers, Zhang and Huang (2013), which both training and pricing run.
///
/// At each step, the option's later value is regressed on functions of the state, and on functions of the
/// state times Hermite polynomials of the step's normal draws. The first terms are the continuation value.
/// The others have mean zero whatever their coefficients, so their sum over the steps is a martingale that
/// follows the option's value closely.
#pragma once

#include <array>
#include <cstdint>

#include "finance/exercise/exercise_rule.hpp"

namespace gridstride::finance {

inline constexpr int term_count = continuation_terms + 17;

template <class Real>
using Samples = std::array<Real, sample_size>;

/// Reads one path's samples from the memory of one stage of its tile.
template <class Real>
GS_INLINE Samples<Real> samples_at(const Real* first) {
  Samples<Real> samples;
  GS_UNROLL
  for (int k = 0; k < sample_size; ++k) samples[k] = first[k * warp_size];
  return samples;
}

/// Returns the continuation value's terms, followed by the martingale's. Those are the ones that closed most
/// of the gap in trials.
template <class Lane>
GS_INLINE std::array<Lane, term_count> regressors(const Binning& binning, int bin,
                                                  const Samples<Lane>& sample, const Stage& stage) {
  const int shocks = stage.shocks;
  const auto [one, s, y, v, ss, sy, sv, yy, yv, vv] =
      binning.terms(bin, sample[exercise_value], sample[second_variable], sample[third_variable]);
  // These are the Hermite polynomials of the first shock.
  const Lane& a = sample[first_shock];
  const Lane a2 = (a * a) - Lane(shocks > 0 ? 1 : 0);
  const Lane a3 = a * (a2 - Lane(2));
  const Lane a4 = (a * a3) - (Lane(3) * a2);
  // clang-format off
  if (stage.random_variance) {
    // The option's value moves in proportion to the factor. Few paths have one above the cap to fit to.
    const Lane r = clamped(sample[third_variable], 8);
    const auto [near_s, near_y, near_v] = std::array{clamped(s, 2), clamped(y, 4), clamped(v, 4)};
    const Lane ar = a * r;
    const Lane a2r = a2 * r;
    const Lane& b = sample[second_shock];
    const Lane br = b * r;
    const Lane cr = sample[third_shock] * r;
    return {one, s, y, v, ss, sy, sv, yy, yv, vv,
            ar, ar * near_s, ar * near_y, ar * near_v, a2r, a2r * near_s, a2r * near_v, a3 * r, a3 * r * near_v,
            br, br * near_s, br * near_v, a * br, ((b * b) - Lane(shocks > 1 ? 1 : 0)) * r, cr, cr * near_y, cr * near_v};
  }
  if (shocks > 1) {
    const Lane& b = sample[second_shock];
    return {one, s, y, v, ss, sy, sv, yy, yv, vv,
            a, a * s, a * y, a * v, a2, a2 * s, a2 * y, a3, a4,
            b, b * s, b * y, b * v, a * b, a2 * b, (b * b) - one, sample[third_shock]};
  }
  // With one shock, the room of the others goes to a finer fit of that one.
  const Lane a5 = (a * a4) - (Lane(4) * a3);
  return {one, s, y, v, ss, sy, sv, yy, yv, vv,
          a, a * s, a * y, a * v, a2, a2 * s, a2 * y, a3, a4,
          a * ss, a2 * ss, a3 * s, a3 * ss, a4 * s, a5, a5 * s, (a * a5) - (Lane(5) * a4)};
  // clang-format on
}

/// What a fit says of one path at one stage.
template <class Lane>
struct Fitted {
  /// This is in the units of the exercise value.
  Lane continuation;
  /// The martingale's increment over the step, in today's money.
  Lane increment;
};

template <class Lane>
GS_INLINE Fitted<Lane> evaluate(const std::array<float, term_count>& coefficients,
                                const std::array<Lane, term_count>& terms, const Lane& deflator) {
  Fitted<Lane> fitted{Lane(0), Lane(0)};
  GS_UNROLL
  for (int k = 0; k < term_count; ++k)
    (k < continuation_terms ? fitted.continuation : fitted.increment) += Lane(coefficients[k]) * terms[k];
  return {fitted.continuation, fitted.increment * deflator};
}

inline constexpr int quarter_count = 4;
using Continuation = std::array<float, continuation_terms>;

/// The regressions of one stage.
struct alignas(16) Regressions {
  std::array<std::array<float, term_count>, bin_count> coefficients;
  Binning binning;
};

/// What training finds for one stage.
struct StageFit : Regressions {
  /// At a stage that decides, these are the changes to the continuation's coefficients that a fit to each
  /// quarter of the paths would make, to first order. Their scatter gives the noise of training.
  std::array<std::array<Continuation, quarter_count>, bin_count> changes;
};

/// One path's value from a stage on, minus the martingale's increments up to exercise, in today's money.
template <class Real>
struct PathValue {
  Real waiting;
  /// The value where the late decision of a split date is still to come.
  Real late;

  /// Returns the value that the stage's martingale is fitted to.
  [[nodiscard]] GS_INLINE Real hedged_by(const Stage& stage) const {
    return stage.kind == Stage::carry_late ? late : waiting;
  }

  /// Goes back through a stage. `choose` takes the value of waiting, and returns that after the decision.
  template <class Choose>
  GS_INLINE void go_back(const Stage& stage, Real increment, const Choose& choose) {
    (stage.kind == Stage::carry_late ? late : waiting) -= increment;
    if (stage.kind == Stage::decide_late) late = choose(waiting);
    if (stage.kind == Stage::decide) waiting = (stage.share * choose(waiting)) + ((1 - stage.share) * late);
  }

  /// Goes back through a stage as a holder who follows the fitted rule.
  GS_INLINE void follow_rule(const Stage& stage, Real value, Real deflator, const Fitted<Real>& fitted) {
    go_back(stage, fitted.increment, [&](Real otherwise) {
      return value > 0 && value > fitted.continuation ? value * deflator : otherwise;
    });
  }
};

}  // namespace gridstride::finance
