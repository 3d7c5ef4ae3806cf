/// Sobol points with a nested scramble. Coordinates are kept with their bits reversed, because there a carry
/// or a product lets each digit depend only on the more significant ones, as Owen's scramble requires.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "gridstride/device/detail/portable.hpp"

namespace gridstride::random {

/// Independent scrambles of the same points, whose spread gives the error.
inline constexpr int sobol_replications = 32;
/// The extent of Joe and Kuo's table in Boost.
inline constexpr int sobol_max_dimensions = 3667;

/// One dimension: for each hexadecimal digit of a point's index, what each of its values adds to the
/// coordinate.
struct SobolDimension {
  std::array<std::array<std::uint32_t, 16>, 8> nibbles;

  [[nodiscard]] GS_INLINE std::uint32_t reversed_coordinate(std::uint32_t point) const {
    std::uint32_t word = 0;
    GS_UNROLL
    for (unsigned k = 0; k < 8; ++k) word ^= nibbles[k][(point >> (4 * k)) & 15U];
    return word;
  }
};

std::vector<SobolDimension> sobol_dimensions(int count);

GS_INLINE std::uint32_t reverse_bits(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __brev(word);
#else
  word = ((word >> 1U) & 0x55555555U) | ((word & 0x55555555U) << 1U);
  word = ((word >> 2U) & 0x33333333U) | ((word & 0x33333333U) << 2U);
  word = ((word >> 4U) & 0x0F0F0F0FU) | ((word & 0x0F0F0F0FU) << 4U);
  word = ((word >> 8U) & 0x00FF00FFU) | ((word & 0x00FF00FFU) << 8U);
  return (word >> 16U) | (word << 16U);
#endif
}

/// Four random words that choose one scramble.
struct alignas(16) Scramble {
  std::array<std::uint32_t, 4> key;

  /// Each line is a bijection, and the first makes every point uniform: the estimate has no bias.
  [[nodiscard]] GS_INLINE std::uint32_t coordinate(std::uint32_t reversed) const {
    reversed += key[0];
    reversed ^= reversed * (key[1] & ~1U);
    reversed *= key[2] | 1U;
    reversed ^= reversed * (key[3] & ~1U);
    return reverse_bits(reversed);
  }
};

/// [dimension][replication]
std::vector<Scramble> sobol_scrambles(std::uint64_t seed, int dimensions);

}  // namespace gridstride::random
