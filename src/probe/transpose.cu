/// A plain transpose reads rows and writes columns, so its writes are strided. Turning a tile in shared
/// memory lets both run along rows. But a column of a 32-wide tile lies in one bank, until each row is padded
/// by a word.
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

constexpr int tile_side = 32;
constexpr int tile_rows = 4;  // rows of threads, so that each thread has eight loads in flight

__global__ void transpose_directly(const float* __restrict__ from, float* __restrict__ to, std::int64_t n) {
  const std::int64_t column = (blockIdx.x * tile_side) + threadIdx.x;
  const std::int64_t row = (blockIdx.y * tile_side) + threadIdx.y;
  for (int k = 0; k < tile_side; k += tile_rows) to[(column * n) + row + k] = from[((row + k) * n) + column];
}

template <int padding>
__global__ void transpose_by_tile(const float* __restrict__ from, float* __restrict__ to, std::int64_t n) {
  __shared__ std::array<std::array<float, tile_side + padding>, tile_side> tile;
  const std::int64_t left = blockIdx.x * tile_side;
  const std::int64_t top = blockIdx.y * tile_side;
  for (int k = 0; k < tile_side; k += tile_rows)
    tile[threadIdx.y + k][threadIdx.x] = from[((top + threadIdx.y + k) * n) + left + threadIdx.x];
  __syncthreads();
  for (int k = 0; k < tile_side; k += tile_rows)
    to[((left + threadIdx.y + k) * n) + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y + k];
}

}  // namespace

void transposes(ExperimentContext& experiment) {
  const auto tiles =
      static_cast<unsigned>(std::sqrt(static_cast<double>(experiment.room_beyond_caches(2)) / 4) / tile_side);
  const std::int64_t n = tiles * tile_side;
  const auto from = patterned<float>(experiment, n * n);
  Array<float> to(experiment.context, from.shape());
  const auto transposed = [n] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
    return value_at((k % n * n) + (k / n));
  };
  const auto measure = [&](const char* label, auto* kernel) {
    const Sample seconds = checked_time(experiment, label, to, transposed, [&] {
      experiment.gpu().launch(label, kernel, {{tiles, tiles}, {tile_side, tile_rows}}, from.data(), to.data(),
                              n);
    });
    return experiment.record(label, 8 * n * n / seconds, memory_gigabytes);
  };
  const double direct = measure("Direct", transpose_directly);
  const double tiled = measure("Through a tile", transpose_by_tile<0>);
  const double padded = measure("Through a padded tile", transpose_by_tile<1>);
  experiment.conclude("A tile makes it {} times as fast, and padding away its bank conflicts {} times again.",
                      {tiled / direct, padded / tiled});
}

}  // namespace gridstride::probing
