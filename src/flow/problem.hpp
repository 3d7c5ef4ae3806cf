#pragma once

#include "flow/step.hpp"
#include "gridstride/flow.hpp"

namespace gridstride::flow {

/// Checks the problem. The system has no arrays yet, and its control knows nothing of the steady forcing.
System system_of(const FlowProblem& problem);

void check_start(const System& system, const FlowStart& start);
/// It is [member, y, x], or where `may_share`, also [y, x].
void check_field(const System& system, std::string_view what, const ConstView& field, bool may_share);

/// `forcing` has the sums of the steady forcing, as if that were a vorticity.
void allow_for_forcing(System& system, const Sums& forcing);

}  // namespace gridstride::flow
