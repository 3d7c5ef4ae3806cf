#include "montecarlo/gpu_tiles.hpp"

#include <algorithm>
#include <array>

namespace gridstride::montecarlo {
namespace {

/// Adds `rows` to `batches` in tile order, with a thread for each output of each batch.
template <class Real>
__global__ void __launch_bounds__(warp_size, 1)
    gather_kernel(TileRange tiles, int outputs, const Real* __restrict__ rows, double* batches) {
  const std::int64_t own_column = (std::int64_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (own_column >= std::int64_t{tiles.batches} * outputs) return;
  const std::int64_t column = own_column + (std::int64_t{tiles.first_batch} * outputs);
  const std::int64_t output = column % outputs;
  constexpr std::int64_t ahead = 32;
  const auto load = [&](std::int64_t first) {
    std::array<Real, ahead> values;
#pragma unroll
    for (int k = 0; k < ahead; ++k) {
      const std::int64_t row = first + (std::int64_t{k} * tiles.batches);
      values[k] = row < tiles.count ? rows[(row * outputs) + output] : Real(0);
    }
    return values;
  };
  // The additions must be sequential, so only loading far ahead hides the memory latency. Each load is used
  // in the next iteration, because otherwise the compiler would move it down to its addition.
  double total = batches[column];
  std::int64_t first = tiles.offset_of(static_cast<int>(column / outputs));
  for (auto values = load(first); first < tiles.count;) {
    first += ahead * tiles.batches;
    const auto next = load(first);
#pragma unroll
    for (int k = 0; k < ahead; ++k) total += values[k];
    values = next;
  }
  batches[column] = total;
}

/// Returns the tiles per launch: as many as memory and a prompt Ctrl-C allow, as each ends with idle warps.
std::int64_t choose_round(const runtime::GpuLimits& limits, std::int64_t warps, double tile_cost,
                          std::size_t row_bytes) {
  constexpr double cost_per_multiprocessor = 2e10;  // about a tenth of a second
  constexpr std::size_t usual_bytes = std::size_t{128} << 20U;
  const auto rows_in = [&](std::size_t bytes) { return static_cast<std::int64_t>(bytes / row_bytes); };
  const auto by_time =
      static_cast<std::int64_t>(cost_per_multiprocessor * limits.multiprocessors / tile_cost);
  const std::int64_t waves =
      std::max<std::int64_t>(std::min(by_time, std::max(rows_in(usual_bytes), 8 * warps)) / warps, 1);
  return std::clamp<std::int64_t>(rows_in(limits.scratch_bytes / 2), 1, waves * warps);
}

}  // namespace

template <class Real>
void run_tiles_on_gpu(runtime::Gpu& gpu, const Workload& work, std::int64_t warps, BatchSums& sums,
                      const std::function<void(const Round<Real>&)>& launch) {
  runtime::Scratch scratch(gpu);
  const int outputs = sums.outputs();
  std::int64_t round_tiles =
      std::min(tile_count(work.paths, sums.tile_size()),
               choose_round(gpu.limits(), warps, work.cost * sums.tile_size(), outputs * sizeof(Real)));
  const std::size_t tile_values = static_cast<std::size_t>(work.recorded) * sums.tile_size();
  if (tile_values > 0) {
    const std::int64_t fitting = affordable(gpu.limits(), 2 * tile_values * sizeof(Real));
    round_tiles = std::clamp<std::int64_t>(fitting, 1, std::min(round_tiles, 4 * warps));
  }
  double* batches = sums.paths() == 0 ? scratch.zeros<double>(sums.values().size())
                                      : scratch.upload(std::span<const double>(sums.values()));
  Round<Real> round{.tiles = {},
                    .paths = work.paths,
                    .taken = scratch.take<unsigned>(1),
                    .rows = scratch.take<Real>(round_tiles * outputs),
                    .recorded = scratch.take<Real>(round_tiles * tile_values)};
  sums.run_rounds(work, warps, round_tiles, [&](TileRange tiles) {
    round.tiles = tiles;
    gpu.zero(round.taken, 1);
    gpu.zero(round.rows, tiles.count * outputs);
    launch(round);
    constexpr int threads = warp_size;
    gpu.launch("gathering tile sums", gather_kernel<Real>,
               {.blocks = runtime::blocks_for(std::int64_t{tiles.batches} * outputs, threads),
                .threads = dim3(threads)},
               tiles, outputs, round.rows, batches);
    if (work.progress) gpu.wait();
  });
  gpu.download(batches, sums.values());
  sums.collect();
}

template void run_tiles_on_gpu(runtime::Gpu&, const Workload&, std::int64_t, BatchSums&,
                               const std::function<void(const Round<float>&)>&);
template void run_tiles_on_gpu(runtime::Gpu&, const Workload&, std::int64_t, BatchSums&,
                               const std::function<void(const Round<double>&)>&);

}  // namespace gridstride::montecarlo
