/// Sums the derivatives by the nodes of a function that each path reads at a place of its own.
#pragma once

#include <array>

#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::finance {

/// A function is linear between this many nodes, so that each lane of a warp can take one.
inline constexpr int node_count = warp_size;

/// Returns the value of the path in one slot of a lane, as Lanes::generate() counts them.
template <class Lane>
GS_INLINE RealOf<Lane>& in_slot(Lane& lane, int slot) {
  return reinterpret_cast<RealOf<Lane>*>(&lane)[slot];
}
template <class Lane>
GS_INLINE const RealOf<Lane>& in_slot(const Lane& lane, int slot) {
  return reinterpret_cast<const RealOf<Lane>*>(&lane)[slot];
}

/// On a GPU the lanes l and l + 16 share their sums, which halves the memory on chip that limits the warps.
inline constexpr int node_columns = warp_size / 2;

#ifdef __CUDACC__
/// Clears a warp's `node_count` times `node_columns` values for each set, and returns the sums of one lane.
template <class Real>
__device__ __forceinline__ Real* cleared_node_sums(Real* of_warp, int sets, int lane) {
  GS_NO_UNROLL
  for (int k = lane; k < sets * node_count * node_columns; k += warp_size) of_warp[k] = 0;
  __syncwarp();

  return of_warp + (lane % node_columns);
}
#endif

template <class Lane>
GS_INLINE Lane* node_set(Lane* sums, int set) {
  return sums + (set * node_count * (on_gpu ? node_columns : 1));
}

/// Shares a derivative by the function at a `place`, in units of nodes, between the two nodes there. No order
/// of additions is left open. On a GPU, all the lanes of a warp must make the call.
template <class Lane>
GS_INLINE void add_to_node_sums(const Lane& place, const Lane& derivative, Lane* sums) {
  using Real = RealOf<Lane>;
  constexpr int slots = sizeof(Lane) / sizeof(Real);  // NOLINT(*-sizeof-expression): on a GPU there is one
  for (int slot = 0; slot < slots; ++slot) {
    const int whole = static_cast<int>(in_slot(place, slot));
    const int below = whole < node_count - 2 ? whole : node_count - 2;
    const Real above_share = (in_slot(place, slot) - Real(below)) * in_slot(derivative, slot);
    const Real below_share = in_slot(derivative, slot) - above_share;
#ifdef __CUDA_ARCH__
    // Of two lanes that share their sums, one adds to its even node while the other adds to its odd one.
    const int turned = (below ^ static_cast<int>(threadIdx.x / node_columns)) & 1;
    sums[(below + turned) * node_columns] += turned != 0 ? above_share : below_share;
    __syncwarp();
    sums[(below + 1 - turned) * node_columns] += turned != 0 ? below_share : above_share;
    __syncwarp();
#else
    in_slot(sums[below], slot) += below_share;
    in_slot(sums[below + 1], slot) += above_share;
#endif
  }
}

/// Adds the paths' sums by node to the outputs from `first` on, and clears them.
template <class Lane, class Sink>
GS_INLINE void flush_nodes(Lane* sums, int first, Sink& sink) {
#ifdef __CUDA_ARCH__
  // Each lane adds up one node over all the paths. Neighbours start at different banks.
  struct alignas(16) Four {
    std::array<Lane, 4> values;
  };
  constexpr int fours = node_columns / 4;
  const int lane = sink.place(0);
  Four* row = reinterpret_cast<Four*>(sums - (lane % node_columns)) + (lane * fours);
  Lane total = 0;
  GS_UNROLL
  for (int k = 0; k < fours; ++k) {
    Four& place = row[k ^ (lane / 2 % fours)];
    const Four four = place;
    place = Four{};
    total += (four.values[0] + four.values[1]) + (four.values[2] + four.values[3]);
  }
  sink.add_each(total, [first](int node) { return first + node; });
#else
  for (int node = 0; node < node_count; ++node) {
    sink.add(std::array{sums[node]}, [output = first + node](int /*k*/) { return output; });
    sums[node] = Lane(0);
  }
#endif
}

}  // namespace gridstride::finance
