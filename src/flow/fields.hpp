/// Conversions between a run's modes and the whole arrays that callers pass, which live on rank 0.
#pragma once

#include "flow/system.hpp"
#include "gridstride/flow.hpp"

namespace gridstride::flow {

/// The numbers of points along y and x.
using GridSize = std::array<std::int64_t, 2>;

/// Adds values on a grid of any size to the state. They are of the vorticity or the scalar, or of u or v,
/// whose curl is added. If they have fewer planes than the state, those repeat.
void add_field(Context& context, const System& system, FlowField field, const ConstView& values);
/// Adds the vortices, Taylor–Green cells and random spectrum of `start` to the vorticity.
void add_start(Context& context, const System& system, const FlowStart& start);
void add_kolmogorov(Context& context, const Modes& modes, Element real, void* steady,
                    const KolmogorovForcing& forcing);

/// Returns the shape of the modes without padding, as FlowState stores them.
Shape dense_shape(const Modes& modes);
void set_modes(Context& context, const System& system, const ConstView& dense);
void get_modes(Context& context, const System& system, const View& dense);

void read_field(Context& context, const System& system, FlowField field, const GridSize& points,
                const View& values);

/// One wavenumber shell: each quantity's amount, and the rate at which `system.stage` changes it.
using Shell = std::array<std::array<double, 2>, quantities>;
int shell_count(const Modes& modes);
/// Returns the sums of every shell, as [member][shell].
std::vector<Shell> sum_shells(Context& context, const System& system);

}  // namespace gridstride::flow
