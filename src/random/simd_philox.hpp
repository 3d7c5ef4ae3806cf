/// Philox for a whole SIMD batch of paths at once. It gives the words of philox(), several times as fast as a
/// compiler's vectorisation of that. Only a *_simd.cpp includes this.
#pragma once

#include "core/simd_lanes.hpp"
#include "random/draws.hpp"

namespace gridstride::random {

/// Each 32-bit word of a path is the low half of one of these, whose high half does not matter.
using WideWords = xsimd::batch<std::uint64_t>;

GS_INLINE WideWords product_of_low_halves(const WideWords& a, const WideWords& b) {
#if defined(__AVX512F__)
  return _mm512_mul_epu32(a, b);
#elif defined(__AVX2__)
  return _mm256_mul_epu32(a, b);
#elif defined(__aarch64__)
  return vmull_u32(vmovn_u64(a), vmovn_u64(b));
#else
  return _mm_mul_epu32(a, b);
#endif
}

/// Returns the words of every `stride`-th path of a lane, from the one in slot `first` on.
template <int first, int stride, class Real>
GS_INLINE std::array<WideWords, 4> philox_words(const Draws<Real>& draws, LanePaths paths, int block) {
  std::array<std::uint64_t, WideWords::size> slots{};
  for (std::size_t k = 0; k < slots.size(); ++k) slots[k] = first + (stride * k);
  const auto repeated = [](std::uint32_t word) {
    return std::bit_cast<WideWords>(xsimd::batch<std::uint32_t>(word));
  };
  // The paths of a tile differ only in the low word of their indices.
  const std::uint64_t index = draws.index(paths.first);
  const WideWords pairs = WideWords::load_unaligned(slots.data()) >> static_cast<int>(draws.antithetic);
  WideWords a = repeated(block);
  WideWords b = repeated(static_cast<std::uint32_t>(Stream::draws));
  WideWords c = WideWords(index) + (pairs << std::countr_zero(unsigned{montecarlo::batch_count}));
  WideWords d = repeated(index >> 32U);
  GS_UNROLL
  for (int round = 0; round < PhiloxKey::rounds; ++round) {
    const WideWords of_a = product_of_low_halves(a, WideWords(0xD2511F53U));
    const WideWords of_c = product_of_low_halves(c, WideWords(0xCD9E8D57U));
    a = (of_c >> 32) ^ (b ^ repeated(draws.key.of_round[round][0]));
    c = (of_a >> 32) ^ (d ^ repeated(draws.key.of_round[round][1]));
    b = of_c;
    d = of_a;
  }
  return {a, b, c, d};
}

/// Returns the signed_tail() of four words, for the paths of one half of a lane.
template <int half, class Real>
GS_INLINE std::array<xsimd::batch<Real>, 4> philox_half(const Draws<Real>& draws, LanePaths paths,
                                                        int block) {
  using Batch = xsimd::batch<Real>;
  constexpr int first = half * Batch::size;
  const WideWords low_half(0xFFFFFFFFU);
  std::array<Batch, 4> wholes;
  if constexpr (sizeof(Real) == 4) {
    const auto even = philox_words<first, 2>(draws, paths, block);
    const auto odd = philox_words<first + 1, 2>(draws, paths, block);
    for (int k = 0; k < 4; ++k)
      wholes[k] =
          xsimd::to_float(std::bit_cast<xsimd::batch<std::int32_t>>((even[k] & low_half) | (odd[k] << 32)));
  } else {
    // A signed word plus 2^31 becomes the low bits of a number near 2^52.
    const auto words = philox_words<first, 1>(draws, paths, block);
    const Batch offset(0x1p52 + 0x1p31);
    for (int k = 0; k < 4; ++k)
      wholes[k] = std::bit_cast<Batch>((words[k] & low_half) ^ std::bit_cast<WideWords>(offset)) - offset;
  }
  std::array<Real, Batch::size> odd_slots{};
  for (std::size_t slot = 1; slot < odd_slots.size(); slot += 2) odd_slots[slot] = Real(-0x1p-31);
  const Batch scale = xsimd::fma(Batch::load_unaligned(odd_slots.data()), Batch(Real(draws.antithetic)),
                                 Batch(Real(0x1p-32)));
  for (Batch& whole : wholes) whole = (whole + Batch(Real(0.5))) * scale;
  return wholes;
}

/// This takes the place of the philox_tails() of draws.hpp for SIMD lanes.
template <class Lane, class Real>
  requires std::same_as<Lane, Simd<Real>>
GS_INLINE std::array<Lane, 4> philox_tails(const Draws<Real>& draws, LanePaths paths, int block) {
  const auto low = philox_half<0>(draws, paths, block);
  const auto high = philox_half<1>(draws, paths, block);
  return {Lane(low[0], high[0]), Lane(low[1], high[1]), Lane(low[2], high[2]), Lane(low[3], high[3])};
}

}  // namespace gridstride::random
