#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "gridstride/device/detail/lanes.hpp"

namespace gridstride {

/// The bound on exp2_bounded()'s exponent, chosen so that the product of two of its results is finite.
template <class Real>
inline constexpr Real exp2_bound = sizeof(Real) == 4 ? 60 : 500;

/// Returns 2^x to about two units in the last place, for |x| up to exp2_bound. Above that it gives 2^bound,
/// and below it a value from 0 to 2^-bound. tools/fit_polynomials.py fits the coefficients.
template <class Lane>
GS_INLINE Lane exp2_bounded(Lane x) {
  using Real = RealOf<Lane>;
  using L = Lanes<Lane>;
  x = L::min(x, Lane(exp2_bound<Real>));
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Lane, float>) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  } else
#endif
  {
    x = L::max(x, Lane(-exp2_bound<Real>));
    // Adding this leaves the nearest integer in the low bits of the significand.
    const Lane shifter(sizeof(Real) == 4 ? Real(0x1.8p23) : Real(0x1.8p52));
    const Lane rounded = x + shifter;
    const Lane fraction = x - (rounded - shifter);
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

/// Returns 1 / (1 + 2^x) for each element, finite for any x. Each pair shares one reciprocal, which saves a
/// quarter of the work of the GPU's special-function unit at the cost of three multiplications.
template <class Lane, std::size_t count>
GS_INLINE std::array<Lane, count> logistic2(const std::array<Lane, count>& x) {
  std::array<Lane, count> result;
  GS_UNROLL
  for (std::size_t k = 0; k < count; k += 2) {
    const Lane first = exp2_bounded(x[k]) + Lane(1);
    if (k + 1 == count) {
      result[k] = Lanes<Lane>::reciprocal(first);
    } else {
      const Lane second = exp2_bounded(x[k + 1]) + Lane(1);
      const Lane both = Lanes<Lane>::reciprocal(first * second);
      result[k] = both * second;
      result[k + 1] = both * first;
    }
  }
  return result;
}

}  // namespace gridstride
