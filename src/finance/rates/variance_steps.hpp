#pragma once

#include "finance/rates/kernel/program.hpp"
#include "finance/rates/timeline.hpp"

namespace gridstride::finance::rates {

/// Returns the first `steps` steps of a calibrated model's variance, and one more that has only a shift.
/// There are none without a calibration.
std::vector<VarianceStep<double>> variance_steps(const LiborMarketModel& given, const Timeline& timeline,
                                                 int steps);

}  // namespace gridstride::finance::rates
