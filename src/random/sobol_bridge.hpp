/// The parts from which Sobol paths are built, by a Brownian bridge.
///
/// The bridge is built depth first, so the steps are finished in order of time. It works on increments that
/// are scaled to unit variance, and never forms the Brownian motion itself.
#pragma once

#include <array>
#include <cstdint>

#include "gridstride/device/detail/sobol.hpp"
#include "gridstride/device/detail/tiles.hpp"

namespace gridstride::random {

/// Divides a run of steps into the two that start at steps `first` and `second`. Their scaled increments are
/// a rotation of the whole run's and of a new normal. A bridge's first split is special: it takes an
/// increment of zero, and its first part is the whole path.
template <class Real>
struct alignas(16) BridgeSplit {
  int first;
  int second;
  /// The roots of the two parts' shares of the run's length.
  Real first_weight;
  Real second_weight;

  template <class Lane>
  [[nodiscard]] GS_INLINE Lane first_part(const Lane& whole, const Lane& normal) const {
    return mul_add(second_weight, normal, Lane(first_weight) * whole);
  }
  template <class Lane>
  [[nodiscard]] GS_INLINE Lane second_part(const Lane& whole, const Lane& normal) const {
    return mul_add(-first_weight, normal, Lane(second_weight) * whole);
  }
};

/// A path's Sobol point is this much further on than that of the path in the slot before, within a tile.
inline constexpr unsigned points_per_slot = montecarlo::batch_count / sobol_replications;
static_assert(points_per_slot * montecarlo::tile_paths <= 256, "a slot's word must fit in a byte");

/// The direction numbers and scrambles of a path's coordinates, in the order in which the bridge takes them.
///
/// The points of a tile differ only in the five bits that their slots set. A reversed coordinate is therefore
/// the XOR of a word for the tile and one for the slot. The slot's word fits in a byte, because bit k of a
/// point's index changes only the first k + 1 digits of a coordinate.
struct SobolCoordinates {
  /// SobolDimension::nibbles, indexed [nibble][digit][coordinate].
  const std::uint32_t* nibbles;
  /// [coordinate][slot]
  const std::uint8_t* slot_words;
  /// [replication][coordinate]
  const Scramble* scrambles;
  /// The number of coordinates, rounded up to a multiple of warp_size.
  unsigned size;
  /// The bits of a point's index that depend on its slot.
  std::uint32_t slot_bits;

  /// Returns the word for the tile that holds `point`.
  [[nodiscard]] GS_INLINE std::uint32_t tile_word(std::uint32_t point, unsigned coordinate) const {
    point &= ~slot_bits;
    std::uint32_t word = 0;
    GS_UNROLL
    for (unsigned k = 0; k < 8; ++k)
      word ^= nibbles[(((16 * k) + ((point >> (4 * k)) & 15U)) * size) + coordinate];
    return word;
  }
};

}  // namespace gridstride::random
