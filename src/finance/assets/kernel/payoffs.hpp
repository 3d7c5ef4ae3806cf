/// The payoffs that are settled at expiry by one level or an average, with their derivatives.
#pragma once

#include "core/gaussian.hpp"
#include "finance/assets/kernel/underlying.hpp"

namespace gridstride::finance::assets {

/// A payoff keeps its jumps, and only its derivative is smoothed. This stands for the derivative of a unit
/// step at zero. It is the Gaussian kernel of fourth order (Wand and Schucany, 1990), whose bias goes as the
/// fourth power of its width.
template <class Lane>
GS_INLINE Lane step_slope(const Lane& distance, RealOf<Lane> width, const Lane& unit) {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;
  if (width == 0) return Lane(0);
  const Lane per_width = L::reciprocal(Lane(width) * unit);
  const Lane square = distance * per_width * distance * per_width;
  constexpr auto half_peak = Real(std::numbers::inv_sqrtpi / std::numbers::sqrt2 / 2);
  // What is left out beyond five widths is 0.002% of the whole.
  return L::if_greater(
      Lane(25), square,
      Lane(half_peak) * per_width * (Lane(3) - square) * exp_bounded(Lane(Real(-0.5)) * square));
}

/// The payoff of a call or a put on some level.
template <class Lane>
struct Vanilla {
  GS_INLINE Vanilla(const TradeRow<RealOf<Lane>>& trade, const Underlying<Lane>& underlying,
                    const Lane& level)
      : excess(Lane(trade.sign) * (level - underlying.strike())),
        value(Lanes<Lane>::max(excess, Lane(0))),
        slope(Lanes<Lane>::if_greater(excess, Lane(0), Lane(trade.sign))) {}

  Lane excess;
  Lane value;
  /// The derivative by the level.
  Lane slope;
};

/// The weighted sum of the trade's assets at expiry, whose mean is known.
template <class Lane, class Real>
GS_INLINE Lane basket_control(const Path<Lane>& path, const TradeRow<Real>& trade,
                              const Underlying<Lane>& underlying) {
  return underlying.level(path.observed().price, trade.expiry, Combine::sum);
}

template <class Lane, class Real, class Sink>
GS_OUTLINE Payout<Lane> european(const Path<Lane>& path, const TradeRow<Real>& trade,
                                 const Underlying<Lane>& underlying, const Seeding<Lane, Sink>& seeding) {
  Vanilla<Lane> payoff(trade, underlying, underlying.level(trade.expiry));
  if (trade.product == Product::digital) {
    payoff.value = Lanes<Lane>::abs(payoff.slope);
    if (seeding.wanted)
      payoff.slope = Lane(trade.sign) * step_slope(payoff.excess, trade.width, underlying.unit());
  }
  const Lane discount(path.model.dates[trade.expiry].discount);
  if (seeding.wanted) {
    const Lane by_level = seeding.weight * discount * payoff.slope;
    underlying.seed(trade.expiry, by_level);
    underlying.seed_unit(Lane(-trade.strike) * by_level);
  }
  seeding.pay(path.model, trade.expiry, discount * payoff.value);
  return {discount * payoff.value, basket_control(path, trade, underlying)};
}

template <class Lane, class Real, class Sink>
GS_OUTLINE Payout<Lane> asian(const Path<Lane>& path, const TradeRow<Real>& trade,
                              const Underlying<Lane>& underlying, const Seeding<Lane, Sink>& seeding) {
  const int* dates = path.program.schedule;
  // Logarithms are taken of levels near 1, and summed there, where they keep the most digits.
  const Lane per_gross(1 / trade.gross);
  Lane sum(0);
  Lane log_sum(0);
  underlying.each_level(dates + trade.first_date, trade.end_date - trade.first_date,
                        [&](int /*k*/, const Lane& level) GS_INLINE_LAMBDA {
                          sum += level;
                          if (trade.geometric) log_sum += natural_log(level * per_gross);
                        });
  const Lane average = trade.geometric
                           ? Lane(trade.gross) * exp_bounded(mul_add(trade.share, log_sum, Lane(trade.past)))
                           : mul_add(trade.share, sum, Lane(trade.past));
  const Vanilla<Lane> payoff(trade, underlying, average);
  const Lane discount(path.model.dates[trade.expiry].discount);
  if (seeding.wanted) {
    const Lane by_average = seeding.weight * discount * payoff.slope;
    GS_NO_UNROLL
    for (int k = trade.first_date; k < trade.end_date; ++k) {
      const Lane slope =
          trade.geometric ? average * Lanes<Lane>::reciprocal(underlying.level(dates[k])) : Lane(1);
      underlying.seed(dates[k], Lane(trade.share) * by_average * slope);
    }
    underlying.seed_unit(Lane(-trade.strike) * by_average);
  }
  seeding.pay(path.model, trade.expiry, discount * payoff.value);
  return {discount * payoff.value,
          trade.combine == Combine::sum ? Lane(trade.share) * sum : basket_control(path, trade, underlying)};
}

}  // namespace gridstride::finance::assets
