#pragma once

#include <numbers>

#include "core/exp2.hpp"

namespace gridstride {

template <class Lane>
GS_INLINE Lane exp_bounded(const Lane& x) {
  return exp2_bounded(x * Lane(std::numbers::log2e_v<RealOf<Lane>>));
}

template <class Lane>
GS_INLINE Lane natural_log(const Lane& x) {
  return Lanes<Lane>::log2(x) * Lane(std::numbers::ln2_v<RealOf<Lane>>);
}

template <class Lane>
struct Gaussian {
  Lane cumulative;
  Lane density;
};

/// Returns the standard normal CDF and density at `x`, without a branch. The lower tail keeps its relative
/// accuracy, and is exactly zero from 9 standard deviations out in f32 and 26 in f64. The coefficients come
/// from tools/fit_polynomials.py.
template <class Lane>
GS_INLINE Gaussian<Lane> gaussian(const Lane& x) {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;
  const Lane limit(sizeof(Real) == 4 ? 9 : 26);
  const Lane size = L::min(L::abs(x), limit);
  constexpr auto peak = Real(std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  const Lane density = L::if_greater(
      limit, size, Lane(peak) * exp2_bounded(size * size * Lane(Real(-std::numbers::log2e / 2))));
  const Lane t = L::reciprocal(mul_add(Real(0.25), size, Lane(1)));
  const Lane s = mul_add(Real(2), t, Lane(-1));
  Lane tail = density * t;
  if constexpr (sizeof(Real) == 4) {
    tail = tail * polynomial(s, 0.000338682197, -0.00116937686, -0.00219666451, 0.00476832383, 0.0378406265,
                             0.116881926, 0.242603061, 0.380942797, 0.473304759);
  } else {
    tail =
        tail * polynomial(s, -1.9074841875713155e-9, 8.9313490087411043e-9, -4.584298874807287e-9,
                          -5.107297751470523e-8, 9.2202117503598974e-8, 1.7003900959820247e-7,
                          -6.3690496152336747e-7, -3.9521339776985713e-7, 3.7086597039502308e-6,
                          4.4951870231611192e-7, -2.202337348797527e-5, -1.1959504701398836e-6,
                          0.00014481723471605946, 8.3561177175230755e-5, -0.0010219639112112786,
                          -0.0021805738207272887, 0.0047251127149237115, 0.03784794057821082,
                          0.11688524074959617, 0.24260238871689533, 0.38094272770499576, 0.47330476582712135);
  }
  return {L::if_greater(x, Lane(0), Lane(1) - tail, tail), density};
}

}  // namespace gridstride
