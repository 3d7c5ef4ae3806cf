/// Between a run's modes and the whole arrays that callers give and take, which are rank 0's.
#pragma once

#include "flow/step.hpp"
#include "gridstride/flow.hpp"

namespace gridstride::flow {

/// Sets one field of `array`, for each of `modes.members`, from values that are [y, x] or [member, y, x].
void set_field(Context& context, const Modes& modes, void* array, Field field, const ConstView& values);
/// Adds the named parts of `start` to the vorticity.
void add_start(Context& context, const System& system, const FlowStart& start);
void add_kolmogorov(Context& context, const Modes& modes, Element real, void* steady,
                    const KolmogorovForcing& forcing);

/// As FlowState has them.
Shape dense_shape(const Modes& modes);
void set_modes(Context& context, const System& system, const ConstView& dense);
void get_modes(Context& context, const System& system, const View& dense);

void read_field(Context& context, const System& system, FlowField field, const View& values);

/// For each quantity, its amount and what the tendency in `system.stage` adds to it.
using Shell = std::array<std::array<double, 2>, quantities>;
int shell_count(const Modes& modes);
/// [member][shell].
std::vector<Shell> sum_shells(Context& context, const System& system);

}  // namespace gridstride::flow
