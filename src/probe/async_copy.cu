/// A block that loads a tile, meets at a barrier and then uses it leaves memory idle meanwhile. Asynchronous
/// copies go straight to shared memory and hold no registers, so the next tiles can already be on their way.
#include <cuda_pipeline_primitives.h>

#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

using Tile = std::array<Quad, block_threads>;

/// Each kernel writes every tile backwards, so that threads need each other's loads.
__global__ void reverse_in_step(const Tile* from, Tile* to, std::int64_t tiles) {
  __shared__ Tile tile;
  for (std::int64_t k = blockIdx.x; k < tiles; k += gridDim.x) {
    tile[threadIdx.x] = from[k][threadIdx.x];
    __syncthreads();
    to[k][threadIdx.x] = tile[block_threads - 1 - threadIdx.x];
    __syncthreads();
  }
}

template <int stages>
__global__ void reverse_in_pipeline(const Tile* from, Tile* to, std::int64_t tiles) {
  __shared__ std::array<Tile, stages> ring;
  const auto fetch = [&](int stage, std::int64_t k) {
    if (k < tiles) __pipeline_memcpy_async(&ring[stage][threadIdx.x], &from[k][threadIdx.x], sizeof(Quad));
    __pipeline_commit();
  };
  for (int stage = 0; stage < stages; ++stage) fetch(stage, blockIdx.x + (stage * gridDim.x));
  int stage = 0;
  for (std::int64_t k = blockIdx.x; k < tiles; k += gridDim.x, stage = (stage + 1) % stages) {
    __pipeline_wait_prior(stages - 1);
    __syncthreads();
    to[k][threadIdx.x] = ring[stage][block_threads - 1 - threadIdx.x];
    __syncthreads();
    fetch(stage, k + (stages * gridDim.x));
  }
}

}  // namespace

void async_copy(ExperimentContext& experiment) {
  if (attributes_of(reverse_in_step).ptxVersion < 80)
    not_applicable("it needs compute capability 8.0, in the card and the build");
  const std::int64_t bytes = experiment.room_beyond_caches(2);
  const auto from = patterned<float>(experiment, bytes / 4);
  Array<float> to(experiment.context, from.shape());
  const runtime::LaunchShape shape{static_cast<unsigned>(experiment.info().multiprocessors), block_threads};
  const auto reversed = [] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
    return value_at(k ^ (4 * (block_threads - 1)));
  };
  const auto measure = [&](const char* label, auto* kernel) {
    const Sample seconds = checked_time(experiment, label, to, reversed, [&] {
      experiment.gpu().launch(label, kernel, shape, reinterpret_cast<const Tile*>(from.data()),
                              reinterpret_cast<Tile*>(to.data()), bytes / sizeof(Tile));
    });
    return experiment.record(label, 2 * bytes / seconds, memory_gigabytes);
  };
  const double in_step = measure("Through registers", reverse_in_step);
  measure("Asynchronous, 2 stages", reverse_in_pipeline<2>);
  measure("Asynchronous, 4 stages", reverse_in_pipeline<4>);
  const double deep = measure("Asynchronous, 8 stages", reverse_in_pipeline<8>);
  experiment.conclude(
      "With one block on each multiprocessor, eight stages are {} times as fast as waiting for each tile.",
      {deep / in_step});
}

}  // namespace gridstride::probing
