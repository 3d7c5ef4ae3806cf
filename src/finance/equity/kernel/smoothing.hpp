/// The closed forms for conditional Monte Carlo: a payoff's expectation over one normal shift of the log
/// price. This turns a jump or a kink into a function that can be differentiated twice along the path.
#pragma once

#include "core/gaussian.hpp"

namespace gridstride::finance::equity {

/// A payoff on an underlying U. It is `slope` U + `constant` where `sign` (U - `strike`) > 0, and else zero.
template <class Real>
struct Payoff {
  Real sign;
  Real strike;
  Real slope;
  Real constant;
  /// The logarithm of the strike, or a value far below any path's log price if the strike is not positive.
  Real log_strike;
};

/// A lognormal underlying, with log U = `centre` + `deviation` e for a standard normal e.
template <class Lane>
struct Lognormal {
  GS_INLINE Lognormal(const Lane& centre, const Lane& variance)
      : centre(centre),
        deviation(Lanes<Lane>::sqrt(Lanes<Lane>::max(variance, Lane(RealOf<Lane>(1e-18))))),
        inverse_deviation(Lanes<Lane>::reciprocal(deviation)),
        mean(exp_bounded(mul_add(RealOf<Lane>(0.5), variance, centre))) {}

  Lane centre;
  Lane deviation;
  Lane inverse_deviation;
  Lane mean;
};

/// An expected payoff and its derivatives. By the heat equation, d value / d variance is `curvature` / 2.
template <class Lane>
struct Smoothed {
  Lane value;
  Lane by_centre;
  /// The derivative by the path's lowest or highest log price, which the shift also moves.
  Lane by_extreme;
  /// The second derivative when the centre and the extreme move together.
  Lane curvature;

  GS_INLINE Smoothed operator-(const Smoothed& b) const {
    return {value - b.value, by_centre - b.by_centre, by_extreme - b.by_extreme, curvature - b.curvature};
  }
  GS_INLINE void add(const Lane& weight, const Smoothed& b) {
    value = mul_add(weight, b.value, value);
    by_centre = mul_add(weight, b.by_centre, by_centre);
    by_extreme = mul_add(weight, b.by_extreme, by_extreme);
    curvature = mul_add(weight, b.curvature, curvature);
  }
};

/// Integrates `slope` U + `constant` over the shifts on the paying side of one bound. The unshifted path is
/// inside that bound by `room`, in logarithms, and U equals `edge` on the bound. `of_barrier` is 1 if the
/// barrier sets the bound, and 0 if the strike does.
template <class Lane, class Real>
GS_OUTLINE Smoothed<Lane> inside_bound(const Payoff<Real>& payoff, const Lognormal<Lane>& level,
                                       const Lane& room, const Lane& edge, const Lane& of_barrier) {
  const Lane d = room * level.inverse_deviation;
  const Gaussian<Lane> inside = gaussian(d);
  const Lane share =
      Lane(payoff.slope) * level.mean * gaussian(mul_add(payoff.sign, level.deviation, d)).cumulative;
  const Lane flux = inside.density * level.inverse_deviation;
  const Lane jump = mul_add(payoff.slope, edge, Lane(payoff.constant));
  const Lane by_bound = Lane(payoff.sign) * flux * jump;
  const Lane bend = mul_add(payoff.sign * payoff.slope, edge, -(d * jump * level.inverse_deviation));
  return {.value = mul_add(payoff.constant, inside.cumulative, share),
          .by_centre = mul_add(Lane(1) - of_barrier, by_bound, share),
          .by_extreme = of_barrier * by_bound,
          .curvature = mul_add(flux, bend, share)};
}

template <class Lane, class Real>
GS_INLINE Lane room_to_strike(const Payoff<Real>& payoff, const Lognormal<Lane>& level) {
  return Lane(payoff.sign) * (level.centre - Lane(payoff.log_strike));
}

/// Returns the expected payoff and its derivatives by Black's (1976) formula.
template <class Lane, class Real>
GS_INLINE Smoothed<Lane> smooth(const Payoff<Real>& payoff, const Lognormal<Lane>& level) {
  return inside_bound(payoff, level, room_to_strike(payoff, level), Lane(payoff.strike), Lane(0));
}

/// Does the same for a payoff that is paid only if the shifted extreme is above the barrier (`side` 1) or
/// below it (`side` -1). `excess` is the unshifted extreme minus the barrier, in logarithms.
template <class Lane, class Real>
GS_INLINE Smoothed<Lane> smooth(const Payoff<Real>& payoff, const Lognormal<Lane>& level, const Lane& excess,
                                Real side) {
  using L = Lanes<Lane>;
  const Lane to_strike = room_to_strike(payoff, level);
  const Lane to_barrier = Lane(payoff.sign) * excess;
  const Smoothed<Lane> inside_both = inside_bound(
      payoff, level, L::min(to_strike, to_barrier),
      L::if_greater(to_strike, to_barrier, exp_bounded(level.centre - excess), Lane(payoff.strike)),
      L::if_greater(to_strike, to_barrier, Lane(1)));
  return side == payoff.sign ? inside_both : smooth(payoff, level) - inside_both;
}

}  // namespace gridstride::finance::equity
