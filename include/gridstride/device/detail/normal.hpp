/// From a 32-bit word to a standard normal: the quantile of u = (word + 1/2) / 2^32, which lies within ±6.34.
/// It comes in two parts so that the second, which is the cost, runs on whole SIMD batches.
#pragma once

#include <cstdint>

#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::random {

/// u where u < 1/2, and u - 1 above. Both tails are thus near zero, where f32 resolves them.
template <class Real>
GS_INLINE Real signed_tail(std::uint32_t word) {
  return (static_cast<Real>(static_cast<std::int32_t>(word)) + Real(0.5)) * Real(0x1p-32);
}

/// The quantile, without a branch. tools/fit_polynomials.py makes the coefficients.
template <class Lane>
GS_INLINE Lane normal_from_tail(const Lane& tail) {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;
  const Lane q = L::abs(tail);
  const Lane s = mul_add(L::sqrt(Lane(2) - L::log2(mul_add(-q, q, q))), Real(0.5), Lane(-2));
  const Lane centred = mul_add(tail, Real(2), L::copysign(Lane(1), -tail));
  if constexpr (sizeof(Real) == 4) {
    return centred * polynomial(s, 0.017309082, 0.00345004604, -0.0885435138, 0.010723175, 0.184738153,
                                -0.0951002903, -0.162361832, 0.191799637, -0.0413971875, -0.0961700611,
                                0.172991887, -0.167329478, 0.0839237905, 0.0311707676, -0.160416911,
                                2.71677042, 3.84238484);
  } else {
    return centred *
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
