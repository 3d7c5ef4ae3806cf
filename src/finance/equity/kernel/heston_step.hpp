/// One step of the Heston model and its derivatives, by Andersen's (2008) quadratic-exponential scheme with
/// his martingale correction. The formulas are rearranged so that, where the variance is large compared with
/// xi, nothing is divided by xi or lost to cancellation. HestonStep defines "spread" and "leverage".
#pragma once

#include "finance/equity/kernel/diffusion.hpp"

namespace gridstride::finance::equity {

/// The part of the log price's step that is normal, given the variances at the two ends of the step.
template <class Lane>
struct Residual {
  /// The sum of the variances at the two ends.
  Lane both;
  Lane deviation;
  /// Twice the derivative of the log price's step by the square of `deviation`.
  Lane slope;
};

template <class Lane, class Real>
GS_INLINE Residual<Lane> residual_of(const HestonStep<Real>& step, const Lane& before, const Lane& after,
                                     const Lane& z) {
  using L = Lanes<Lane>;
  // Rounding can give a zero variance with nonzero derivatives, which the square root would make infinite.
  const Lane both = L::max(before + after, Lane(Real(sizeof(Real) == 4 ? 1e-9 : 1e-18)));
  const Lane deviation = L::sqrt(Lane(step.residual) * both);
  return {both, deviation, mul_add(z, L::reciprocal(deviation), Lane(-1))};
}

/// One result of a step, with its derivatives by the mean and the spread of the next variance and by xi.
template <class Lane>
struct StepResult {
  Lane value;
  Lane by_mean;
  Lane by_spread;
  Lane by_xi;
};

template <class Lane>
struct Transition {
  StepResult<Lane> variance;
  /// What the variance's departure from its mean adds to the log price, corrected so that its exponential has
  /// mean 1. The derivatives also include the effect of the next variance on `residual`.
  StepResult<Lane> growth;
  Lane growth_by_leverage;
  Residual<Lane> residual;
};

/// Returns -(log(1 - y) + y) / 2 by its series. The Timeline keeps |y| below 1/4, and usually below 1/50.
template <class Lane>
GS_INLINE Lane half_log_excess(const Lane& y) {
  return y * y * polynomial(y, 1.0 / 12, 1.0 / 10, 1.0 / 8, 1.0 / 6, 1.0 / 4);
}

/// Takes the quadratic branch, in which the next variance is (sqrt(c) + xi sqrt(a) z / 2)², with c and a
/// chosen to match its mean and variance.
template <class Lane, class Real>
GS_INLINE Transition<Lane> quadratic_step(const HestonStep<Real>& step, const Lane& before,
                                          const Lane* normals) {
  using L = Lanes<Lane>;
  const Real xi = step.xi;
  const Real leverage = step.leverage;
  const Lane z = normals[0];
  const Lane mean = mul_add(step.decay, before, Lane(step.inflow));
  const Lane twice_spread = mul_add(2 * step.spread_slope, before, Lane(2 * step.spread_base));
  const Lane c = L::sqrt(mul_add(-xi * xi / 4, twice_spread, mean * mean));
  const Lane a = twice_spread * L::reciprocal(mean + c);
  const Lane product = a * c;
  const Lane root = L::sqrt(product);
  const Lane curve = Lane(xi / 4) * a;
  const Lane chi = mul_add(z, z, Lane(-1));
  const Lane surprise = mul_add(root, z, curve * chi);
  const Lane after = L::max(mul_add(xi, surprise, mean), Lane(0));
  const Residual<Lane> residual = residual_of(step, before, after, normals[1]);

  const Lane y = Lane(2 * leverage) * curve;
  const Lane stretch = L::reciprocal(Lane(1) - y);
  const Lane stretched = stretch * product;
  const Lane leap = mul_add(leverage, mul_add(-leverage / 2, stretched, surprise), -half_log_excess(y));

  // Apart from the mean itself, both results depend on the inputs only through `product` and `curve`.
  const Lane over_c = L::reciprocal(c);
  const Lane product_by_a = mul_add(-xi, curve, c);
  const auto chain = [&](const Lane& value, const Lane& by_product, const Lane& quarter_by_curve,
                         const Lane& by_mean, const Lane& by_xi) GS_INLINE_LAMBDA {
    const Lane by_spread = mul_add(by_product, product_by_a, Lane(xi) * quarter_by_curve) * over_c;
    const Lane rest = by_product - by_spread;
    return StepResult<Lane>{value, mul_add(a, rest, by_mean), by_spread,
                            mul_add(a, mul_add(-curve, by_product + rest, quarter_by_curve), by_xi)};
  };
  const Lane z_over_root = z * L::reciprocal(root);
  const Lane by_after = Lane(step.residual / 2) * residual.slope;
  const Lane by_surprise = mul_add(xi, by_after, Lane(leverage));
  const Lane bend =
      mul_add(leverage * leverage, stretched, y) * stretch;  // twice the correction's slope in y
  return {
      chain(after, Lane(xi / 2) * z_over_root, Lane(xi / 4) * chi, Lane(1), surprise),
      chain(leap, Lane(Real(0.5)) * mul_add(by_surprise, z_over_root, Lane(-leverage * leverage) * stretch),
            Lane(Real(0.25)) * mul_add(by_surprise, chi, Lane(-leverage) * bend), by_after,
            by_after * surprise),
      mul_add(-leverage, stretched, mul_add(-curve, bend, surprise)), residual};
}

/// Takes the exponential branch, in which the next variance is either zero or exponential with mean `size`.
template <class Lane, class Real>
GS_INLINE Transition<Lane> exponential_step(const HestonStep<Real>& step, const Lane& before,
                                            const Lane* normals) {
  using L = Lanes<Lane>;
  const Real xi = step.xi;
  const Lane mean = mul_add(step.decay, before, Lane(step.inflow));
  const Lane spread = mul_add(step.spread_slope, before, Lane(step.spread_base));
  const Lane over_mean = L::reciprocal(mean);
  const Lane size = Lane(Real(0.5)) * mul_add(Lane(xi * xi) * spread, over_mean, mean);
  const Lane above = L::max(gaussian(-normals[0]).cumulative, Lane(Real(1e-18)));
  const Lane depth = natural_log(mean * L::reciprocal(size * above));
  const Lane after = size * L::max(depth, Lane(0));
  const Residual<Lane> residual = residual_of(step, before, after, normals[1]);

  const Real over_xi = Lanes<Real>::reciprocal(xi);
  const Real slope = step.leverage * over_xi;
  const Lane stretch = L::reciprocal(mul_add(-slope, size, Lane(1)));
  const Lane gain = Lane(slope) * mean * stretch;
  const Lane leap = mul_add(Real(2), half_log_excess(-gain), mul_add(slope, after, -gain));

  const auto chain = [&](const Lane& value, const Lane& by_mean, const Lane& by_size) GS_INLINE_LAMBDA {
    const Lane common = Lane(xi) * by_size * over_mean;
    return StepResult<Lane>{value, mul_add(by_size, mul_add(-size, over_mean, Lane(1)), by_mean),
                            Lane(xi / 2) * common, spread * common};
  };
  const Lane by_mean = L::if_greater(depth, Lane(0), size * over_mean);
  const Lane by_size = L::if_greater(depth, Lane(0), depth - Lane(1));
  const Lane by_after = mul_add(step.residual / 2, residual.slope, Lane(slope));
  const Lane damping = stretch * L::reciprocal(Lane(1) + gain);
  const Lane drag = Lane(-slope) * damping;
  Transition<Lane> found{
      chain(after, by_mean, by_size),
      chain(leap, mul_add(by_after, by_mean, drag), mul_add(by_after, by_size, drag * gain)),
      Lane(over_xi) * mul_add(-mean * stretch, damping, after), residual};
  found.growth.by_xi = mul_add(-slope, found.growth_by_leverage, found.growth.by_xi);
  return found;
}

template <class Lane, class Real>
GS_INLINE Transition<Lane> transition(const HestonStep<Real>& step, const Lane& before, const Lane* normals) {
  Transition<Lane> found = quadratic_step(step, before, normals);
  if (!Lanes<Lane>::any_greater(Lane(step.switch_level), before)) return found;
  const Transition<Lane> low = exponential_step(step, before, normals);
  const auto pick = [&](const Lane& below, const Lane& above) GS_INLINE_LAMBDA {
    return Lanes<Lane>::if_greater(Lane(step.switch_level), before, below, above);
  };
  const auto pick_all = [&](const StepResult<Lane>& below, const StepResult<Lane>& above) GS_INLINE_LAMBDA {
    return StepResult<Lane>{pick(below.value, above.value), pick(below.by_mean, above.by_mean),
                            pick(below.by_spread, above.by_spread), pick(below.by_xi, above.by_xi)};
  };
  return {
      pick_all(low.variance, found.variance),
      pick_all(low.growth, found.growth),
      pick(low.growth_by_leverage, found.growth_by_leverage),
      {pick(low.residual.both, found.residual.both), pick(low.residual.deviation, found.residual.deviation),
       pick(low.residual.slope, found.residual.slope)}};
}

}  // namespace gridstride::finance::equity
