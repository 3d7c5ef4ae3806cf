/// Finite differences on a GPU. A thread holds its windows of the input in registers, and relies on the L1
/// cache for their overlap with its neighbours'. Each kernel is compiled for a reach of up to 4 and of up to
/// 8, and skips the taps that a stencil lacks.
#include <bit>

#include "core/views.hpp"
#include "grid/stencil.hpp"
#include "runtime/gpu.hpp"
#include "runtime/packet.cuh"

namespace gridstride::grid {
namespace {

using runtime::Packet;
using runtime::widest;
/// Blocks of twice as many threads are 2% slower.
constexpr int stencil_threads = 128;

/// Loads and stores a thread's elements of a row: one packet if rows are aligned, else elements 32 apart.
template <class Real, int width, bool packed>
struct Access {
  using Lanes = Packet<Real, width>;
  /// The number of elements left in the row, counted from the thread's first.
  int left = 0;

  __device__ Lanes load(const Real* first) const {
    if constexpr (packed) return *Lanes::at(first);
    Lanes lanes{};
    for (int k = 0; k < width; ++k) lanes[k] = 32 * k < left ? first[32 * k] : 0;
    return lanes;
  }

  __device__ void store(const Stencil& stencil, Lanes sums, Real* first) const {
    const auto root = static_cast<Real>(stencil.root_scale);
    for (Real& sum : sums) sum = sum * root * root;
    if (stencil.accumulate) {
      const Lanes before = load(first);
      for (int k = 0; k < width; ++k) sums[k] += before[k];
    }
    if constexpr (packed) *Lanes::at(first) = sums;
    for (int k = 0; !packed && k < width; ++k) {
      if (32 * k < left) first[32 * k] = sums[k];
    }
  }
};

/// Applies an end's stencil at `point`. `f` and `result` point to the start of the line.
template <class Real, int width, bool packed>
__device__ void apply_at_end(const Stencil& stencil, Access<Real, width, packed> access,
                             const Real* __restrict__ f, Real* result, std::int64_t point) {
  const Real* weights = static_cast<const Real*>(stencil.end_weights) + (stencil.end_row(point) * most_width);
  const auto own = access.load(f + (point * stencil.inner));
  std::int64_t place = stencil.wrapped(stencil.end_start(point));
  Packet<Real, width> sums{};
#pragma unroll 3
  for (int tap = 0; tap < stencil.end_width; ++tap, place = place + 1 < stencil.points ? place + 1 : 0) {
    const auto value = access.load(f + (place * stencil.inner));
    for (int k = 0; k < width; ++k) sums[k] = fma(__ldg(weights + tap), value[k] - own[k], sums[k]);
  }
  access.store(stencil, sums, result + (point * stencil.inner));
}

__device__ int at_most(std::int64_t value, int limit) {
  return static_cast<int>(value < limit ? value : limit);
}

constexpr int run_of(int most) {
  return most <= 4 ? 8 : 4;
}

/// The kernel for a wide `inner`. A thread takes 16 bytes of that axis, over a run of points.
template <class Real, bool packed, int most>
__global__ void __launch_bounds__(stencil_threads, 4)
    across_kernel(const Stencil stencil, const Real* __restrict__ f, Real* __restrict__ result,
                  unsigned along, unsigned across) {
  constexpr int width = widest<Real>;
  constexpr int run = run_of(most);
  const std::int64_t first = ((std::int64_t{blockIdx.x % along} * blockDim.y) + threadIdx.y) * run;
  const std::int64_t column =
      (((std::int64_t{blockIdx.x / along % across} * blockDim.x) + threadIdx.x) * width) -
      (packed ? 0 : threadIdx.x % 32 * (width - 1));
  if (first >= stencil.points || column >= stencil.inner) return;
  const Access<Real, width, packed> access{at_most(stencil.inner - column, 32 * width)};
  const std::int64_t start = (blockIdx.x / along / across * stencil.points * stencil.inner) + column;
  const int before = at_most(first, most);
  const int after = at_most(stencil.points - 1 - first, run + most);

  std::array<Packet<Real, width>, run + (2 * most)> window;
  const Real* from = f + start + ((first - before) * stencil.inner);
  GS_UNROLL
  for (int k = -most; k < run + most; ++k) {
    window[k + most] = access.load(from);
    if (k >= -before && k < after) from += stencil.inner;
  }
  const Real* centre =
      static_cast<const Real*>(stencil.weights) + stencil.reach + (first * stencil.point_step());
  Real* to = result + start + (first * stencil.inner);
  GS_UNROLL
  for (int k = 0; k < run; ++k, centre += stencil.point_step(), to += stencil.inner) {
    if (k + before < stencil.reach || after - k < stencil.reach) continue;
    Packet<Real, width> sums{};
    GS_UNROLL
    for (int tap = -most; tap <= most; ++tap) {
      if (tap == 0 || abs(tap) > stencil.reach) continue;
      const Real weight = __ldg(centre + tap);
      for (int lane = 0; lane < width; ++lane)
        sums[lane] = fma(weight, window[k + most + tap][lane] - window[k + most][lane], sums[lane]);
    }
    access.store(stencil, sums, to);
  }
  if (before == most && after == run + most) return;
  GS_NO_UNROLL
  for (std::int64_t point = first; point < std::min(first + run, stencil.points); ++point) {
    if (stencil.is_end(point)) apply_at_end(stencil, access, f + start, result + start, point);
  }
}

/// Applies the end stencils with one element per thread, so that no warp waits for a single lane.
template <class Real>
__device__ void apply_at_ends(const Stencil& stencil, const Real* f, Real* result, std::int64_t first_line,
                              int lines, bool left, bool right) {
  const auto inner = static_cast<unsigned>(stencil.inner);
  const unsigned each = 2 * stencil.reach * inner;
  for (unsigned k = (threadIdx.y * blockDim.x) + threadIdx.x; k < lines * each;
       k += blockDim.x * blockDim.y) {
    const auto row = static_cast<int>(k % each / inner);
    const bool first_half = row < stencil.reach;
    const std::int64_t point = first_half ? row : row + stencil.points - (2 * stencil.reach);
    const std::int64_t start = ((first_line + (k / each)) * stencil.points * inner) + (k % inner);
    if (first_half ? left && point < stencil.points : right && point >= stencil.reach)
      apply_at_end(stencil, Access<Real, 1, true>{}, f + start, result + start, point);
  }
}

/// The weights and bounds for one packet of a line, in along_kernel.
template <class Real, int width, int most>
struct Column {
  using Lanes = Packet<Real, width>;
  static constexpr int halo = most / width;

  const Stencil& stencil;
  std::array<Lanes, (2 * most) + 1> weights{};
  int step;
  /// How many packets the line has on each side, up to `halo`.
  int before;
  int after;
  /// A mask with a bit set for each element that takes the centred stencil.
  unsigned interior = 0;

  /// With an `inner` that is known when compiling, loads need no arithmetic for their addresses.
  __device__ Column(const Stencil& stencil, std::int64_t column, int inner)
      : stencil(stencil),
        step(width * inner),
        before(at_most(column / width, halo)),
        after(at_most(((stencil.points - column) / width) - 1, halo)) {
    const std::int64_t point = inner == 1 ? column : column / inner;
    for (int k = 0; k < width; ++k) interior |= stencil.is_end(point + k) ? 0 : 1U << k;
    const Real* centre = static_cast<const Real*>(stencil.weights) + (stencil.reach * stencil.tap_step()) +
                         (point * stencil.point_step());
    GS_UNROLL
    for (int tap = -most; tap <= most; ++tap) {
      if (tap != 0 && abs(tap) <= stencil.reach)
        weights[tap + most] = *Lanes::at(centre + (tap * stencil.tap_step()));
    }
  }

  __device__ __forceinline__ Lanes apply(Lanes own, const Real* __restrict__ f) const {
    std::array<Lanes, (2 * halo) + 1> window;
    GS_UNROLL
    for (int k = -halo; k <= halo; ++k) {
      const bool exists = width > 1 ? k >= -before && k <= after : abs(k) <= stencil.reach;
      window[k + halo] = k != 0 && exists ? *Lanes::at(f + (k * step)) : own;
    }
    Lanes sums{};
    GS_UNROLL
    for (int tap = 0; tap <= 2 * most; ++tap) {
      if (tap == most || abs(tap - most) > stencil.reach) continue;
      for (int k = 0; k < width; ++k)
        sums[k] = fma(weights[tap][k], window[(k + tap) / width][(k + tap) % width] - own[k], sums[k]);
    }
    return sums;
  }

  __device__ __forceinline__ void store(Lanes sums, Real* result) const {
    if (interior == (1U << width) - 1) {
      Access<Real, width, true>{}.store(stencil, sums, result);
      return;
    }
    for (int k = 0; width > 1 && k < width; ++k) {
      if ((interior >> k) % 2 != 0) Access<Real, 1, true>{}.store(stencil, {sums[k]}, result + k);
    }
  }
};

/// Applies the stencil to one packet in each of the first `count` lines.
template <class Real, int width, int most, int lines>
__device__ __forceinline__ void apply_to_lines(const Stencil& stencil, const Real* __restrict__ f,
                                               Real* __restrict__ result, std::int64_t column, int count) {
  const std::int64_t length = stencil.points * stencil.inner;
  // The centre values are loaded first, so that all the reads from memory are in flight together.
  std::array<Packet<Real, width>, lines> own;
  const Real* from = f;
  GS_UNROLL
  for (int line = 0; line < lines; ++line) {
    own[line] = *own[line].at(from);
    if (line + 1 < count) from += length;
  }
  const Column<Real, width, most> shared(stencil, column,
                                         width > 1 || lines > 1 ? 1 : static_cast<int>(stencil.inner));
  if (shared.interior == 0) return;
  // Packets are faster if all loads precede the first store; single elements gain more from occupancy.
  GS_UNROLL
  for (int line = 0; line < lines; ++line) {
    own[line] = shared.apply(own[line], f);
    if (width == 1 && line < count) shared.store(own[line], result + (line * length));
    if (line + 1 < count) f += length;
  }
  GS_UNROLL
  for (int line = 0; line < lines; ++line, result += length) {
    if (width > 1 && line < count) shared.store(own[line], result);
  }
}

/// The kernel for a narrow `inner`, which must be 1 unless `width` and `lines` are both 1. A thread takes one
/// packet in each of several lines, which share its weights.
template <class Real, int width, int most, int lines>
__global__ void __launch_bounds__(stencil_threads, width == 1 && most == 4 ? 8 : 4)
    along_kernel(const __grid_constant__ Stencil stencil, const Real* __restrict__ f,
                 Real* __restrict__ result, unsigned across) {
  const std::int64_t length = stencil.points * stencil.inner;
  const std::int64_t column = ((std::int64_t{blockIdx.x % across} * blockDim.x) + threadIdx.x) * width;
  const std::int64_t block_line = std::int64_t{blockIdx.x / across} * blockDim.y * lines;
  const std::int64_t first = block_line + (threadIdx.y * lines);
  if (column < length && first < stencil.outer)
    apply_to_lines<Real, width, most, lines>(stencil, f + (first * length) + column,
                                             result + (first * length) + column, column,
                                             at_most(stencil.outer - first, lines));
  const bool left = blockIdx.x % across == 0;
  const bool right = blockIdx.x % across == across - 1;
  if (left || right)
    apply_at_ends(stencil, f, result, block_line,
                  at_most(stencil.outer - block_line, static_cast<int>(blockDim.y) * lines), left, right);
}

/// Returns a block shape that is as wide as the packets need, up to `most` threads.
dim3 block_for(std::int64_t packets, int most) {
  const unsigned width = std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>(packets, most)));
  return {width, stencil_threads / width};
}

template <class Real, bool packed>
void launch_across(runtime::Gpu& gpu, const Stencil& stencil, const Real* f, Real* result) {
  constexpr int width = widest<Real>;
  const int run = run_of(stencil.reach);
  const dim3 block = block_for(std::max<std::int64_t>(stencil.inner / width, packed ? 1 : 32),
                               stencil.points >= 4 * run ? 32 : stencil_threads);
  const unsigned along = runtime::blocks_for(stencil.points, block.y * run);
  const unsigned across = runtime::blocks_for(stencil.inner, block.x * width);
  gpu.launch("differentiating",
             stencil.reach <= 4 ? across_kernel<Real, packed, 4> : across_kernel<Real, packed, most_reach>,
             {static_cast<unsigned>(stencil.outer) * along * across, block}, stencil, f, result, along,
             across);
}

template <class Real, int width>
void launch_along(runtime::Gpu& gpu, const Stencil& stencil, const Real* f, Real* result) {
  constexpr int many = width > 1 ? 4 : 64 / sizeof(Real);
  const std::int64_t length = stencil.points * stencil.inner;
  const int lines = stencil.reach <= 4 && stencil.inner == 1 && 2 * stencil.outer > many ? many : 1;
  const dim3 block = block_for(length / width, stencil_threads);
  const unsigned across = runtime::blocks_for(length, block.x * width);
  auto* kernel = lines > 1 ? along_kernel<Real, width, 4, many> : along_kernel<Real, width, 4, 1>;
  gpu.launch("differentiating", stencil.reach <= 4 ? kernel : along_kernel<Real, width, most_reach, 1>,
             {across * runtime::blocks_for(stencil.outer, block.y * lines), block}, stencil, f, result,
             across);
}

}  // namespace

void apply_on_gpu(runtime::Gpu& gpu, const Stencil& stencil, const void* f, void* result) {
  with_real(stencil.element, [&]<class Real>() {
    constexpr int width = widest<Real>;
    const bool packed = runtime::packet_aligned({f, result}) &&
                        (stencil.inner > 1 ? stencil.inner : stencil.points) % width == 0;
    auto* launch = packed && stencil.inner == 1 ? launch_along<Real, width> : launch_along<Real, 1>;
    if (stencil.inner >= (packed ? 16 : 64) && stencil.points * stencil.inner >= 1024)
      launch = packed ? launch_across<Real, true> : launch_across<Real, false>;
    launch(gpu, stencil, static_cast<const Real*>(f), static_cast<Real*>(result));
  });
}

}  // namespace gridstride::grid
