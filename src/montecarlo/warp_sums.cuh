#pragma once

#include <array>
#include <cstddef>

#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::montecarlo {

/// Claims the next `count` rows of a round for this warp, and returns the first, which is past the round's
/// end if none are left. Every lane must call it.
__device__ inline unsigned take_rows(unsigned* taken, unsigned count, int lane) {
  return __shfl_sync(~0U, lane == 0 ? atomicAdd(taken, count) : 0, 0);
}

/// Sums a tile's outputs over the lanes of a warp, into a row of memory that only this warp touches.
template <class Real>
class WarpSums {
 public:
  __device__ WarpSums(Real* row, int lane) : row_(row), lane_(lane) {}

  /// Adds the sum over lanes of `values[k]` to output `output_of(k)`. Every lane must call it.
  ///
  /// At each level a lane hands half of its values to its partner and keeps the rest, so eight sums take
  /// nine shuffles and not forty.
  template <std::size_t count, class OutputOf>
  __device__ __forceinline__ void add(std::array<Real, count> values, const OutputOf& output_of) {
    constexpr int lanes_per_value = warp_size / count;
    const int output = output_of(lane_ / lanes_per_value);
#pragma unroll
    for (int level = 1; level <= 5; ++level) {
      const int distance = warp_size >> level;
      const int kept = distance / lanes_per_value;
      const bool upper = (lane_ & distance) != 0;
      if (kept == 0) values[0] += __shfl_xor_sync(~0U, values[0], distance);
#pragma unroll
      for (int k = 0; k < int{count} / 2; ++k) {
        if (k >= kept) continue;
        const Real given = upper ? values[k] : values[k + kept];
        values[k] = (upper ? values[k + kept] : values[k]) + __shfl_xor_sync(~0U, given, distance);
      }
    }
    // An atomic add avoids waiting for a load. The barrier orders it before other lanes' later adds.
    if (lane_ % lanes_per_value == 0) atomicAdd(row_ + output, values[0]);
    __syncwarp();
  }

 private:
  Real* row_;
  int lane_;
};

}  // namespace gridstride::montecarlo
