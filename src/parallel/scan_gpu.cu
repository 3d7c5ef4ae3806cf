/// CUB's scan adds in an order that changes from run to run, so reals take two passes over fixed tiles.
#include "core/views.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "parallel/gpu_blocks.hpp"
#include "runtime/gpu.hpp"
#include "runtime/packet.cuh"

namespace gridstride::parallel {
namespace {

constexpr int scan_threads = 256;
constexpr int rows = 4;
/// The number of consecutive elements that a lane handles in each row.
constexpr int run = 4;
/// The number of elements that one warp handles.
constexpr std::int64_t tile_size = 32 * rows * run;

__device__ std::int64_t own_tile() {
  return ((std::int64_t{blockIdx.x} * scan_threads) + threadIdx.x) / 32;
}

/// Calls visit(element, index, packet) for a lane's part of its tile, in whole packets where it can.
template <class Real, class Visit>
__device__ __forceinline__ void cover(const Real* array, std::int64_t count, const Visit& visit) {
  const std::int64_t first = (own_tile() * tile_size) + (threadIdx.x % 32 * run);
  const auto place = [&](int k) { return first + (k / run * 32 * run) + (k % run); };
  if ((own_tile() + 1) * tile_size <= count && std::bit_cast<std::uintptr_t>(array) % 16 == 0) {
    GS_UNROLL
    for (int k = 0; k < rows * run; k += runtime::widest<Real>) visit(k, place(k), runtime::Packet<Real>{});
  } else {
    GS_UNROLL
    for (int k = 0; k < rows * run; ++k) {
      if (place(k) < count) visit(k, place(k), runtime::Packet<Real, 1>{});
    }
  }
}

template <class Real>
__device__ std::array<Real, rows * run> load_tile(const Real* values, std::int64_t count) {
  std::array<Real, rows * run> own{};
  cover(values, count, [&](int k, std::int64_t index, auto packet) {
    packet = *packet.at(values + index);
    for (std::size_t lane = 0; lane < packet.size(); ++lane) own[k + lane] = packet[lane];
  });
  return own;
}

template <class Real>
__global__ void __launch_bounds__(scan_threads)
    total_kernel(const Real* values, std::int64_t count, double* totals) {
  double total = 0;
  for (const Real value : load_tile(values, count)) total += value;
  for (int half = 16; half > 0; half /= 2) total += __shfl_down_sync(~0U, total, half);
  if (threadIdx.x % 32 == 0 && own_tile() * tile_size < count) totals[own_tile()] = total;
}

template <class Real>
__global__ void __launch_bounds__(scan_threads)
    scan_kernel(const Real* values, Real* sums, std::int64_t count, const double* before_tile,
                bool inclusive) {
  const int lane = static_cast<int>(threadIdx.x % 32);
  if (own_tile() * tile_size >= count) return;
  auto own = load_tile(values, count);
  double before = before_tile != nullptr ? before_tile[own_tile()] : 0;
  GS_UNROLL
  for (int first = 0; first < rows * run; first += run) {
    double through = 0;
    for (int k = first; k < first + run; ++k) through += own[k];
    GS_UNROLL
    for (int reach = 1; reach < 32; reach *= 2) {
      const double earlier = __shfl_up_sync(~0U, through, reach);
      if (lane >= reach) through += earlier;
    }
    const double previous = __shfl_up_sync(~0U, through, 1);
    double running = before + (lane > 0 ? previous : 0);
    for (int k = first; k < first + run; ++k) {
      const double next = running + own[k];
      own[k] = static_cast<Real>(inclusive ? next : running);
      running = next;
    }
    before += __shfl_sync(~0U, through, 31);
  }
  cover(sums, count, [&](int k, std::int64_t index, auto packet) {
    for (std::size_t place = 0; place < packet.size(); ++place) packet[place] = own[k + place];
    *packet.at(sums + index) = packet;
  });
}

template <class Real>
// NOLINTNEXTLINE(misc-no-recursion): each level is 512 times smaller
void scan(runtime::Gpu& gpu, const Real* values, Real* sums, std::int64_t count, bool inclusive) {
  runtime::Scratch scratch(gpu);
  const std::int64_t tiles = divide_up(count, tile_size);
  const runtime::LaunchShape shape{runtime::blocks_for(tiles, scan_threads / 32), scan_threads};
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
