/// Finds whether a run is laminar only because nothing has perturbed it.
///
/// A shear flow or a cellular one solves the equations exactly, so a simulation can stay on it however
/// unstable it is. Two copies of the state, on a coarser grid and one of them nudged, show whether it is.
#pragma once

#include "gridstride/flow.hpp"

namespace gridstride::flow {

/// Returns whether the fluid moves, and advection does nothing to it but for rounding.
bool is_laminar(const FlowProblem& problem, const FlowDiagnostics& flow);

/// Returns whether a perturbation would grow thirty times over in as long as the run has lasted. `vorticity`
/// and the problem's arrays must be in host memory. Of an ensemble, the first member counts.
bool is_unstable(const FlowProblem& problem, const FlowDiagnostics& flow, const ConstView& vorticity);

}  // namespace gridstride::flow
