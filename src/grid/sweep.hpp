/// Runs one operation at every node of a lattice, on either device. For portable .cu files.
///
/// An operation has two parts, so that a GPU thread can have the loads of several nodes in flight: read(node)
/// returns what it found, and write(node, found) stores it. write() may return Terms, which the sweep adds up
/// in an order that depends only on the lattice and the device. No node may read what another writes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <type_traits>

#include "grid/lattice.hpp"
#include "gridstride/exact_sum.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

#ifdef __CUDACC__
#include "runtime/gpu.hpp"
#endif

namespace gridstride::grid {

template <std::size_t count>
using Terms = std::array<double, count>;

namespace sweeping {

template <class Operation>
GS_INLINE auto write(const Operation& operation, const Node& node,
                     const decltype(operation.read(node))& found) {
  if constexpr (std::is_void_v<decltype(operation.write(node, found))>) {
    operation.write(node, found);
    return Terms<0>{};
  } else {
    return operation.write(node, found);
  }
}

template <class Operation>
inline constexpr int term_count = std::tuple_size_v<decltype(write(std::declval<Operation>(), {}, {}))>;

#ifdef __CUDACC__
constexpr int block_threads = 256;
constexpr int nodes_a_thread = 4;

/// Writes the block's totals to its column of `partials`.
template <std::size_t count>
__device__ void add_over_block(Terms<count> totals, double* partials) {
  __shared__ std::array<Terms<count>, block_threads / 32> of_warps;
  const unsigned thread = (threadIdx.y * blockDim.x) + threadIdx.x;
  for (double& total : totals) {
    for (int half = 16; half > 0; half /= 2) total += __shfl_down_sync(~0U, total, half);
  }
  if (thread % 32 == 0) of_warps[thread / 32] = totals;
  __syncthreads();
  if (thread >= count) return;
  double total = 0;
  for (const auto& warp : of_warps) total += warp[thread];
  partials[(std::int64_t{thread} * gridDim.x) + blockIdx.x] = total;
}

/// Processes one thread's nodes. The first may lie before the row's start, and later ones past its end.
template <class Operation>
__device__ __forceinline__ auto sweep_nodes(const Operation& operation, const Lattice& lattice,
                                            const Node& start, std::int64_t first) {
  const auto node = [&](int k) {
    return lattice.along<2>(start,
                            std::min(k > 0 ? first + (k * blockDim.x) : std::max<std::int64_t>(first, 0),
                                     lattice.extents[2] - 1));
  };
  std::array<decltype(operation.read(start)), nodes_a_thread> found;
  GS_UNROLL
  for (int k = 0; k < nodes_a_thread; ++k) found[k] = operation.read(node(k));
  Terms<term_count<Operation>> totals{};
  GS_UNROLL
  for (int k = 0; k < nodes_a_thread; ++k) {
    if (first + (k * blockDim.x) >= lattice.extents[2]) break;
    if (k == 0 && first < 0) continue;
    const auto terms = write(operation, node(k), found[k]);
    if constexpr (term_count<Operation> > 0) {
      for (int term = 0; term < term_count<Operation>; ++term) totals[term] += terms[term];
    }
  }
  return totals;
}

template <class Operation>
__global__ void __launch_bounds__(block_threads)
    sweep_kernel(const __grid_constant__ Operation operation, const Lattice lattice, unsigned across,
                 unsigned alignment, double* partials) {
  const auto [planes, rows, columns] = lattice.extents;
  const unsigned line = (blockIdx.x / across * blockDim.y) + threadIdx.y;
  // Warps start on multiples of `alignment` in memory, not in the row, because updates in place run at half
  // speed when two warps share a 32-byte sector.
  const std::int64_t first = (std::int64_t{blockIdx.x % across} * nodes_a_thread * blockDim.x) + threadIdx.x -
                             ((line * static_cast<unsigned>(columns)) & (alignment - 1));
  Terms<term_count<Operation>> totals{};
  if (line < planes * rows && first < columns)
    totals = sweep_nodes(
        operation, lattice,
        lattice.row_start(line / static_cast<unsigned>(rows), line % static_cast<unsigned>(rows)), first);
  if constexpr (term_count<Operation> > 0) add_over_block(totals, partials);
}

/// Adds up the blocks' totals. A block of this kernel takes every `gridDim.x`-th run of them.
template <std::size_t count>
__global__ void __launch_bounds__(block_threads)
    add_partials_kernel(const double* partials, unsigned blocks, double* totals) {
  Terms<count> own{};
  for (std::size_t k = (blockIdx.x * block_threads) + threadIdx.x; k < blocks;
       k += gridDim.x * block_threads) {
    for (std::size_t term = 0; term < count; ++term) own[term] += partials[(term * blocks) + k];
  }
  add_over_block(own, totals);
}

/// Returns the totals of the partial sums, by one transfer for all the terms.
template <std::size_t count>
Terms<count> add_on_gpu(runtime::Gpu& gpu, runtime::Workspace& work, const View& partials) {
  constexpr unsigned ways = 32;
  auto* const totals = work.take(Element::f64, Shape{count, ways}).as<double>();
  gpu.launch("adding up a sweep", add_partials_kernel<count>, {ways, block_threads}, partials.as<double>(),
             static_cast<unsigned>(partials.shape[1]), totals);
  const auto found =
      gpu.download(reinterpret_cast<const std::array<std::array<double, ways>, count>*>(totals));
  Terms<count> sums;
  std::ranges::transform(found, sums.begin(),
                         [](const auto& row) { return std::accumulate(row.begin(), row.end(), 0.0); });
  return sums;
}

/// Returns the partial sums, a row for each term.
template <class Operation>
View sweep_on_gpu(runtime::Gpu& gpu, runtime::Workspace& work, const Lattice& lattice,
                  const Operation& operation) {
  const std::int64_t lines = lattice.extents[0] * lattice.extents[1];
  const std::uint64_t needed =
      std::bit_ceil<std::uint64_t>(divide_up<std::int64_t>(lattice.extents[2], nodes_a_thread));
  const auto width = static_cast<unsigned>(
      std::min(needed, std::max<std::uint64_t>(32, block_threads / std::bit_floor<std::uint64_t>(lines))));
  const unsigned alignment = width >= 32 && lattice.extents[2] % 8 != 0 ? 16 : 1;
  const unsigned across = runtime::blocks_for(lattice.extents[2] + alignment - 1, width * nodes_a_thread);
  const unsigned blocks = across * runtime::blocks_for(lines, block_threads / width);
  View partials = work.take(Element::f64, Shape{term_count<Operation>, blocks});
  gpu.launch("sweeping", sweep_kernel<Operation>, {blocks, {width, block_threads / width}}, operation,
             lattice, across, alignment, partials.as<double>());
  return partials;
}
#endif

inline constexpr int piece_length = 512;

inline double add_in_lanes(const double* terms, int count) {
  std::array<double, 8> lanes{};
  int k = 0;
  for (; k + 8 <= count; k += 8) {
    for (int lane = 0; lane < 8; ++lane) lanes[lane] += terms[k + lane];
  }
  for (; k < count; ++k) lanes[0] += terms[k];
  return ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]));
}

/// Sweeps part of a row. Its inner nodes have the same neighbour offsets, so the loop vectorises.
template <class Operation>
auto sweep_piece(const Operation operation, const Lattice& lattice, std::int64_t line, std::int64_t first) {
  constexpr int count = term_count<Operation>;
  const std::int64_t columns = lattice.extents[2];
  const auto length = static_cast<int>(std::min<std::int64_t>(columns - first, piece_length));
  const Node start = lattice.row_start(line / lattice.extents[1], line % lattice.extents[1]);
  std::array<std::array<double, piece_length>, count> terms;
  const auto visit = [&](const Node& node, int k) GS_INLINE_LAMBDA {
    const auto own = write(operation, node, operation.read(node));
    if constexpr (count > 0) {
      for (int term = 0; term < count; ++term) terms[term][k] = own[term];
    }
  };
  const int begin = first == 0 ? 1 : 0;
  const int end = std::max(first + length == columns ? length - 1 : length, begin);
  _Pragma("GCC ivdep") for (int k = begin; k < end; ++k) visit(start.inside_row(first + k), k);
  for (int k = begin > 0 ? 0 : end; k < length; k = std::max(k + 1, end))
    visit(lattice.along<2>(start, first + k), k);
  Terms<count> totals{};
  if constexpr (count > 0) {
    for (int term = 0; term < count; ++term) totals[term] = add_in_lanes(terms[term].data(), length);
  }
  return totals;
}

template <class Operation>
View sweep_on_cpu(int threads, runtime::Workspace& work, const Lattice& lattice, const Operation& operation) {
  constexpr int count = term_count<Operation>;
  const auto across = divide_up<std::int64_t>(lattice.extents[2], piece_length);
  const std::int64_t pieces = lattice.extents[0] * lattice.extents[1] * across;
  View partials = work.take(Element::f64, Shape{count, pieces});
  const std::int64_t grain = runtime::light_grain / std::min<std::int64_t>(lattice.extents[2], piece_length);
  runtime::share_out(threads, pieces, grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t piece = begin; piece < end; ++piece) {
      std::int64_t place = piece;
      for (const double total :
           sweep_piece(operation, lattice, piece / across, piece % across * piece_length))
        partials.as<double>()[std::exchange(place, place + pieces)] = total;
    }
  });
  return partials;
}

}  // namespace sweeping

/// Runs the operation and returns the totals of its terms. It waits for a GPU only if there are terms.
template <class Operation>
auto sweep(Context& context, const Lattice& lattice, const Operation& operation) {
  runtime::Workspace work(context);
  const runtime::Resources& resources = context.resources();
  constexpr int count = sweeping::term_count<Operation>;
  Terms<count> totals{};
#ifdef __CUDACC__
  if (resources.gpu) {
    [[maybe_unused]] const View partials = sweeping::sweep_on_gpu(*resources.gpu, work, lattice, operation);
    if constexpr (count > 0) totals = sweeping::add_on_gpu<count>(*resources.gpu, work, partials);
    return totals;
  }
#endif
  const View partials = sweeping::sweep_on_cpu(resources.threads, work, lattice, operation);
  std::int64_t row = 0;
  for (double& total : totals)
    total = sum(context, partials.part(partials.shape[1] * row++, partials.shape[1]));
  return totals;
}

}  // namespace gridstride::grid
