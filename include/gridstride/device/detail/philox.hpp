/// The Philox4x32-10 generator (Salmon, Moraes, Dror and Shaw, 2011). It gives the same words as Random123
/// and cuRAND. Under nvcc, Random123's version takes up to twice as many instructions, because it widens each
/// product and recomputes the round keys for each block.
#pragma once

#include <array>
#include <cstdint>

#include "gridstride/device/detail/portable.hpp"

namespace gridstride::random {

/// The independent random streams that one seed provides, one for each use.
enum class Stream : std::uint32_t { draws, scrambles, flow_start, flow_forcing, render };

struct PhiloxKey {
  static constexpr int rounds = 10;

  PhiloxKey() = default;
  explicit PhiloxKey(std::uint64_t seed) {
    for (std::uint32_t round = 0; round < rounds; ++round) {
      of_round[round] = {static_cast<std::uint32_t>(seed) + (round * 0x9E3779B9U),
                         static_cast<std::uint32_t>(seed >> 32U) + (round * 0xBB67AE85U)};
    }
  }

  alignas(16) std::array<std::array<std::uint32_t, 2>, rounds> of_round;
};

GS_INLINE std::uint32_t high_product(std::uint32_t a, std::uint32_t b) {
#ifdef __CUDA_ARCH__
  return __umulhi(a, b);
#else
  return static_cast<std::uint32_t>((std::uint64_t{a} * b) >> 32U);
#endif
}

/// Returns the four words from number 4 · `block` on, of the sequence `index`.
GS_INLINE std::array<std::uint32_t, 4> philox(const PhiloxKey& key, Stream stream, std::uint64_t index,
                                              std::uint32_t block) {
  constexpr std::uint32_t first = 0xD2511F53U;
  constexpr std::uint32_t second = 0xCD9E8D57U;
  std::uint32_t a = block;
  auto b = static_cast<std::uint32_t>(stream);
  auto c = static_cast<std::uint32_t>(index);
  auto d = static_cast<std::uint32_t>(index >> 32U);
  GS_UNROLL
  for (int round = 0; round < PhiloxKey::rounds; ++round) {
    const std::uint32_t next_a = high_product(second, c) ^ b ^ key.of_round[round][0];
    b = second * c;
    c = high_product(first, a) ^ d ^ key.of_round[round][1];
    d = first * a;
    a = next_a;
  }
  return {a, b, c, d};
}

}  // namespace gridstride::random
