/// Black's (1976) formula for a forward of 1. A time value is the undiscounted price of whichever of the call
/// and the put is out of the money, and a deviation is a volatility times the root of the time to expiry.
#pragma once

#include <optional>

namespace gridstride::finance::assets {

double black_time_value(double log_strike, double deviation);
/// Returns the derivative of the time value by the deviation.
double black_vega(double log_strike, double deviation);
double black_call_delta(double log_strike, double deviation);

/// Returns nothing if no deviation from 1e-6 to 20 gives the time value.
std::optional<double> black_deviation(double log_strike, double time_value, double guess = 0.2);

}  // namespace gridstride::finance::assets
