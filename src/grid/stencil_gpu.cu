/// A thread holds its windows in registers, and leaves their overlap with its neighbours' to the first-level
/// cache. Each kernel is compiled for a reach of up to 4 and of up to 8, and leaves out the taps that a
/// stencil lacks.
#include <bit>

#include "core/views.hpp"
#include "grid/stencil.hpp"
#include "runtime/gpu.hpp"
#include "runtime/packet.cuh"

namespace gridstride::grid {
namespace {

using runtime::Packet;
constexpr int threads = 256;

template <class Real, int width>
__device__ __forceinline__ void store(const Stencil& stencil, Packet<Real, width> sums, Real* result) {
  const auto root = static_cast<Real>(stencil.root_scale);
  for (Real& sum : sums) sum = sum * root * root;
  if (stencil.accumulate) {
    const auto before = *sums.at(result);
    for (int k = 0; k < width; ++k) sums[k] += before[k];
  }
  *sums.at(result) = sums;
}

/// `f` and `result` are at the line's first point.
template <int width, class Real>
__device__ void apply_at_end(const Stencil& stencil, const Real* __restrict__ f, Real* result,
                             std::int64_t point) {
  using Lanes = Packet<Real, width>;
  const Real* weights = static_cast<const Real*>(stencil.end_weights) + (stencil.end_row(point) * most_width);
  const Lanes own = *Lanes::at(f + (point * stencil.inner));
  std::int64_t place = stencil.wrapped(stencil.end_start(point));
  Lanes sums{};
#pragma unroll 3
  for (int tap = 0; tap < stencil.end_width; ++tap, place = place + 1 < stencil.points ? place + 1 : 0) {
    const Lanes value = *Lanes::at(f + (place * stencil.inner));
    for (int k = 0; k < width; ++k) sums[k] = fma(__ldg(weights + tap), value[k] - own[k], sums[k]);
  }
  store(stencil, sums, result + (point * stencil.inner));
}

constexpr int run_of(int most) {
  return most <= 4 ? 8 : 4;
}

/// For a wide `inner`: a thread takes a packet of it, and a run of points.
template <class Real, int width, int most>
__global__ void __launch_bounds__(threads, 2)
    across_kernel(const Stencil stencil, const Real* __restrict__ f, Real* __restrict__ result,
                  unsigned along, unsigned across) {
  using Lanes = Packet<Real, width>;
  constexpr int run = run_of(most);
  const std::int64_t first = ((std::int64_t{blockIdx.x % along} * blockDim.y) + threadIdx.y) * run;
  const std::int64_t column =
      ((std::int64_t{blockIdx.x / along % across} * blockDim.x) + threadIdx.x) * width;
  if (first >= stencil.points || column >= stencil.inner) return;
  const std::int64_t start = (blockIdx.x / along / across * stencil.points * stencil.inner) + column;
  f += start;
  result += start;

  std::array<Lanes, run + (2 * most)> window;
  GS_UNROLL
  for (int k = 0; k < run + (2 * most); ++k)
    window[k] = *Lanes::at(
        f + (std::min(std::max<std::int64_t>(first + k - most, 0), stencil.points - 1) * stencil.inner));
  const Real* centre = static_cast<const Real*>(stencil.weights) + (stencil.reach * stencil.pitch());
  GS_UNROLL
  for (int k = 0; k < run; ++k) {
    if (stencil.is_end(first + k)) continue;
    Lanes sums{};
    GS_UNROLL
    for (int tap = -most; tap <= most; ++tap) {
      if (tap == 0 || abs(tap) > stencil.reach) continue;
      const Real weight = __ldg(centre + (tap * stencil.pitch()) + (stencil.stretched ? first + k : 0));
      for (int lane = 0; lane < width; ++lane)
        sums[lane] = fma(weight, window[k + most + tap][lane] - window[k + most][lane], sums[lane]);
    }
    store(stencil, sums, result + ((first + k) * stencil.inner));
  }
  if (!stencil.is_end(first) && !stencil.is_end(first + run - 1)) return;
  GS_NO_UNROLL
  for (std::int64_t point = first; point < std::min(first + run, stencil.points); ++point) {
    if (stencil.is_end(point)) apply_at_end<width>(stencil, f, result, point);
  }
}

/// The block's threads take an element each, so that no warp waits for one lane.
template <class Real>
__device__ void apply_at_ends(const Stencil& stencil, const Real* f, Real* result, std::int64_t first_line,
                              int lines, bool left, bool right) {
  const auto inner = static_cast<unsigned>(stencil.inner);
  const unsigned each = 2 * stencil.reach * inner;
  for (unsigned k = (threadIdx.y * blockDim.x) + threadIdx.x; k < lines * each; k += threads) {
    const auto row = static_cast<int>(k % each / inner);
    const bool first_half = row < stencil.reach;
    const std::int64_t point = first_half ? row : row + stencil.points - (2 * stencil.reach);
    const std::int64_t start = ((first_line + (k / each)) * stencil.points * inner) + (k % inner);
    if (first_half ? left && point < stencil.points : right && point >= stencil.reach)
      apply_at_end<1>(stencil, f + start, result + start, point);
  }
}

/// For the first `count` of several lines.
template <class Real, int width, std::size_t lines>
__device__ __forceinline__ void store_interior(const Stencil& stencil,
                                               const std::array<Packet<Real, width>, lines>& sums,
                                               Real* result, std::int64_t count, std::int64_t point) {
  const bool whole = !stencil.is_end(point) && !stencil.is_end(point + width - 1);
  GS_UNROLL
  for (int line = 0; line < int{lines}; ++line, result += stencil.points * stencil.inner) {
    if (line >= count) return;
    if (whole) {
      store(stencil, sums[line], result);
      continue;
    }
    GS_UNROLL
    for (int k = 0; k < width; ++k) {
      if (!stencil.is_end(point + k)) store(stencil, Packet<Real, 1>{sums[line][k]}, result + k);
    }
  }
}

/// For a narrow `inner`, which is 1 if packets are wider than that. A thread takes one packet in each of
/// several lines, which share its weights.
template <class Real, int width, int most, int lines>
__global__ void __launch_bounds__(threads, 2) along_kernel(const Stencil stencil, const Real* __restrict__ f,
                                                           Real* __restrict__ result, unsigned across) {
  using Lanes = Packet<Real, width>;
  constexpr int halo = most / width;
  const std::int64_t length = stencil.points * stencil.inner;
  const std::int64_t column = ((std::int64_t{blockIdx.x % across} * blockDim.x) + threadIdx.x) * width;
  const std::int64_t block_line = std::int64_t{blockIdx.x / across} * blockDim.y * lines;
  const std::int64_t first = block_line + (threadIdx.y * lines);
  if (column < length && first < stencil.outer) {
    std::array<std::array<Lanes, (2 * halo) + 1>, lines> windows;
    GS_UNROLL
    for (int k = 0; k <= 2 * halo; ++k) {
      const std::int64_t place =
          std::min(std::max<std::int64_t>(column + ((k - halo) * (width > 1 ? width : stencil.inner)), 0),
                   length - width);
      GS_UNROLL
      for (int line = 0; line < lines; ++line)
        windows[line][k] = *Lanes::at(f + (std::min(first + line, stencil.outer - 1) * length) + place);
    }
    const std::int64_t point = width > 1 || stencil.inner == 1 ? column : column / stencil.inner;
    const Real* centre = static_cast<const Real*>(stencil.weights) + (stencil.reach * stencil.pitch()) +
                         (stencil.stretched ? point : 0);
    std::array<Lanes, lines> sums{};
    GS_UNROLL
    for (int tap = -most; tap <= most; ++tap) {
      if (tap == 0 || abs(tap) > stencil.reach) continue;
      const Lanes weights = *Lanes::at(centre + (tap * stencil.pitch()));
      GS_UNROLL
      for (int k = 0; k < lines * width; ++k) {
        const auto& window = windows[k / width];
        const int other = most + (k % width) + tap;
        Real& sum = sums[k / width][k % width];
        sum = fma(weights[k % width], window[other / width][other % width] - window[halo][k % width], sum);
      }
    }
    store_interior(stencil, sums, result + (first * length) + column, stencil.outer - first, point);
  }
  const bool left = blockIdx.x % across == 0;
  const bool right = blockIdx.x % across == across - 1;
  if (left || right)
    apply_at_ends(stencil, f, result, block_line,
                  static_cast<int>(std::min<std::int64_t>(stencil.outer - block_line, blockDim.y * lines)),
                  left, right);
}

/// As wide as the packets need, up to `most`.
dim3 block_for(std::int64_t packets, int most) {
  const unsigned width = std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>(packets, most)));
  return {width, threads / width};
}

template <class Real, int width>
void launch_across(runtime::Gpu& gpu, const Stencil& stencil, const Real* f, Real* result) {
  const int run = run_of(stencil.reach);
  const dim3 block = block_for(stencil.inner / width, stencil.points >= 8 * run ? 32 : 128);
  const unsigned along = runtime::blocks_for(stencil.points, block.y * run);
  const unsigned across = runtime::blocks_for(stencil.inner, block.x * width);
  gpu.launch("differentiating",
             stencil.reach <= 4 ? across_kernel<Real, width, 4> : across_kernel<Real, width, most_reach>,
             {static_cast<unsigned>(stencil.outer) * along * across, block}, stencil, f, result, along,
             across);
}

template <class Real, int width>
void launch_along(runtime::Gpu& gpu, const Stencil& stencil, const Real* f, Real* result) {
  const std::int64_t length = stencil.points * stencil.inner;
  const dim3 block = block_for(length / width, stencil.outer >= 8 ? 128 : threads);
  const unsigned across = runtime::blocks_for(length, block.x * width);
  const int lines = stencil.reach <= 4 && stencil.outer >= 4 ? 4 : 1;
  auto* kernel = lines > 1 ? along_kernel<Real, width, 4, 4> : along_kernel<Real, width, 4, 1>;
  gpu.launch("differentiating", stencil.reach <= 4 ? kernel : along_kernel<Real, width, most_reach, 1>,
             {across * runtime::blocks_for(stencil.outer, block.y * lines), block}, stencil, f, result,
             across);
}

}  // namespace

void apply_on_gpu(runtime::Gpu& gpu, const Stencil& stencil, const void* f, void* result) {
  with_real(stencil.element, [&]<class Real>() {
    constexpr int width = runtime::widest<Real>;
    const bool packed = runtime::packet_aligned({f, result}) &&
                        (stencil.inner > 1 ? stencil.inner : stencil.points) % width == 0;
    auto* launch = packed && stencil.inner == 1 ? launch_along<Real, width> : launch_along<Real, 1>;
    if (stencil.inner >= 16 && stencil.points * stencil.inner >= 1024)
      launch = packed ? launch_across<Real, width> : launch_across<Real, 1>;
    launch(gpu, stencil, static_cast<const Real*>(f), static_cast<Real*>(result));
  });
}

}  // namespace gridstride::grid
