/// Barrier options, with their derivatives. Each is a function of the chance that the path has not touched
/// the barrier by each date, its "survival", which is 0 or 1 if the barrier is only watched on dates.
#pragma once

#include "finance/assets/kernel/payoffs.hpp"

namespace gridstride::finance::assets {

template <class Lane>
GS_INLINE Lane survival_of(const Lane& margin) {
  return Lanes<Lane>::if_greater(margin, Lane(0), Lane(1));
}

/// Adds up what a barrier option pays on a path, however its barrier is watched.
template <class Lane, class Sink>
struct BarrierPayments {
  using Real = RealOf<Lane>;

  [[nodiscard]] GS_INLINE bool pays_at_touch() const { return !trade.knocks_in && trade.rebate != 0; }
  /// Returns the rebate on a date, discounted to today.
  [[nodiscard]] GS_INLINE Real rebate_on(int date) const {
    return trade.rebate * path.model.dates[date].discount;
  }

  GS_INLINE void pay_rebate(int date, const Lane& chance) {
    const Lane paid = Lane(rebate_on(date)) * chance;
    value += paid;
    seeding.pay(path.model, date, paid);
  }

  /// Adds what is paid at expiry, and returns the book's derivative by the survival through that.
  GS_INLINE Lane settle(const Lane& survival) {
    const Vanilla<Lane> payoff(trade, underlying, underlying.level(trade.expiry));
    const Lane discount(path.model.dates[trade.expiry].discount);
    const Lane held = trade.knocks_in ? Lane(1) - survival : survival;
    const Lane rebate(trade.knocks_in ? trade.rebate : 0);
    const Lane paid = discount * mul_add(held, payoff.value, rebate * survival);
    value += paid;
    seeding.pay(path.model, trade.expiry, paid);
    const Lane weight = seeding.weight * discount;
    if (seeding.wanted) underlying.seed(trade.expiry, weight * held * payoff.slope);
    by_unit = mul_add(-trade.strike, weight * held * payoff.slope, by_unit);
    return weight * (trade.knocks_in ? rebate - payoff.value : payoff.value);
  }

  /// A margin is how far the level is on the safe side of the barrier.
  [[nodiscard]] GS_INLINE Lane margin(const Lane& level) const {
    return mul_add(trade.side, level, Lane(-trade.side * trade.barrier) * underlying.unit());
  }
  GS_INLINE void seed_margin(int date, const Lane& derivative) {
    underlying.seed(date, Lane(trade.side) * derivative);
    by_unit = mul_add(-trade.side * trade.barrier, derivative, by_unit);
  }
  [[nodiscard]] GS_INLINE Lane survival_slope(const Lane& margin) const {
    return step_slope(margin, trade.width, underlying.unit());
  }

  [[nodiscard]] GS_INLINE Payout<Lane> finish() const {
    if (seeding.wanted) underlying.seed_unit(by_unit);
    return {value, basket_control(path, trade, underlying)};
  }

  const Path<Lane>& path;
  const TradeRow<Real>& trade;
  const Underlying<Lane>& underlying;
  const Seeding<Lane, Sink>& seeding;
  Lane value{0};
  Lane by_unit{0};
};

/// `by_least` is the derivative by the least margin of all, which the trade's date number `least_at` has.
/// With a rebate at the touch, Path::spare() has the least margin up to each date.
template <class Lane, class Sink>
GS_INLINE void seed_least_margin(BarrierPayments<Lane, Sink>& option, Lane by_least, const Lane& least_at) {
  using L = Lanes<Lane>;
  const int* dates = option.path.program.schedule + option.trade.first_date;
  const int count = option.trade.end_date - option.trade.first_date;
  if constexpr (std::is_floating_point_v<Lane>) {
    // Each of a GPU's threads can go straight to its own date.
    if (!option.pays_at_touch()) return option.seed_margin(dates[static_cast<int>(least_at)], by_least);
  }
  GS_NO_UNROLL
  for (int k = count - 1; k >= 0; --k) {
    Lane taken = L::if_greater(Lane(RealOf<Lane>(k)), least_at, Lane(0), by_least);
    if (option.pays_at_touch()) {
      // Surviving one more date puts the rebate off to the next, or after the last date forgoes it.
      const Lane least = option.path.spare()[k];
      const Lane forgone(option.rebate_on(dates[k]) - (k + 1 < count ? option.rebate_on(dates[k + 1]) : 0));
      by_least = mul_add(-forgone * option.seeding.weight, option.survival_slope(least), by_least);
      taken = k == 0 ? by_least : L::if_greater(option.path.spare()[k - 1], least, by_least);
    }
    if (!L::any_greater(L::abs(taken), Lane(0))) continue;
    by_least -= taken;
    option.seed_margin(dates[k], taken);
  }
}

/// The barrier is touched if the least margin on any date is not above zero. That least margin has a far
/// smoother density than the margin on one date of a path that survives the others, so it is what the kernel
/// is applied to.
template <class Lane, class Real, class Sink>
GS_OUTLINE Payout<Lane> discrete_barrier(const Path<Lane>& path, const TradeRow<Real>& trade,
                                         const Underlying<Lane>& underlying,
                                         const Seeding<Lane, Sink>& seeding) {
  using L = Lanes<Lane>;
  BarrierPayments<Lane, Sink> option{path, trade, underlying, seeding};
  const int* dates = path.program.schedule + trade.first_date;
  const int count = trade.end_date - trade.first_date;
  Lane least(std::numeric_limits<Real>::max());
  Lane least_at(0);
  const auto watch = [&](int k, const Lane& level) GS_INLINE_LAMBDA {
    const Lane margin = option.margin(level);
    least_at = L::if_greater(least, margin, Lane(Real(k)), least_at);
    least = L::min(least, margin);
  };
  if (option.pays_at_touch()) {
    GS_NO_UNROLL
    for (int k = 0; k < count; ++k) {
      const Lane before = survival_of(least);
      watch(k, underlying.level(dates[k]));
      option.pay_rebate(dates[k], before - survival_of(least));
      if (seeding.wanted) path.spare()[k] = least;
    }
  } else {
    underlying.each_level(dates, count, watch);
  }
  const Lane by_survival = option.settle(survival_of(least));
  if (seeding.wanted) seed_least_margin(option, by_survival * option.survival_slope(least), least_at);
  return option.finish();
}

}  // namespace gridstride::finance::assets
