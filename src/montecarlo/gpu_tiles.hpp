#pragma once

#include <cstdint>
#include <functional>

#include "montecarlo/batch_sums.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::montecarlo {

/// The part of a simulation that one kernel launch runs.
template <class Real>
struct Round {
  TileRange tiles;
  std::int64_t paths;
  /// Counts the tiles that warps have taken.
  unsigned* taken;
  /// The sums of each tile, as [tile in the round][output]. They are all zero at the launch.
  Real* rows;
  /// Room for Workload::recorded values of each path, as [tile in the round][value][path in the tile].
  Real* recorded;
};

/// Extends `sums` to work.paths paths. `launch` starts a kernel of `warps` warps that fills a round's rows.
template <class Real>
void run_tiles_on_gpu(runtime::Gpu& gpu, const Workload& work, std::int64_t warps, BatchSums& sums,
                      const std::function<void(const Round<Real>&)>& launch);

/// Returns how many warps or blocks fit in the scratch memory that paths may take, if each needs `bytes`.
inline std::int64_t affordable(const runtime::GpuLimits& limits, std::size_t bytes) {
  constexpr std::size_t most_bytes = std::size_t{8} << 30U;  // only the longest tapes come near this
  return static_cast<std::int64_t>(std::min(limits.scratch_bytes / 2, most_bytes) / bytes);
}

}  // namespace gridstride::montecarlo
