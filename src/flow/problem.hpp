#pragma once

#include "flow/step.hpp"
#include "gridstride/flow.hpp"

namespace gridstride::flow {

/// Checks the problem. The system has no arrays yet, and its control knows nothing of the steady forcing.
System system_of(const FlowProblem& problem);

void check_start(const System& system, const FlowStart& start);
/// Checks that a field's shape is [member, y, x] or, if `may_share` is set, [y, x].
void check_field(const System& system, std::string_view what, const ConstView& field, bool may_share);

/// Adjusts the step control for steady forcing. `forcing` holds its sums, taken as if it were a vorticity.
void allow_for_forcing(System& system, const Sums& forcing);

}  // namespace gridstride::flow
