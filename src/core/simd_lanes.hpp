/// The lane vocabulary for the widest SIMD batch that the including file is compiled for.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <xsimd/xsimd.hpp>

#include "core/lanes.hpp"

namespace gridstride {

template <class Scalar, class Arch>
struct Lanes<xsimd::batch<Scalar, Arch>> {
  using Real = Scalar;
  using Lane = xsimd::batch<Scalar, Arch>;
  static constexpr int stride = 1;

  GS_INLINE static Lane fma(Lane a, Lane b, Lane c) { return xsimd::fma(a, b, c); }
  GS_INLINE static Lane min(Lane a, Lane b) { return xsimd::min(a, b); }
  GS_INLINE static Lane max(Lane a, Lane b) { return xsimd::max(a, b); }
  GS_INLINE static Lane abs(Lane a) { return xsimd::abs(a); }
  GS_INLINE static Lane copysign(Lane size, Lane sign) { return xsimd::copysign(size, sign); }
  GS_INLINE static Lane where(Lane::batch_bool_type condition, Lane a) {
    return xsimd::select(condition, a, Lane(0));
  }
  GS_INLINE static Lane log2(Lane a) { return xsimd::log2(a); }
  GS_INLINE static Lane sqrt(Lane a) { return xsimd::sqrt(a); }
  GS_INLINE static Lane reciprocal(Lane a) { return Lane(1) / a; }

  GS_INLINE static Lane scale_by_low_bits(Lane a, Lane rounded) {
    using Bits = xsimd::batch<std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>, Arch>;
    constexpr int shift = std::numeric_limits<Real>::digits - 1;
    return std::bit_cast<Lane>(std::bit_cast<Bits>(a) + (std::bit_cast<Bits>(rounded) << shift));
  }

  template <std::size_t count, class Make>
  GS_INLINE static std::array<Lane, count> generate(const Make& make) {
    std::array<std::array<Real, Lane::size>, count> values;
    // The compiler vectorises this loop, Philox's wide multiplications included.
    GS_NO_UNROLL
    for (int slot = 0; slot < int{Lane::size}; ++slot) {
      const std::array<Real, count> made = make(slot);
      for (std::size_t k = 0; k < count; ++k) values[k][slot] = made[k];
    }
    return std::bit_cast<std::array<Lane, count>>(values);
  }
};

}  // namespace gridstride
