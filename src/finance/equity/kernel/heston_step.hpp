/// One step of the Heston model and its derivatives, by Andersen's (2008) quadratic-exponential scheme with
/// his martingale correction. The formulas are rearranged so that, where the variance is large compared with
/// xi, nothing is divided by xi or lost to cancellation. VarianceStep defines "spread" and "leverage".
#pragma once

#include "finance/equity/kernel/diffusion.hpp"

namespace gridstride::finance::equity {

/// The forms in which a step uses its two normals. They are the same for a path and its companions.
template <class Lane>
struct Shocks {
  GS_INLINE Shocks(const Lane* normals, RealOf<Lane> root_residual)
      : z(normals[0]), chi(mul_add(z, z, Lane(-1))), spot(Lane(root_residual) * normals[1]) {}

  /// Sets `exponential`, which only the exponential branch needs.
  GS_INLINE void add_exponential() {
    exponential = -natural_log(Lanes<Lane>::max(gaussian(-z).cumulative, Lane(RealOf<Lane>(1e-18))));
  }

  /// The variance's normal, and its square less one.
  Lane z;
  Lane chi;
  /// The spot's independent normal, times the root of HestonStep::residual.
  Lane spot;
  /// The standard exponential variate that has the same quantile as `z`.
  Lane exponential{0};
};

/// Returns -(log(1 - y) + y) / 2 by its series. The Timeline keeps |y| below 1/4, and usually below 1/50.
template <class Lane>
GS_INLINE Lane half_log_excess(const Lane& y) {
  return y * y * polynomial(y, 1.0 / 12, 1.0 / 10, 1.0 / 8, 1.0 / 6, 1.0 / 4);
}

/// The results of one step, with the terms that their derivatives use again.
///
/// In the quadratic branch the next variance is (sqrt(c) + xi sqrt(a) z / 2)², with c and a chosen to match
/// its mean and variance. In the exponential branch it is either zero or exponential with mean `size`. If
/// `mixed`, each path takes its own branch, and the two share their costly operations. Otherwise all must be
/// quadratic. Such a path gets the same bits either way.
template <class Lane, bool mixed>
struct Transition {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;

  GS_INLINE Transition(const VarianceStep<Real>& step, const Lane& before, const Shocks<Lane>& shocks)
      : switch_level(step.switch_level), before(before) {
    const Real xi = step.xi;
    const Real leverage = step.leverage;
    mean = mul_add(step.decay, before, Lane(step.inflow));
    const Lane twice_spread = mul_add(step.twice_spread_slope, before, Lane(step.twice_spread_base));
    c = pick(Lane(0), L::sqrt(mul_add(-xi * xi / 4, twice_spread, mean * mean)));
    inverse = L::reciprocal(mean + c);
    a = twice_spread * inverse;
    product = a * c;
    root = L::sqrt(product);
    surprise = mul_add(root, shocks.z, a * (Lane(xi / 4) * shocks.chi));

    // This is one over the chance that the next variance is above zero.
    const Lane rarity = mul_add(xi * xi / 4, a * inverse, Lane(Real(0.5)));
    size = rarity * mean;
    depth = mixed ? mul_add(-std::numbers::ln2_v<Real>, L::log2(rarity), shocks.exponential) : Lane(0);
    after = L::max(pick(size * depth, mul_add(xi, surprise, mean)), Lane(0));

    y = pick(Lane(step.slope) * size, Lane(leverage * xi / 2) * a);
    stretch = L::reciprocal(Lane(1) - y);
    drag = stretch * pick(Lane(-step.slope) * mean, Lane(-leverage * leverage / 2) * product);
    const Lane excess = half_log_excess(pick(drag, y));
    growth = pick(mul_add(step.slope, after, mul_add(Real(2), excess, drag)),
                  mul_add(leverage, surprise, drag - excess));

    // Rounding can give a zero variance with nonzero derivatives, which the square root would make infinite.
    both = L::max(before + after, Lane(Real(sizeof(Real) == 4 ? 1e-9 : 1e-18)));
    root_both = L::sqrt(both);
  }

  /// Returns, for each path, the value for its own branch.
  [[nodiscard]] GS_INLINE Lane pick(const Lane& exponential, const Lane& quadratic) const {
    if constexpr (mixed) return L::if_greater(Lane(switch_level), before, exponential, quadratic);
    return quadratic;
  }

  Real switch_level;
  Lane before;
  /// The next variance.
  Lane after;
  /// What the variance's departure from its mean adds to the log price, corrected so that its exponential has
  /// mean 1.
  Lane growth;
  /// The sum of the variances at the two ends of the step, and its root.
  Lane both;
  Lane root_both;

  /// The mean of the next variance.
  Lane mean;
  /// In the exponential branch `c` is zero, and the others follow from that.
  Lane c;
  Lane inverse;
  Lane a;
  Lane product;
  Lane root;
  /// The quadratic branch's departure from the mean, over xi.
  Lane surprise;
  /// The exponential branch's next variance is `size` times `depth`, where that is positive.
  Lane size;
  Lane depth;
  /// The martingale correction is `drag` and a smaller logarithmic term. It exists while `y` is below 1.
  Lane y;
  Lane stretch;
  Lane drag;
};

/// The derivatives of one result of a step by the mean and the spread of the next variance, and by xi.
template <class Lane>
struct Partials {
  Lane by_mean;
  Lane by_spread;
  Lane by_xi;
};

template <class Lane>
struct TransitionPartials {
  Partials<Lane> after;
  /// These also include the effect of the next variance on the spot's independent noise.
  Partials<Lane> growth;
  Lane growth_by_leverage;
};

/// `by_after` is the derivative of the spot's independent noise, less half its variance, by the next
/// variance.
template <class Lane, bool mixed, class Real>
GS_INLINE TransitionPartials<Lane> quadratic_partials(const VarianceStep<Real>& step,
                                                      const Transition<Lane, mixed>& next,
                                                      const Shocks<Lane>& shocks, const Lane& by_after) {
  using L = Lanes<Lane>;
  const Real xi = step.xi;
  const Real leverage = step.leverage;
  // Apart from the mean itself, both results depend on the inputs only through `product` and `curve`.
  const Lane curve = Lane(xi / 4) * next.a;
  const Lane over_c = L::reciprocal(next.c);
  const Lane product_by_a = mul_add(-xi, curve, next.c);
  const auto chain = [&](const Lane& by_product, const Lane& quarter_by_curve, const Lane& by_mean,
                         const Lane& by_xi) GS_INLINE_LAMBDA {
    const Lane by_spread = mul_add(by_product, product_by_a, Lane(xi) * quarter_by_curve) * over_c;
    const Lane rest = by_product - by_spread;
    return Partials<Lane>{mul_add(next.a, rest, by_mean), by_spread,
                          mul_add(next.a, mul_add(-curve, by_product + rest, quarter_by_curve), by_xi)};
  };
  const Lane z_over_root = shocks.z * L::reciprocal(next.root);
  const Lane by_surprise = mul_add(xi, by_after, Lane(leverage));
  // This is twice the correction's slope in y.
  const Lane bend = mul_add(Real(-2), next.drag, next.y) * next.stretch;
  return {
      chain(Lane(xi / 2) * z_over_root, Lane(xi / 4) * shocks.chi, Lane(1), next.surprise),
      chain(Lane(Real(0.5)) * mul_add(by_surprise, z_over_root, Lane(-leverage * leverage) * next.stretch),
            Lane(Real(0.25)) * mul_add(by_surprise, shocks.chi, Lane(-leverage) * bend), by_after,
            by_after * next.surprise),
      mul_add(-leverage, next.stretch * next.product, mul_add(-curve, bend, next.surprise))};
}

template <class Lane, class Real>
GS_INLINE TransitionPartials<Lane> exponential_partials(const VarianceStep<Real>& step,
                                                        const Transition<Lane, true>& next,
                                                        const Lane& noise_by_after) {
  using L = Lanes<Lane>;
  const Lane& over_mean = next.inverse;
  const auto chain = [&](const Lane& by_mean, const Lane& by_size) GS_INLINE_LAMBDA {
    const Lane common = Lane(step.xi / 2) * by_size;
    return Partials<Lane>{mul_add(by_size, mul_add(-next.size, over_mean, Lane(1)), by_mean),
                          Lane(step.xi) * common * over_mean, next.a * common};
  };
  const Lane by_mean = L::if_greater(next.depth, Lane(0), next.size * over_mean);
  const Lane by_size = L::if_greater(next.depth, Lane(0), next.depth - Lane(1));
  const Lane by_after = noise_by_after + Lane(step.slope);
  const Lane damping = next.stretch * L::reciprocal(Lane(1) - next.drag);
  const Lane correction_by_mean = Lane(-step.slope) * damping;
  TransitionPartials<Lane> found{
      chain(by_mean, by_size),
      chain(mul_add(by_after, by_mean, correction_by_mean),
            mul_add(by_after, by_size, -correction_by_mean * next.drag)),
      Lane(Lanes<Real>::reciprocal(step.xi)) * mul_add(-next.mean * next.stretch, damping, next.after)};
  found.growth.by_xi = mul_add(-step.slope, found.growth_by_leverage, found.growth.by_xi);
  return found;
}

/// Differentiates each path's own branch. The compiler drops whatever the caller does not read.
template <class Lane, bool mixed, class Real>
GS_INLINE TransitionPartials<Lane> partials_of(const VarianceStep<Real>& step,
                                               const Transition<Lane, mixed>& next,
                                               const Shocks<Lane>& shocks, const Lane& noise_by_after) {
  TransitionPartials<Lane> high = quadratic_partials(step, next, shocks, noise_by_after);
  if constexpr (mixed) {
    const TransitionPartials<Lane> low = exponential_partials(step, next, noise_by_after);
    const auto pick = [&](const Partials<Lane>& below, const Partials<Lane>& above) GS_INLINE_LAMBDA {
      return Partials<Lane>{next.pick(below.by_mean, above.by_mean),
                            next.pick(below.by_spread, above.by_spread), next.pick(below.by_xi, above.by_xi)};
    };
    return {pick(low.after, high.after), pick(low.growth, high.growth),
            next.pick(low.growth_by_leverage, high.growth_by_leverage)};
  } else {
    return high;
  }
}

}  // namespace gridstride::finance::equity
