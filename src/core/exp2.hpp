#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <type_traits>

#include "gridstride/device/detail/lanes.hpp"

namespace gridstride {

/// The bound on exp2_bounded()'s exponent, chosen so that the product of two of its results is finite.
template <class Real>
inline constexpr Real exp2_bound = sizeof(Real) == 4 ? 60 : 500;

/// Returns 2^x, by the special-function unit on a GPU. It may overflow.
GS_INLINE float exp2_unbounded(float x) {
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return std::exp2(x);
#endif
}

/// Returns the integer nearest to x, as Lanes::scale_by_low_bits() takes it, and the rest. An x below
/// -exp2_bound counts as that.
template <class Lane>
GS_INLINE std::array<Lane, 2> split_exponent(const Lane& x) {
  using Real = RealOf<Lane>;
  const Lane bounded = Lanes<Lane>::max(x, Lane(-exp2_bound<Real>));
  // Adding this leaves the nearest integer in the low bits of the significand.
  const Lane shifter(sizeof(Real) == 4 ? Real(0x1.8p23) : Real(0x1.8p52));
  const Lane rounded = bounded + shifter;
  return {rounded, bounded - (rounded - shifter)};
}

/// Returns 2^x to about two units in the last place, for |x| up to exp2_bound. Above that it gives 2^bound,
/// and below it a value from 0 to 2^-bound. tools/fit_polynomials.py fits the coefficients.
template <class Lane>
GS_INLINE Lane exp2_bounded(Lane x) {
  using Real = RealOf<Lane>;
  using L = Lanes<Lane>;
  x = L::min(x, Lane(exp2_bound<Real>));
  if constexpr (on_gpu && std::is_same_v<Lane, float>) {
    return exp2_unbounded(x);
  } else {
    const auto [rounded, fraction] = split_exponent(x);
    if constexpr (sizeof(Real) == 4) {
      return L::scale_by_low_bits(polynomial(fraction, 0.00133908634, 0.00967603192, 0.0555035711,
                                             0.240221075, 0.693147188, 1.00000008),
                                  rounded);
    } else {
      return L::scale_by_low_bits(
          polynomial(fraction, 4.4558179083360645e-10, 7.074194297288521e-9, 1.0178057087733941e-7,
                     1.3215432535912376e-6, 1.5252733841556773e-5, 0.00015403530463724354,
                     0.0013333558146406471, 0.0096181291075872567, 0.055504108664821627, 0.2402265069591016,
                     0.69314718055994531, 1.0),
          rounded);
    }
  }
}

/// Returns 1 / (1 + 2^x), which is finite for any x.
template <class Lane>
GS_INLINE Lane logistic2(const Lane& x) {
  using Real = RealOf<Lane>;
  using L = Lanes<Lane>;
  if constexpr (on_gpu && std::is_same_v<Lane, float>) {
    return L::reciprocal(exp2_unbounded(x) + 1);
  } else {
    const auto [rounded, fraction] = split_exponent(L::min(x, Lane(exp2_bound<Real>)));
    // Padé's approximant gives 2^f as (even + f odd) / (even - f odd), and its division joins the logistic's.
    constexpr double ln2 = std::numbers::ln2;
    constexpr double square = ln2 * ln2;
    const Lane f2 = fraction * fraction;
    const Lane even = sizeof(Real) == 4 ? polynomial(f2, square / 10, 1)
                                        : polynomial(f2, square * square / 1008, square / 9, 1);
    const Lane odd = sizeof(Real) == 4
                         ? polynomial(f2, ln2 * square / 120, ln2 / 2)
                         : polynomial(f2, ln2 * square * square / 30240, ln2 * square / 72, ln2 / 2);
    const Lane below = mul_add(-fraction, odd, even);
    const Lane whole = below + L::scale_by_low_bits(mul_add(fraction, odd, even), rounded);
    if constexpr (on_gpu) {
      return below * L::reciprocal(whole);
    } else {
      return below / whole;
    }
  }
}

}  // namespace gridstride
