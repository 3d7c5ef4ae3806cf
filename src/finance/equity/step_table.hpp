#pragma once

#include "finance/equity/contract.hpp"
#include "gridstride/equity.hpp"

namespace gridstride::finance::equity {

/// With the share as numeraire, the step is that of the spot's reciprocal. Its Heston parameters are v0,
/// kappa - rho xi, kappa theta, xi and -rho, and the derivatives are by those.
template <class Real>
Step<Real> make_step(const EquityModel& model, Numeraire numeraire, double length);

}  // namespace gridstride::finance::equity
