/// The whole public API.
#pragma once

#include "gridstride/calibration.hpp"
#include "gridstride/context.hpp"
#include "gridstride/curve.hpp"
#include "gridstride/equity.hpp"
#include "gridstride/error.hpp"
#include "gridstride/files.hpp"
#include "gridstride/rates.hpp"
#include "gridstride/simulation.hpp"
