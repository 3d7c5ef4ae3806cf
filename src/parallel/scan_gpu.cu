/// CUB's scan adds in an order that changes from run to run, so reals take two passes over fixed tiles.
#include "core/views.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "parallel/gpu_blocks.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::parallel {
namespace {

constexpr int threads = 256;
constexpr int rows = 16;
/// A warp's.
constexpr std::int64_t tile_size = 32 * rows;

__device__ std::int64_t own_tile() {
  return ((std::int64_t{blockIdx.x} * threads) + threadIdx.x) / 32;
}

template <class Real>
__device__ std::array<Real, rows> load_tile(const Real* values, std::int64_t first, std::int64_t count) {
  std::array<Real, rows> own;
  GS_UNROLL
  for (int row = 0; row < rows; ++row) own[row] = first + (32 * row) < count ? values[first + (32 * row)] : 0;
  return own;
}

template <class Real>
__global__ void __launch_bounds__(threads)
    total_kernel(const Real* values, std::int64_t count, double* totals) {
  const std::int64_t first = (own_tile() * tile_size) + (threadIdx.x % 32);
  double total = 0;
  for (const Real value : load_tile(values, first, count)) total += value;
  for (int half = 16; half > 0; half /= 2) total += __shfl_down_sync(~0U, total, half);
  if (threadIdx.x % 32 == 0 && first < count) totals[own_tile()] = total;
}

template <class Real>
__global__ void __launch_bounds__(threads) scan_kernel(const Real* values, Real* sums, std::int64_t count,
                                                       const double* before_tile, bool inclusive) {
  const int lane = static_cast<int>(threadIdx.x % 32);
  const std::int64_t first = (own_tile() * tile_size) + lane;
  if (first - lane >= count) return;
  const auto own = load_tile(values, first, count);
  double before = before_tile != nullptr ? before_tile[own_tile()] : 0;
  GS_UNROLL
  for (int row = 0; row < rows; ++row) {
    double through = own[row];
    GS_UNROLL
    for (int reach = 1; reach < 32; reach *= 2) {
      const double earlier = __shfl_up_sync(~0U, through, reach);
      if (lane >= reach) through += earlier;
    }
    const double previous = __shfl_up_sync(~0U, through, 1);
    const double without = lane > 0 ? previous : 0;
    if (first + (32 * row) < count)
      sums[first + (32 * row)] = static_cast<Real>(before + (inclusive ? through : without));
    before += __shfl_sync(~0U, through, 31);
  }
}

template <class Real>
// NOLINTNEXTLINE(misc-no-recursion): each level is 512 times smaller
void scan(runtime::Gpu& gpu, const Real* values, Real* sums, std::int64_t count, bool inclusive) {
  runtime::Scratch scratch(gpu);
  const std::int64_t tiles = divide_up(count, tile_size);
  const runtime::LaunchShape shape{runtime::blocks_for(tiles, threads / 32), threads};
  double* totals = nullptr;
  if (tiles > 1) {
    totals = scratch.take<double>(tiles);
    gpu.launch("totalling tiles", total_kernel<Real>, shape, values, count, totals);
    scan<double>(gpu, totals, totals, tiles, false);
  }
  gpu.launch("scanning", scan_kernel<Real>, shape, values, sums, count, totals, inclusive);
}

}  // namespace

void scan_reals_on_gpu(runtime::Gpu& gpu, const ConstView& values, const View& sums, bool inclusive) {
  with_real(values.element,
            [&]<class Real>() { scan(gpu, values.as<Real>(), sums.as<Real>(), values.size(), inclusive); });
}

}  // namespace gridstride::parallel
