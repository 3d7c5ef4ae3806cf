/// Arithmetic with one interface for both devices. A `Lane` is a float or double on the GPU, where each
/// thread runs one path, or a SIMD batch of paths on the CPU (core/simd_lanes.hpp). The build turns off
/// floating-point contraction, so only `fma` fuses, and a formula gives the same bits wherever it is inlined.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "gridstride/device/detail/portable.hpp"

namespace gridstride {

inline constexpr int warp_size = 32;

/// The operations on a scalar lane. The f32 special functions use the GPU's hardware units, which are good
/// to two units in the last place; subnormal arguments count as zero.
template <class Lane>
struct Lanes {
  using Real = Lane;
  /// The distance in memory between one path's consecutive values. The paths of a warp are interleaved.
  static constexpr int stride = warp_size;

  GS_INLINE static Lane fma(Lane a, Lane b, Lane c) { return std::fma(a, b, c); }
  GS_INLINE static Lane min(Lane a, Lane b) { return std::fmin(a, b); }
  GS_INLINE static Lane max(Lane a, Lane b) { return std::fmax(a, b); }
  GS_INLINE static Lane abs(Lane a) { return std::fabs(a); }
  GS_INLINE static Lane copysign(Lane size, Lane sign) { return std::copysign(size, sign); }
  /// Returns `value` where a > b, and zero elsewhere.
  GS_INLINE static Lane if_greater(Lane a, Lane b, Lane value) { return a > b ? value : Lane(0); }
  GS_INLINE static Lane if_greater(Lane a, Lane b, Lane value, Lane otherwise) {
    return a > b ? value : otherwise;
  }
  /// Returns whether a > b on any path of this warp or SIMD batch. All of those paths must make the call.
  GS_INLINE static bool any_greater(Lane a, Lane b) {
#ifdef __CUDA_ARCH__
    return __any_sync(~0U, a > b) != 0;
#else
    return a > b;
#endif
  }

  GS_INLINE static Lane log2(Lane a) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<Lane, float>) {
      asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(a));
      return a;
    }
#endif
    return std::log2(a);
  }

  GS_INLINE static Lane sqrt(Lane a) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<Lane, float>) {
      asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(a));
      return a;
    }
#endif
    return std::sqrt(a);
  }

  /// Returns 1 / a. The argument must be finite, and neither zero nor subnormal.
  GS_INLINE static Lane reciprocal(Lane a) {
#ifdef __CUDA_ARCH__
    Lane r;
    if constexpr (std::is_same_v<Lane, float>) {
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(a));
      return r;
    } else {
      // The hardware gives 20 correct bits, and one step of a cubically convergent iteration triples them.
      asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(a));
      const Lane miss = fma(-a, r, 1);
      return fma(fma(miss, miss, miss), r, r);
    }
#else
    return 1 / a;
#endif
  }

  /// Multiplies `a` by 2^n, where n is the integer in the low bits of `rounded`'s significand.
  GS_INLINE static Lane scale_by_low_bits(Lane a, Lane rounded) {
#ifdef __CUDA_ARCH__
    return __hiloint2double(__double2hiint(a) + (static_cast<unsigned>(__double2loint(rounded)) << 20U),
                            __double2loint(a));
#else
    using Bits = std::conditional_t<sizeof(Lane) == 4, std::uint32_t, std::uint64_t>;
    constexpr unsigned shift = std::numeric_limits<Lane>::digits - 1;
    return std::bit_cast<Lane>(std::bit_cast<Bits>(a) + (std::bit_cast<Bits>(rounded) << shift));
#endif
  }

  /// Builds `count` lanes from `make(slot)`, which returns the values of the path in that slot of the lane.
  template <std::size_t count, class Make>
  GS_INLINE static std::array<Lane, count> generate(const Make& make) {
    return make(0);
  }
};

template <class Lane>
using RealOf = Lanes<Lane>::Real;

/// Returns a · b + c, fused. `a` and `b` may be plain numbers instead of lanes.
template <class A, class B, class Lane>
GS_INLINE Lane mul_add(const A& a, const B& b, const Lane& c) {
  return Lanes<Lane>::fma(Lane(a), Lane(b), c);
}

/// Evaluates a polynomial at `x` by Horner's rule. The coefficient of the highest power comes first.
template <class Lane, class... Rest>
GS_INLINE Lane polynomial(const Lane& x, double highest, Rest... rest) {
  using Real = RealOf<Lane>;
  Lane sum(static_cast<Real>(highest));
  ((sum = mul_add(sum, x, Lane(static_cast<Real>(rest)))), ...);
  return sum;
}

/// An array that each path has to itself, laid out so that the paths of a warp or batch access it together.
template <class Lane>
struct Column {
  Lane* data;

  GS_INLINE Lane& operator[](int index) const { return data[std::ptrdiff_t{index} * Lanes<Lane>::stride]; }
  [[nodiscard]] GS_INLINE Column from(int index) const { return {&(*this)[index]}; }
};

}  // namespace gridstride
