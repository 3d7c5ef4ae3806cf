#pragma once

#include <array>

#include "core/exp2.hpp"
#include "finance/rates/kernel/program.hpp"
#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::finance::rates {

/// The memory and outputs of one lane, which is one path on a GPU and a SIMD batch of paths on a CPU. `Sums`
/// needs what WarpSums has, and record(index, lane) for samples, which is called only if it `may_record`.
template <class LaneType, class Sums, bool with_smile>
struct Path {
  using Lane = LaneType;
  using Real = RealOf<Lane>;
  using Outputs = Sums;

  GS_INLINE Path(const Program<Real>& program, Column<Lane> state, Column<Lane> history, Sums& outputs,
                 bool greeks)
      : program(program),
        curve(state),
        drift_memory(state.from(program.rates + group_size)),
        history(history),
        outputs(outputs),
        greeks(greeks) {}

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

  /// Adds to a value in the history. On a GPU an atomic add avoids waiting for a load.
  GS_INLINE void accumulate(int offset, const Lane& value) const {
#ifdef __CUDA_ARCH__
    atomicAdd(&history[offset], value);
#else
    history[offset] += value;
#endif
  }

  /// Adds to the seed of forward i in the `row` of the history, given the book's derivative by the log of its
  /// period's discount factor. That log has the derivative -`weight` by log(L + d).
  GS_INLINE void seed(int row, int i, const Lane& weight, const Lane& by_discount) const {
    accumulate(row + i, -weight * by_discount);
    if constexpr (with_smile) accumulate(program.by_forward + program.rates + i, by_discount);
  }

  [[nodiscard]] GS_INLINE bool is_recording() const { return Sums::may_record && program.sample_values > 0; }

  const Program<Real>& program;
  /// Each forward's state (x in step.hpp). A forward that has fixed keeps its last state.
  Column<Lane> curve;
  Column<Lane> drift_memory;
  Column<Lane> history;
  Sums& outputs;
  bool greeks;
};

template <class Lane>
using Group = std::array<Lane, group_size>;

template <class Lane>
GS_INLINE Group<Lane> load_group(Column<Lane> from) {
  return {from[0], from[1], from[2], from[3]};
}

template <class Lane>
GS_INLINE void store_group(const Group<Lane>& values, Column<Lane> to) {
  GS_UNROLL
  for (int r = 0; r < group_size; ++r) to[r] = values[r];
}

}  // namespace gridstride::finance::rates
