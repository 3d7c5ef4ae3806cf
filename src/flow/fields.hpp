/// Conversions between a run's modes and the whole arrays that callers pass, which live on rank 0.
#pragma once

#include "flow/step.hpp"
#include "gridstride/flow.hpp"

namespace gridstride::flow {

/// Sets one field of `array`, for each of `modes.members`, from values that are [y, x] or [member, y, x].
void set_field(Context& context, const Modes& modes, void* array, Field field, const ConstView& values);
/// Adds the vortices, Taylor–Green cells and random spectrum of `start` to the vorticity.
void add_start(Context& context, const System& system, const FlowStart& start);
void add_kolmogorov(Context& context, const Modes& modes, Element real, void* steady,
                    const KolmogorovForcing& forcing);

/// Returns the shape of the modes without padding, as FlowState stores them.
Shape dense_shape(const Modes& modes);
void set_modes(Context& context, const System& system, const ConstView& dense);
void get_modes(Context& context, const System& system, const View& dense);

void read_field(Context& context, const System& system, FlowField field, const View& values);

/// One wavenumber shell: each quantity's amount, and the rate at which `system.stage` changes it.
using Shell = std::array<std::array<double, 2>, quantities>;
int shell_count(const Modes& modes);
/// Returns the sums of every shell, as [member][shell].
std::vector<Shell> sum_shells(Context& context, const System& system);

}  // namespace gridstride::flow
