#pragma once

#include "finance/lmm_program.hpp"
#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::finance {

/// The memory of one path, or of one path in each slot of a lane, and where its results go.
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

  const Program<Real>& program;
  /// Each forward's state (see lmm_step.hpp). One that has fixed keeps its last.
  Column<Lane> curve;
  /// The derivative of the book's deflated value by each log(L + d).
  Column<Lane> adjoint;
  Column<Lane> drift_memory;
  Column<Lane> history;
  Sums& outputs;
};

}  // namespace gridstride::finance
