#pragma once

#include "finance/equity/kernel/program.hpp"
#include "gridstride/equity.hpp"

namespace gridstride::finance::equity {

template <class Real>
Step<Real> make_step(const EquityModel& model, double length);

}  // namespace gridstride::finance::equity
