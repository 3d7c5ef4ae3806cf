/// Direct convolution. A block keeps a tile of x and of the filter taps in shared memory. Each thread slides
/// a window of x through its registers, so that two loads feed 80 products in f32.
#include <cuda_pipeline_primitives.h>

#include <bit>

#include "grid/convolution.hpp"
#include "runtime/gpu.hpp"
#include "runtime/packet.cuh"

namespace gridstride::grid {
namespace {

using runtime::Packet;
using runtime::widest;
constexpr int direct_threads = 256;
/// The number of 16-byte packets of results per thread. An odd number avoids bank conflicts.
constexpr int packets = 5;

/// How many taps are in shared memory at a time.
struct Chunk {
  int rows;
  int packets;
};

/// Copies (rows, width) elements of a plane to shared memory, stepping from `start` by `direction` (1 or −1).
/// Elements outside the array's extents become zero.
template <class T>
__device__ void fetch(T* shared, int rows, int width, const T* array, const Extents& extents,
                      const Extents& start, int direction) {
  for (int r = static_cast<int>(threadIdx.y); r < rows; r += static_cast<int>(blockDim.y)) {
    const std::int64_t row = start[1] + (direction * r);
    const T* line = array + index_in(extents, {start[0], row, start[2]});
    // Columns begin to end, counted in steps from the start, lie inside the array.
    const std::int64_t low = direction > 0 ? -start[2] : start[2] - extents[2] + 1;
    const auto begin = static_cast<int>(std::min<std::int64_t>(std::max<std::int64_t>(low, 0), width));
    const auto end =
        static_cast<int>(row >= 0 && row < extents[1]
                             ? std::min<std::int64_t>(std::max<std::int64_t>(low + extents[2], 0), width)
                             : 0);
    const auto own = static_cast<int>(threadIdx.x);
    const auto step = static_cast<int>(blockDim.x);
    T* const to = shared + (r * width);
    for (int c = own; c < begin; c += step) to[c] = T{};
    for (int c = max(begin, end) + own; c < width; c += step) to[c] = T{};
#pragma unroll 4
    for (int c = begin + own; c < end; c += step) {
      for (std::size_t k = 0; k < sizeof(T); k += alignof(T))
        __pipeline_memcpy_async(reinterpret_cast<char*>(to + c) + k,
                                reinterpret_cast<const char*>(line + (direction * c)) + k, alignof(T));
    }
  }
}

template <class T>
__device__ __forceinline__ void correlate(std::array<Packet<T>, packets>& sums, const Packet<T>* values,
                                          const Packet<T>* taps, int count) {
  constexpr int width = widest<T>;
  std::array<Packet<T>, packets + 1> window;
  for (int k = 0; k < packets; ++k) window[k] = values[k];
  // The window is a ring buffer, which comes full circle in each iteration of the outer loop.
  for (int first = 0; first < count; first += packets + 1) {
    GS_UNROLL
    for (int step = 0; step <= packets; ++step) {
      if (first + step >= count) break;
      window[(step + packets) % (packets + 1)] = values[first + step + packets];
      const Packet<T> tap = taps[first + step];
      GS_UNROLL
      for (int product = 0; product < width * packets * width; ++product) {
        const int t = product / (packets * width);
        const int k = product % (packets * width);
        T& sum = sums[k / width][k % width];
        sum = multiply_add(tap[t], window[(step + ((k + t) / width)) % (packets + 1)][(k + t) % width], sum);
      }
    }
  }
}

template <class T>
__global__ void __launch_bounds__(direct_threads)
    direct_kernel(const __grid_constant__ Convolution problem, const Chunk chunk, unsigned across,
                  unsigned down) {
  constexpr int width = widest<T>;
  extern __shared__ int4 memory[];  // NOLINT(*-avoid-c-arrays)
  auto* const taps = reinterpret_cast<Packet<T>*>(memory);
  Packet<T>* const tile = taps + (chunk.rows * chunk.packets);
  const auto height = static_cast<int>(blockDim.y);
  const auto span = static_cast<int>(blockDim.x * packets);
  const int pitch = span + chunk.packets;
  Packet<T>* const own = tile + (threadIdx.y * pitch) + (threadIdx.x * packets);
  const unsigned band = blockIdx.x / across;
  const Extents corner{band / down, std::int64_t{band % down} * height,
                       std::int64_t{blockIdx.x % across} * span * width};

  std::array<Packet<T>, packets> sums{};
  for (auto [plane, end] = problem.taps_at(0, corner[0]); plane < end; ++plane) {
    for (std::int64_t last_row = problem.h_size[1] - 1; last_row >= 0; last_row -= chunk.rows) {
      for (std::int64_t last = problem.h_size[2] - 1; last >= 0; last -= chunk.packets * width) {
        const auto rows = static_cast<int>(std::min<std::int64_t>(last_row + 1, chunk.rows));
        fetch(tile->data(), height + rows - 1, pitch * width, static_cast<const T*>(problem.x),
              problem.x_size,
              {problem.origin[0] + corner[0] - plane, problem.origin[1] + corner[1] - last_row,
               problem.origin[2] + corner[2] - last},
              1);
        fetch(taps->data(), rows, chunk.packets * width, static_cast<const T*>(problem.h), problem.h_size,
              {plane, last_row, last}, -1);
        __pipeline_commit();
        __pipeline_wait_prior(0);
        __syncthreads();
        const auto count = static_cast<int>(std::min<std::int64_t>((last / width) + 1, chunk.packets));
        for (int r = 0; r < rows; ++r)
          correlate<T>(sums, own + (r * pitch), taps + (r * chunk.packets), count);
        __syncthreads();
      }
    }
  }

  // The results pass through shared memory, so that the stores to global memory coalesce.
  for (int k = 0; k < packets; ++k) own[k] = sums[k];
  __syncthreads();
  const std::int64_t row = corner[1] + threadIdx.y;
  if (row >= problem.y_size[1]) return;
  const T* results = tile[threadIdx.y * pitch].data();
  T* y = static_cast<T*>(problem.y) + index_in(problem.y_size, {corner[0], row, corner[2]});
  const auto columns =
      static_cast<unsigned>(std::min<std::int64_t>(problem.y_size[2] - corner[2], span * width));
  bool spoiled = false;
  GS_UNROLL
  for (int k = 0; k < packets * width; ++k) {
    const unsigned c = threadIdx.x + (k * blockDim.x);
    const T value = results[c];
    if (c < columns) y[c] = value;
    spoiled |= !is_finite(value);
  }
  for (unsigned c = threadIdx.x; spoiled && c < columns; c += blockDim.x) {
    if (!is_finite(results[c])) y[c] = problem.at<T>({corner[0], row, corner[2] + c});
  }
}

}  // namespace

void convolve_directly_on_gpu(runtime::Gpu& gpu, const Convolution& problem) {
  with_real_or_complex(problem.element, [&]<class T, class Real>() {
    constexpr int each = packets * widest<T>;
    const bool one_row = problem.y_size[1] == 1;
    const unsigned width =
        one_row ? direct_threads : std::bit_ceil(std::min(runtime::blocks_for(problem.y_size[2], each), 32U));
    dim3 block(std::max(width, 8U), direct_threads / std::max(width, 8U));
    const Chunk chunk{static_cast<int>(std::min<std::int64_t>(problem.h_size[1], one_row ? 1 : 16)),
                      static_cast<int>(std::min<std::int64_t>(
                          divide_up<std::int64_t>(problem.h_size[2], widest<T>), one_row ? 256 : 16))};
    const auto bytes = [&] {
      return sizeof(Packet<T>) * (((block.y + chunk.rows - 1) * ((block.x * packets) + chunk.packets)) +
                                  (chunk.rows * chunk.packets));
    };
    // The narrowest block fits on any card, and no shape changes the order of the sums.
    while (!one_row && block.x > 8 && bytes() > gpu.limits().shared_bytes_per_block)
      block = dim3(block.x / 2, 2 * block.y);
    const unsigned across = runtime::blocks_for(problem.y_size[2], block.x * each);
    const unsigned down = runtime::blocks_for(problem.y_size[1], block.y);
    gpu.launch("convolving", direct_kernel<T>,
               {across * down * static_cast<unsigned>(problem.y_size[0]), block, bytes()}, problem, chunk,
               across, down);
  });
}

}  // namespace gridstride::grid
