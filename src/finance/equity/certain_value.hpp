/// Values contracts whose payoff is certain, because they have no time left or the model no volatility. This
/// is done in f64, so that the precision of the paths cannot decide whether a digital pays.
#pragma once

#include "finance/equity/contract.hpp"

namespace gridstride::finance::equity {

/// Whether the spot follows its forward for certain.
bool has_no_volatility(const EquityModel& model);

/// Returns the value of a contract without early exercise, on the forward's path. At the strike, the delta is
/// the mean of those on either side.
Sensitivities certain_value(const EquityModel& model, const Contract& contract);

}  // namespace gridstride::finance::equity
