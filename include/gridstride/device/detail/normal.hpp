/// Turns a 32-bit word into a standard normal by inverting the CDF at u = (word + 1/2) / 2^32. The result is
/// within ±6.34. There are two steps, so that the costly second one can run on whole SIMD batches.
#pragma once

#include <cstdint>

#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::random {

/// Returns u if u < 1/2, and otherwise u - 1, so that both tails lie near zero, where f32 resolves them. A
/// `sign` of -1 gives the result for 1 - u, which is the antithetic draw.
template <class Real>
GS_INLINE Real signed_tail(std::uint32_t word, Real sign = 1) {
  const auto whole = static_cast<Real>(static_cast<std::int32_t>(word));
  if constexpr (on_gpu) return mul_add(whole, sign * Real(0x1p-32), sign * Real(0x1p-33));  // the same bits
  return (whole + Real(0.5)) * (sign * Real(0x1p-32));
}

/// Returns the normal quantile of a signed_tail(), branch-free. tools/fit_polynomials.py fits the constants.
template <class Lane>
GS_INLINE Lane normal_from_tail(const Lane& tail) {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;
  const Lane q = L::abs(tail);
  const Lane w = L::log2(mul_add(-q, q, q));
  const Lane centred = tail - L::copysign(Lane(Real(0.5)), tail);
  if constexpr (sizeof(Real) == 4) {
    return centred *
           polynomial(w, 58.0877417, -2278.71638, 28466.1124, -304838.918, 2248368.05, -9553172.18) *
           L::reciprocal(polynomial(w, 1, -232.902984, 2802.23734, -74800.3131, 85625.581, -5701062.99));
  } else {
    const Lane s = mul_add(L::sqrt(Lane(2) - w), Real(0.5), Lane(-2));
    return (centred + centred) *
           polynomial(s, -0.00023580819454431786, -0.00040866273525422767, 0.0024496253592171145,
                      0.0033696131010888258, -0.012108402932531499, -0.011878161533441488,
                      0.037087037028138427, 0.021694543942884578, -0.076241669062388195,
                      -0.015977847302661271, 0.10510834779999778, -0.015091669422934337,
                      -0.087619259447444396, 0.043923739032379626, 0.024307397258074059,
                      -0.024819167412282983, 0.021740724759844592, -0.031769207841954015,
                      0.007934472427738905, 0.042043979053985099, -0.066188255771879119, 0.035283530898085538,
                      0.035685080730101918, -0.094723623180663618, 0.084225180350853253,
                      0.0058062536316521512, -0.11180818096336854, 0.14120595495303663, -0.057246881362817236,
                      -0.081984539530853187, 0.17591020463451168, -0.16944602448618161, 0.083646549349366184,
                      0.03131392439608947, -0.1604066061090197, 2.7167675594016361, 3.842384776426263);
  }
}

}  // namespace gridstride::random
