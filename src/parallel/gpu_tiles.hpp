#pragma once

#include <cstdint>
#include <functional>

#include "parallel/batch_sums.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::parallel {

/// One launch's share of a simulation.
template <class Real>
struct Round {
  TileRange tiles;
  std::int64_t paths;
  /// Counts the tiles that warps have taken.
  unsigned* taken;
  /// [tile in the round][output], all zero at the launch.
  Real* rows;
};

/// Takes `sums` on to the work's paths. `launch` starts a kernel of `warps` warps that fills a round's rows.
template <class Real>
void run_tiles_on_gpu(runtime::Gpu& gpu, const Workload& work, std::int64_t warps, BatchSums& sums,
                      const std::function<void(const Round<Real>&)>& launch);

}  // namespace gridstride::parallel
