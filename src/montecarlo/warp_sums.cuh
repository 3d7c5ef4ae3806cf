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
  /// nine shuffles and not forty. The values are added in `turns` equal parts, and the outputs within each
  /// part must differ, or the order of their additions would be open.
  template <int turns = 1, std::size_t count, class OutputOf>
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
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      if (lane_ % lanes_per_value == 0 && lane_ / (warp_size / turns) == turn)
        atomicAdd(row_ + output, values[0]);
      __syncwarp();
    }
  }

  /// The rest is for work in which the warp's lanes hold outputs, and loop over the paths.
  static constexpr int width = warp_size;

  /// Returns the place among `width` of a slot, as Lanes::generate() counts them.
  [[nodiscard]] __device__ int place(int /*slot*/) const { return lane_; }

  /// Adds each lane's value to the output that `output_of` gives for its place, unless that is negative.
  template <class OutputOf>
  __device__ __forceinline__ void add_each(Real value, const OutputOf& output_of) {
    if (const int output = output_of(lane_); output >= 0) atomicAdd(row_ + output, value);
    __syncwarp();
  }

 private:
  Real* row_;
  int lane_;
};

}  // namespace gridstride::montecarlo
