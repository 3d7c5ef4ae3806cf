#pragma once

#include "finance/rates/position.hpp"

namespace gridstride::finance::rates {

/// Turns a trade on a SOFR or ESTR curve into exercise opportunities with their cash flows. `direction` is 1
/// if the trade gains as rates rise, and otherwise -1.
Position dated_position(const Curve& curve, const std::map<Date, double>& fixings, const Model& model,
                        const Trade& trade, double direction, GroupedWarnings& warnings);

}  // namespace gridstride::finance::rates
