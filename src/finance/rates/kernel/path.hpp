#pragma once

#include "finance/rates/kernel/program.hpp"
#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::finance::rates {

/// The memory and outputs of one lane, which is one path on a GPU and a SIMD batch of paths on a CPU. `Sums`
/// needs add(), as in WarpSums, and record(index, lane) for samples, which is called only if it `may_record`.
template <class LaneType, class Sums>
struct Path {
  using Lane = LaneType;
  using Real = RealOf<Lane>;

  GS_INLINE Path(const Program<Real>& program, Column<Lane> state, Column<Lane> history, Sums& outputs)
      : program(program),
        curve(state),
        adjoint(state.from(program.rates)),
        drift_memory(state.from(program.greeks == Greeks::none ? program.rates : 2 * program.rates)),
        history(history),
        outputs(outputs) {}

  /// Adds to one of the sums at Program::by_forward. On a GPU an atomic add avoids waiting for a load.
  GS_INLINE void add_by_forward(int index, const Lane& value) const {
#ifdef __CUDA_ARCH__
    atomicAdd(&history[program.by_forward + index], value);
#else
    history[program.by_forward + index] += value;
#endif
  }

  /// Seeds the adjoint of forward i, given the book's derivative by the log of its period's discount factor.
  /// That log has the derivative -`weight` by log(L + d).
  template <bool smile>
  GS_INLINE void seed(int i, const Lane& weight, const Lane& by_discount) const {
    adjoint[i] = mul_add(-weight, by_discount, adjoint[i]);
    if constexpr (smile) add_by_forward(program.rates + i, by_discount);
  }

  const Program<Real>& program;
  /// Each forward's state (x in step.hpp). A forward that has fixed keeps its last state.
  Column<Lane> curve;
  /// The derivative of the book's deflated value by each log(L + d).
  Column<Lane> adjoint;
  Column<Lane> drift_memory;
  Column<Lane> history;
  Sums& outputs;
};

}  // namespace gridstride::finance::rates
