/// The whole public API, but for the templates in gridstride/device.
#pragma once

#include "gridstride/array.hpp"
#include "gridstride/calibration.hpp"
#include "gridstride/context.hpp"
#include "gridstride/curve.hpp"
#include "gridstride/equity.hpp"
#include "gridstride/error.hpp"
#include "gridstride/exact_sum.hpp"
#include "gridstride/files.hpp"
#include "gridstride/hash_table.hpp"
#include "gridstride/linalg.hpp"
#include "gridstride/parallel.hpp"
#include "gridstride/rates.hpp"
#include "gridstride/simulation.hpp"
