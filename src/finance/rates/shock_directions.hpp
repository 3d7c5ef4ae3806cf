/// Rotates the normal draws of some steps, so that the first few are those that matter to one option.
#pragma once

#include <vector>

#include "finance/market/cash_flows.hpp"
#include "finance/rates/timeline.hpp"

namespace gridstride::finance::rates {

/// Returns up to shock_count orthonormal vectors, one after another, with an entry for each draw of a stage's
/// steps. The first is the direction in which the draws move the rate of the `swap`, as on today's curve. The
/// others move a random variance, tilt the swap's forwards, move the earlier ones, and bend them.
std::vector<double> shock_directions(const Model& model, const Factors& factors, const Timeline& timeline,
                                     const StagePlace& place, const GridCashFlows& swap);

}  // namespace gridstride::finance::rates
