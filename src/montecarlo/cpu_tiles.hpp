#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "montecarlo/batch_sums.hpp"

namespace gridstride::montecarlo {

/// One CPU thread's memory and kernel.
class TileRunner {
 public:
  virtual ~TileRunner() = default;
  /// Adds the outputs of the tile's paths to `batch`, which starts at zero.
  virtual void run(std::int64_t tile, std::span<double> batch) = 0;
};

/// Simulates more paths until `sums` holds work.paths of them. An exception from a runner is rethrown.
void run_tiles_on_cpu(int threads, const Workload& work, BatchSums& sums,
                      const std::function<std::unique_ptr<TileRunner>()>& make_runner);

}  // namespace gridstride::montecarlo
