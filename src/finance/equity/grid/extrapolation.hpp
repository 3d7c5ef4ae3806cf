/// Combines the readings from three meshes, and the exact bounds, into one value and its uncertainty.
#pragma once

#include "finance/equity/grid/bounds.hpp"
#include "finance/equity/grid/early_exercise.hpp"
#include "finance/equity/grid/reading.hpp"

namespace gridstride::finance::equity::grid {

/// The readings are from three levels in a row, the coarsest first, whose price alone is used.
GridValue extrapolate(const std::array<Reading, 3>& readings, const Bounds& bounds);

/// Whether the value is accurate enough that a finer mesh is not worth its time. The answer is the same
/// whichever Greeks were asked for.
bool has_converged(const UnitPut& put, const std::array<Reading, 3>& readings, const GridValue& value);

}  // namespace gridstride::finance::equity::grid
