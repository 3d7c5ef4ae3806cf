#pragma once

#include <netcdf.h>
#include <netcdf_mem.h>

#include "runtime/library.hpp"

/// Gives a function of the NetCDF library, which is loaded on first use.
#define GS_NETCDF(function) GS_LOADED(GRIDSTRIDE_NETCDF, function)
