#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <span>
#include <vector>

#include "core/simd_lanes.hpp"

namespace gridstride::montecarlo {

/// Adds up a batch in a fixed order.
template <class Lane>
GS_INLINE RealOf<Lane> sum_of_slots(const Lane& lane) {
  auto values = std::bit_cast<std::array<RealOf<Lane>, Lane::size / 2>>(lane.low + lane.high);
  GS_UNROLL
  for (std::size_t half = Lane::size / 4; half > 0; half /= 2) {
    for (std::size_t slot = 0; slot < half; ++slot) values[slot] += values[slot + half];
  }
  return values[0];
}

/// Sums a tile's outputs on the CPU: lane by lane while the tile runs, and across lanes once at its end.
template <class Lane>
class SimdSums {
 public:
  explicit SimdSums(std::size_t outputs) : row_(outputs, Lane(0)) {}

  template <std::size_t count, class OutputOf>
  GS_INLINE void add(const std::array<Lane, count>& values, const OutputOf& output_of) {
    GS_UNROLL
    for (int k = 0; k < int{count}; ++k) row_[output_of(k)] += values[k];
  }

  /// Adds the tile to its batch, and starts afresh.
  void flush(std::span<double> batch) {
    for (std::size_t k = 0; k < row_.size(); ++k) {
      batch[k] += sum_of_slots(row_[k]);
      row_[k] = Lane(0);
    }
  }

 private:
  std::vector<Lane> row_;
};

}  // namespace gridstride::montecarlo
