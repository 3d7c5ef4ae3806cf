#include "parallel/gather_tiles.hpp"

#include <array>

namespace gridstride::parallel {
namespace {

/// A thread for each output of each batch.
template <class Real>
__global__ void gather_kernel(TileRange tiles, int outputs, const Real* __restrict__ rows, double* batches) {
  const int output = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  const int batch = static_cast<int>(blockIdx.y);
  if (output >= outputs) return;
  double& sum = batches[(std::int64_t{batch} * outputs) + output];
  double total = sum;
  // The additions are in sequence, so only loading far ahead of them hides the latency.
  constexpr std::int64_t ahead = 32;
  for (std::int64_t first = tiles.offset_of(batch); first < tiles.count; first += ahead * batch_count) {
    std::array<Real, ahead> values;
#pragma unroll
    for (int k = 0; k < ahead; ++k) {
      const std::int64_t row = first + (std::int64_t{k} * batch_count);
      values[k] = row < tiles.count ? rows[(row * outputs) + output] : Real(0);
    }
#pragma unroll
    for (int k = 0; k < ahead; ++k) total += values[k];
  }
  sum = total;
}

}  // namespace

template <class Real>
void gather_tiles(runtime::Gpu& gpu, TileRange tiles, int outputs, Real* rows, double* batches) {
  constexpr int threads = 64;
  gpu.launch("gathering tile sums", gather_kernel<Real>,
             {.blocks = dim3(divide_up(outputs, threads), batch_count), .threads = dim3(threads)}, tiles,
             outputs, rows, batches);
  gpu.zero(rows, tiles.count * outputs);
}

template void gather_tiles(runtime::Gpu&, TileRange, int, float*, double*);
template void gather_tiles(runtime::Gpu&, TileRange, int, double*, double*);

}  // namespace gridstride::parallel
