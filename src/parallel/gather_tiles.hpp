#pragma once

#include "parallel/tiles.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::parallel {

/// Adds `rows` ([tile in the range][output]) to `batches` ([batch][output]) in tile order, and zeroes them
/// for the next round. Both are on the device.
template <class Real>
void gather_tiles(runtime::Gpu& gpu, TileRange tiles, int outputs, Real* rows, double* batches);

}  // namespace gridstride::parallel
