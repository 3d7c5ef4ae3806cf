#include "montecarlo/cpu_tiles.hpp"

#include <omp.h>

#include <algorithm>
#include <exception>
#include <vector>

namespace gridstride::montecarlo {

void run_tiles_on_cpu(int threads, const Workload& work, BatchSums& sums,
                      const std::function<std::unique_ptr<TileRunner>()>& make_runner) {
  threads =
      static_cast<int>(std::clamp<std::int64_t>(std::min(sums.own_batches().count, work.paths), 1, threads));
  std::vector<std::unique_ptr<TileRunner>> runners(threads);

  constexpr double round_cost = 3e9;  // about a tenth of a second of one core
  const auto tiles_each = static_cast<std::int64_t>(round_cost / (work.cost * sums.tile_size())) + 1;
  sums.run_rounds(work, threads, tiles_each * threads, [&](TileRange tiles) {
    std::exception_ptr failure;
    // One thread takes all of a batch's tiles, in order.
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int batch = tiles.first_batch; batch < tiles.first_batch + tiles.batches; ++batch) {
      try {
        // Neighbouring batches share cache lines, so the thread adds to a copy.
        const std::span<double> shared = sums.batch(batch);
        if (tiles.offset_of(batch) >= tiles.count) continue;
        // Each thread allocates its own runner, which avoids false sharing with other threads.
        std::unique_ptr<TileRunner>& runner = runners[omp_get_thread_num()];
        if (!runner) runner = make_runner();
        std::vector<double> own(shared.begin(), shared.end());
        for (std::int64_t k = tiles.offset_of(batch); k < tiles.count; k += tiles.batches)
          runner->run(tiles[k], own);
        std::ranges::copy(own, shared.begin());
      } catch (...) {
#pragma omp critical
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
  });
  sums.collect();
}

}  // namespace gridstride::montecarlo
