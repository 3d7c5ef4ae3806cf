#pragma once

#include "finance/position.hpp"

namespace gridstride::finance {

/// The rights in a trade on a curve with an index. `direction` is 1 if it gains as rates rise, else -1.
Position dated_position(const Curve& curve, const std::map<Date, double>& fixings, const Model& model,
                        const Trade& trade, double direction, GroupedWarnings& warnings);

}  // namespace gridstride::finance
