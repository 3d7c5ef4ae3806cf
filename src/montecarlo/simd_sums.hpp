#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <span>
#include <utility>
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
/// Every thread has its own, so the outputs of a large book beyond `most_in_lanes` are summed across lanes at
/// once. Prices come first among the outputs, so their bits still do not depend on the Greeks.
template <class Lane>
class SimdSums {
 public:
  explicit SimdSums(std::size_t outputs)
      : row_(std::min<std::size_t>(outputs, most_in_lanes), Lane(0)), rest_(outputs - row_.size()) {}

  template <std::size_t count, class OutputOf>
  GS_INLINE void add(const std::array<Lane, count>& values, const OutputOf& output_of) {
    GS_UNROLL
    for (int k = 0; k < int{count}; ++k) {
      if (const int output = output_of(k); output < most_in_lanes) [[likely]] {
        row_[output] += values[k];
      } else {
        rest_[output - most_in_lanes] += sum_of_slots(values[k]);
      }
    }
  }

  /// Adds the tile to its batch, and starts afresh.
  void flush(std::span<double> batch) {
    for (std::size_t k = 0; k < row_.size(); ++k) {
      batch[k] += sum_of_slots(row_[k]);
      row_[k] = Lane(0);
    }
    for (std::size_t k = 0; k < rest_.size(); ++k) batch[most_in_lanes + k] += std::exchange(rest_[k], 0);
  }

 private:
  /// These take 2 MB with AVX-512, which is as much as a core's cache holds.
  static constexpr int most_in_lanes = 16384;

  std::vector<Lane> row_;
  std::vector<RealOf<Lane>> rest_;
};

}  // namespace gridstride::montecarlo
