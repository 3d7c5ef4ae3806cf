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

/// Shares a derivative by the function at a `place`, in units of nodes, between the two nodes there. Each
/// path has its own sum for each node, so no order of additions is left open.
template <class Lane>
GS_INLINE void add_to_node_sums(const Lane& place, const Lane& derivative, Column<Lane> sums) {
  using Real = RealOf<Lane>;
  constexpr int slots = sizeof(Lane) / sizeof(Real);  // NOLINT(*-sizeof-expression): on a GPU there is one
  for (int slot = 0; slot < slots; ++slot) {
    const int whole = static_cast<int>(in_slot(place, slot));
    const int below = whole < node_count - 2 ? whole : node_count - 2;
    const Real share = (in_slot(place, slot) - Real(below)) * in_slot(derivative, slot);
    in_slot(sums[below], slot) += in_slot(derivative, slot) - share;
    in_slot(sums[below + 1], slot) += share;
  }
}

/// Adds the paths' sums by node to the outputs from `first` on, and clears them.
template <class Lane, class Sink>
GS_INLINE void flush_nodes(Column<Lane> sums, int first, Sink& sink) {
#ifdef __CUDA_ARCH__
  // Each lane adds up one node over all the paths. Neighbours start at different banks.
  struct alignas(16) Four {
    std::array<Lane, 4> values;
  };
  const int lane = sink.place(0);
  Four* row = reinterpret_cast<Four*>(&sums[lane] - lane);
  Lane total = 0;
  __syncwarp();
  GS_UNROLL
  for (int k = 0; k < warp_size / 4; ++k) {
    Four& place = row[k ^ (lane % (warp_size / 4))];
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
