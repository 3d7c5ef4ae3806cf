/// A thread is a path, and a warp takes tile after tile with no barrier between warps.
#pragma once

#include "core/pinned.hpp"
#include "finance/script/kernel/launch.hpp"
#include "montecarlo/warp_sums.cuh"

namespace gridstride::finance::script {

/// Calls `body(path)` for each of the warp's tiles. If `shared_sums`, the sums by node are in shared memory.
template <bool shared_sums, class Real, class Body>
__device__ __forceinline__ void each_tile(const Launch<Real>& launch, const Body& body) {
  const Program<Real>& program = launch.program;
  const int lane = static_cast<int>(threadIdx.x);
  const std::size_t warp = (blockIdx.x * blockDim.y) + threadIdx.y;
  const Column<Real> memory{pinned(launch.memory + (warp * warp_size * program.memory_size) + lane)};
  Real* of_warp = &memory[program.first_node_sum] - lane;
  if constexpr (shared_sums) {
    // NOLINTNEXTLINE(*-avoid-c-arrays): its size is set at the launch
    extern __shared__ __align__(16) char on_chip[];
    of_warp =
        reinterpret_cast<Real*>(on_chip) + (threadIdx.y * program.node_sets * node_count * node_columns);
  }
  Real* const node_sums = cleared_node_sums(of_warp, program.node_sets, lane);

  for (;;) {
    const unsigned row = montecarlo::take_rows(launch.taken, 1, lane);
    if (row >= launch.tiles.count) return;
    const std::int64_t tile = launch.tiles[row];
    montecarlo::WarpSums<Real> sink(launch.rows + (std::size_t{row} * program.outputs), lane);
    body(Path<Real, montecarlo::WarpSums<Real>>(
        program, {montecarlo::path_of(tile, lane), 0}, launch.paths, memory, node_sums, sink,
        launch.samples + (tile * program.sample_values * warp_size) + lane));
  }
}

template <Op op>
__device__ __noinline__ double called(double a, double b) {
  return apply<op>(a, b, b);
}

/// Operands that are passed by value take a compiler less time. So do calls of f64's long functions.
template <Op op, class Real>
__device__ __forceinline__ Real by_value(Real a, Real b, Real c) {
  if constexpr (sizeof(Real) == 8 && (op == Op::divide || (op >= Op::sqrt && op <= Op::normal_cdf))) {
    return called<op>(a, b);
  } else {
    return apply<op>(a, b, c);
  }
}

/// A tape passes the L1 cache by, which would otherwise lose the tables to it.
template <class Real>
__device__ __forceinline__ Real load(const Real* place) {
  return __ldcg(place);
}
template <class Real>
__device__ __forceinline__ void store(Real* place, Real value) {
  __stcg(place, value);
}

/// A compiled kernel reads its tables 16 bytes at a time.
template <class T>
struct alignas(16) Packet {
  std::array<T, 16 / sizeof(T)> at;
};

template <class T>
__device__ __forceinline__ Packet<T> packet(const T* table, int index) {
  const int4 words = __ldg(reinterpret_cast<const int4*>(table) + index);
  Packet<T> found;
  memcpy(&found, &words, sizeof(found));
  return found;
}

}  // namespace gridstride::finance::script
