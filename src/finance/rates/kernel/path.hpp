#pragma once

#include "core/exp2.hpp"
#include "finance/rates/kernel/groups.hpp"
#include "finance/rates/kernel/program.hpp"

namespace gridstride::finance::rates {

/// The memory and outputs of one lane, which is one path on a GPU and a SIMD batch of paths on a CPU. `Sums`
/// needs what WarpSums has, and record(index, lane) for samples, which is called only if it
/// `may_lack_greeks`.
template <class LaneType, class Sums>
struct Path {
  using Lane = LaneType;
  using Real = RealOf<Lane>;
  using Outputs = Sums;

  /// Prepares weight() for the forwards that an event date reads.
  GS_INLINE void observe([[maybe_unused]] const EventDate& event) const {
    if constexpr (!on_gpu) {
      for (int i = event.previous; i < event.last; ++i) curve[program.weights + i] = logistic2(curve[i]);
    }
  }

  /// Returns a forward's drift weight. A GPU has no room to keep them, and computes one in three
  /// instructions.
  [[nodiscard]] GS_INLINE Lane weight(int i) const {
    return on_gpu ? logistic2(curve[i]) : curve[program.weights + i];
  }

  /// Adds to the seed of forward `first + r` in the `row` of the history, given the book's derivative by the
  /// log of its period's discount factor. That log has the derivative -`weight` by log(L + d).
  GS_INLINE void seed(int row, int first, const Lane& weight, const Lane& by_discount, int r = 0) const {
    accumulate(history.from(row + first)[r], -weight * by_discount);
    if (smile) accumulate(history.from(program.by_forward + program.rates + first)[r], by_discount);
  }

  [[nodiscard]] GS_INLINE Column<Lane> drift_memory() const { return curve.from(program.rates + group_size); }
  [[nodiscard]] GS_INLINE bool is_recording() const {
    return Sums::may_lack_greeks && program.sample_values > 0;
  }

  const Program<Real>& program;
  /// Each forward's state (x in step.hpp). A forward that has fixed keeps its last state.
  Column<Lane> curve;
  Column<Lane> history;
  Sums& outputs;
  /// Each of a GPU's kernels knows these two, and drops the code that it does not need.
  bool greeks;
  bool smile;
  /// These two are those of the Program, or copies that are faster to read.
  const Quad<Real>* constants;
  const PanelConstants* panel_constants;
  /// The path's own set among Payoffs::exercises.
  const ExerciseDecision* exercises;
};

}  // namespace gridstride::finance::rates
