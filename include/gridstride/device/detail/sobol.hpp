/// Sobol points with nested scrambling (Owen, 1995). Coordinates are stored bit-reversed, because an addition
/// or a multiplication then makes each digit depend only on the more significant ones, as Owen requires.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "gridstride/device/detail/portable.hpp"

namespace gridstride::random {

/// The number of independent scrambles of the same points. Their scatter gives the standard error.
inline constexpr int sobol_replications = 32;
/// The number of dimensions in Boost's copy of Joe and Kuo's (2008) table of direction numbers.
inline constexpr int sobol_max_dimensions = 3667;

/// The direction numbers of one dimension, as a lookup table. Each hexadecimal digit of a point's index
/// selects one word, and the XOR of those words is the coordinate.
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

/// One scramble of a coordinate.
struct alignas(16) Scramble {
  Scramble() = default;
  /// Four random words choose it. The steps below need one odd multiplier and two even ones.
  explicit Scramble(const std::array<std::uint32_t, 4>& words)
      : key{words[0], words[1] & ~1U, words[2] | 1U, words[3] & ~1U} {}

  std::array<std::uint32_t, 4> key;

  /// Each step is a bijection, and the first makes every point uniform, so the estimate is unbiased.
  [[nodiscard]] GS_INLINE std::uint32_t coordinate(std::uint32_t reversed) const {
    reversed += key[0];
    reversed ^= reversed * key[1];
    reversed *= key[2];
    reversed ^= reversed * key[3];
    return reverse_bits(reversed);
  }
};

/// Returns the scrambles for a seed, indexed [dimension][replication].
std::vector<Scramble> sobol_scrambles(std::uint64_t seed, int dimensions);

}  // namespace gridstride::random
