#include "montecarlo/cpu_tiles.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "montecarlo/rounds.hpp"

namespace gridstride::montecarlo {
namespace {

/// A range's tiles as `count` chains, each of which must be added up in order.
struct Chains {
  std::int64_t count;
  std::int64_t length;
  /// The tile that has a given turn in a chain is at position chain * chain_step + turn * turn_step.
  std::int64_t chain_step;
  std::int64_t turn_step;
};

class CpuDevice final : public TileDevice {
 public:
  CpuDevice(int threads, const Workload& work, BatchSums& sums,
            const std::function<std::unique_ptr<TileRunner>()>& make_runner)
      : sums_(sums), make_runner_(make_runner), tile_cost_(work.cost * sums.tile_size()) {
    constexpr double round_cost = 3e9;  // about a tenth of a second of one core
    workers = std::clamp<std::int64_t>(tile_count(work.paths, sums.tile_size()), 1, threads);
    tiles_per_round = workers * (static_cast<std::int64_t>(round_cost / tile_cost_) + 1);
    threads_.resize(workers);
  }

  void add(TileRange tiles) override {
    const std::int64_t batches = std::min<std::int64_t>(tiles.batches, tiles.count);
    run(tiles, {batches, divide_up(tiles.count, batches), 1, batches},
        [&](std::int64_t /*chain*/, std::int64_t tile, std::span<const double> row) {
          if (!sums_.kept_to()) sums_.add(tile, row);
        });
  }

  void add_to_pieces(TileRange tiles, int length, std::span<double> pieces) override {
    run(tiles, {divide_up<std::int64_t>(tiles.count, length), length, length, 1},
        [&](std::int64_t piece, std::int64_t /*tile*/, std::span<const double> row) {
          for (std::size_t k = 0; k < row.size(); ++k) pieces[(piece * row.size()) + k] += row[k];
        });
  }

 private:
  struct Thread {
    std::unique_ptr<TileRunner> runner;
    std::vector<double> row;
  };

  /// Returns the sums of a tile, in the calling thread's own memory.
  std::span<const double> run_tile(std::int64_t tile) {
    // Each thread allocates its own runner, which avoids false sharing with other threads.
    Thread& own = threads_[omp_get_thread_num()];
    if (!own.runner) {
      own.row.resize(sums_.open().stride());
      own.runner = make_runner_();
    }
    const std::span row = std::span(own.row).first(sums_.outputs());
    std::ranges::fill(row, 0);
    own.runner->run(tile, row);
    return row;
  }

  /// Usually one thread takes a whole chain. If that would leave threads idle, they take single tiles, and
  /// each waits for its turn to add.
  [[nodiscard]] bool takes_single_tiles(const Chains& chains) const {
    constexpr double cost_of_a_wait = 1e5;
    return is_uneven(chains.count, workers) && (tile_cost_ > cost_of_a_wait || workers >= 2 * chains.count);
  }

  /// Calls add(chain, tile, its sums) for each tile, in the order of each chain.
  template <class Add>
  void run(TileRange tiles, const Chains& chains, const Add& add) {
    const bool by_tile = takes_single_tiles(chains);
    const std::int64_t stint = by_tile ? 1 : chains.length;
    const std::int64_t tasks = chains.count * (chains.length / stint);
    std::vector<std::atomic<std::int64_t>> turns(chains.count);
    std::atomic<bool> failed = false;
    std::exception_ptr failure;
    const auto run_task = [&](std::int64_t chain, std::int64_t first) {
      for (std::int64_t turn = first; turn < first + stint && !failed; ++turn) {
        const std::int64_t position = (chain * chains.chain_step) + (turn * chains.turn_step);
        if (position >= tiles.count) return;
        const std::int64_t tile = tiles[position];
        const std::span<const double> row = run_tile(tile);
        while (by_tile && turns[chain] != turn && !failed) std::this_thread::yield();
        if (!failed) add(chain, tile, row);
        if (by_tile) ++turns[chain];
      }
    };
#pragma omp parallel for num_threads(workers) schedule(monotonic : dynamic)
    for (std::int64_t task = 0; task < tasks; ++task) {
      try {
        run_task(task % chains.count, task / chains.count);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
  }

  BatchSums& sums_;
  const std::function<std::unique_ptr<TileRunner>()>& make_runner_;
  double tile_cost_;
  std::vector<Thread> threads_;
};

}  // namespace

void run_tiles_on_cpu(int threads, const Workload& work, BatchSums& sums,
                      const std::function<std::unique_ptr<TileRunner>()>& make_runner) {
  CpuDevice device(threads, work, sums, make_runner);
  run_rounds(work, sums, device);
}

}  // namespace gridstride::montecarlo
