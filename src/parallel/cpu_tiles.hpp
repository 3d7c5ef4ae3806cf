#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "parallel/batch_sums.hpp"

namespace gridstride::parallel {

/// One CPU thread's memory and kernel.
class TileRunner {
 public:
  virtual ~TileRunner() = default;
  /// Adds the outputs of the tile's paths to `batch`.
  virtual void run(std::int64_t tile, std::span<double> batch) = 0;
};

/// Takes `sums` on to the work's paths. Passes on an exception that a runner throws.
void run_tiles_on_cpu(int threads, const Workload& work, BatchSums& sums,
                      const std::function<std::unique_ptr<TileRunner>()>& make_runner);

}  // namespace gridstride::parallel
