/// Barrier options, with their derivatives. Each is a function of the chance that the path has not touched
/// the barrier by each date, its "survival", which is 0 or 1 if the barrier is only watched on dates.
#pragma once

#include "finance/assets/kernel/payoffs.hpp"

namespace gridstride::finance::assets {

template <class Lane, class Sink>
class BarrierOption {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;

 public:
  GS_INLINE BarrierOption(const Path<Lane>& path, const TradeRow<Real>& trade,
                          const Underlying<Lane>& underlying, const Seeding<Lane, Sink>& seeding)
      : path_(path),
        trade_(trade),
        underlying_(underlying),
        seeding_(seeding),
        dates_(path.program.schedule + trade.first_date),
        count_(trade.end_date - trade.first_date),
        pays_at_touch_(!trade.knocks_in && trade.rebate != 0),
        barrier_(Lane(trade.barrier) * underlying.unit()) {}

  /// The barrier is touched if the least margin on any date is not above zero. That least margin has a far
  /// smoother density than the margin on one date of a path that survives the others, so it is what the
  /// kernel is applied to.
  GS_INLINE Payout<Lane> on_dates() {
    Lane least(std::numeric_limits<Real>::max());
    Lane least_at(0);
    with_loads_ahead(
        0, count_, [&](int k) GS_INLINE_LAMBDA { return underlying_.level(dates_[k]); },
        [&](int k, const Lane& level) GS_INLINE_LAMBDA {
          const Lane margin = Lane(trade_.side) * (level - barrier_);
          if (pays_at_touch_) pay_rebate(k, L::if_greater(margin, Lane(0), Lane(0), survival_of(least)));
          least_at = L::if_greater(least, margin, Lane(Real(k)), least_at);
          least = L::min(least, margin);
          if (pays_at_touch_ && seeding_.wanted) path_.spare()[k] = least;
        });
    const Lane by_survival = settle(survival_of(least));
    if (seeding_.wanted) seed_least_margin(by_survival * slope_at(least), least_at);
    return finish();
  }

  /// Between two dates the margin is taken for a Brownian bridge, whose chance of touching zero is known
  /// (Baldi, 1995). That is exact for one lognormal asset, and makes the payoff continuous.
  GS_INLINE Payout<Lane> continuously() {
    Lane before = margin(0);
    Lane survival = survival_of(before);
    if (pays_at_touch_) pay_rebate(0, Lane(1) - survival);
    GS_NO_UNROLL
    for (int k = 1; k < count_; ++k) {
      if (seeding_.wanted) path_.spare()[k] = survival;
      const Lane after = margin(k);
      const Lane touched = survival * Bridge(before, after, margin_variance(k)).touch;
      if (pays_at_touch_) {
        pay_rebate(k - 1, Lane(Real(0.5)) * touched);
        pay_rebate(k, Lane(Real(0.5)) * touched);
      }
      survival -= touched;
      before = after;
    }
    const Lane by_survival = settle(survival);
    if (seeding_.wanted) seed_bridges(by_survival);
    return finish();
  }

 private:
  struct Bridge {
    GS_INLINE Bridge(const Lane& before, const Lane& after, const Lane& variance)
        : rate(Lane(2) * L::reciprocal(L::max(variance, Lane(Real(1e-20))))),
          exponent(rate * L::max(before, Lane(0)) * L::max(after, Lane(0))),
          touch(L::if_greater(exponent, Lane(0), L::if_greater(Lane(30), exponent, exp_bounded(-exponent)),
                              Lane(1))) {}

    Lane rate;
    Lane exponent;
    Lane touch;
  };

  GS_INLINE static Lane survival_of(const Lane& margin) { return L::if_greater(margin, Lane(0), Lane(1)); }
  [[nodiscard]] GS_INLINE Lane slope_at(const Lane& margin) const {
    return step_slope(margin, trade_.width, underlying_.unit());
  }
  [[nodiscard]] GS_INLINE Real discount(int k) const { return path_.model.dates[dates_[k]].discount; }

  GS_INLINE void pay_rebate(int k, const Lane& chance) {
    const Lane paid = Lane(trade_.rebate * discount(k)) * chance;
    value_ += paid;
    seeding_.pay(path_.model, dates_[k], paid);
  }

  /// Adds what is paid at expiry, and returns the book's derivative by the survival through that.
  GS_INLINE Lane settle(const Lane& survival) {
    const Vanilla<Lane> payoff(trade_, underlying_, underlying_.level(trade_.expiry));
    const Lane discount(path_.model.dates[trade_.expiry].discount);
    const Lane held = trade_.knocks_in ? Lane(1) - survival : survival;
    const Lane rebate(trade_.knocks_in ? trade_.rebate : 0);
    const Lane paid = discount * mul_add(held, payoff.value, rebate * survival);
    value_ += paid;
    seeding_.pay(path_.model, trade_.expiry, paid);
    const Lane weight = seeding_.weight * discount;
    if (seeding_.wanted) underlying_.seed(trade_.expiry, weight * held * payoff.slope);
    by_unit_ = Lane(-trade_.strike) * weight * held * payoff.slope;
    return weight * (trade_.knocks_in ? rebate - payoff.value : payoff.value);
  }

  GS_INLINE Payout<Lane> finish() const {
    if (seeding_.wanted) underlying_.seed_unit(by_unit_);
    return {value_, basket_control(path_, trade_, underlying_)};
  }

  /// `by_least` is the derivative by the least margin of all, which the date `least_at` has.
  GS_INLINE void seed_least_margin(Lane by_least, const Lane& least_at) {
    GS_NO_UNROLL
    for (int k = count_ - 1; k >= 0; --k) {
      Lane taken = L::if_greater(Lane(Real(k)), least_at, Lane(0), by_least);
      if (pays_at_touch_) {
        // Surviving one more date puts the rebate off to the next, or after the last date forgoes it.
        const Lane least = path_.spare()[k];
        const Real forgone = trade_.rebate * (discount(k) - (k + 1 < count_ ? discount(k + 1) : 0));
        by_least = mul_add(Lane(-forgone) * seeding_.weight, slope_at(least), by_least);
        taken = k == 0 ? by_least : L::if_greater(path_.spare()[k - 1], least, by_least);
      }
      by_least -= taken;
      underlying_.seed(dates_[k], Lane(trade_.side) * taken);
      by_unit_ = mul_add(-trade_.side * trade_.barrier, taken, by_unit_);
    }
  }

  /// A bridge's margin is in logarithms where it can be, and is otherwise a share of the gross level.
  [[nodiscard]] GS_INLINE Lane margin(int k) const {
    const Lane level = underlying_.level(dates_[k]);
    return Lane(trade_.side) * (trade_.positive ? natural_log(level * L::reciprocal(barrier_))
                                                : (level - barrier_) * Lane(1 / trade_.gross));
  }
  /// Returns the size of the margin's derivative by the level.
  [[nodiscard]] GS_INLINE Lane per_level(int k) const {
    return trade_.positive ? L::reciprocal(underlying_.level(dates_[k])) : Lane(1 / trade_.gross);
  }

  /// Returns the covariance over step k of the level with an asset's standardised return.
  [[nodiscard]] GS_INLINE Lane covariance(int k, int asset) const {
    Lane sum(0);
    const Real* correlation = path_.model.correlation + (asset * path_.model.asset_count);
    underlying_.each_leg(dates_[k],
                         [&](const LegRow<Real>& leg, const Lane& value, const Lane& share) GS_INLINE_LAMBDA {
                           sum = mul_add(correlation[leg.asset], share * value * deviation(k, leg), sum);
                         });
    return sum;
  }
  [[nodiscard]] GS_INLINE Lane deviation(int k, const LegRow<Real>& leg) const {
    return path_.observed().deviation(dates_[k], leg.asset);
  }

  [[nodiscard]] GS_OUTLINE Lane margin_variance(int k) const {
    Lane sum(0);
    underlying_.each_leg(
        dates_[k], [&](const LegRow<Real>& leg, const Lane& value, const Lane& share) GS_INLINE_LAMBDA {
          const Lane own = share * value * deviation(k, leg);
          sum = mul_add(own, trade_.combine == Combine::sum ? covariance(k, leg.asset) : own, sum);
        });
    const Lane scale = per_level(k);
    return sum * scale * scale;
  }

  /// Takes a derivative by the level's own variance over step k back to the prices, deviations and
  /// correlations.
  GS_OUTLINE void seed_variance(int k, const Lane& derivative) const {
    const int date = dates_[k];
    const bool summed = trade_.combine == Combine::sum;
    underlying_.each_leg(date, [&](const LegRow<Real>& leg, const Lane& value,
                                   const Lane& share) GS_INLINE_LAMBDA {
      const Lane own = share * value * deviation(k, leg);
      const Lane by_own = Lane(2) * derivative * share * (summed ? covariance(k, leg.asset) : own);
      path_.deviation_seeds()(date, leg.asset) += by_own * value;
      underlying_.seed_leg(leg, date, value, by_own * deviation(k, leg));
      if (!summed || trade_.end_leg - trade_.first_leg == 1) return;
      const int outputs = path_.model.observed_correlation_outputs + (leg.asset * path_.model.asset_count);
      underlying_.each_leg(date, [&](const LegRow<Real>& other, const Lane& its_value,
                                     const Lane& /*share*/) GS_INLINE_LAMBDA {
        add_outputs(seeding_.sink, outputs + other.asset,
                    std::array{derivative * own * its_value * deviation(k, other)});
      });
    });
  }

  GS_INLINE void seed_margin(int k, const Lane& derivative, const Lane& by_level) {
    const Lane signed_derivative = Lane(trade_.side) * derivative;
    underlying_.seed(dates_[k], mul_add(signed_derivative, per_level(k), by_level));
    by_unit_ -= signed_derivative *
                (trade_.positive ? L::reciprocal(underlying_.unit()) : Lane(trade_.barrier / trade_.gross));
  }

  GS_INLINE void seed_bridges(Lane by_survival) {
    Lane after = margin(count_ - 1);
    Lane by_after(0);
    Lane by_after_twice(0);
    GS_NO_UNROLL
    for (int k = count_ - 1; k > 0; --k) {
      const Lane before = margin(k - 1);
      const Bridge bridge(before, after, margin_variance(k));
      const Real rebate = pays_at_touch_ ? trade_.rebate * (discount(k - 1) + discount(k)) / 2 : 0;
      const Lane by_touched = mul_add(rebate, seeding_.weight, -by_survival);
      by_survival = mul_add(by_touched, bridge.touch, by_survival);
      const Lane by_exponent =
          L::if_greater(bridge.exponent, Lane(0), -by_touched * path_.spare()[k] * bridge.touch);
      const Lane by_log_variance = -by_exponent * L::min(bridge.exponent, Lane(30));
      const Lane scale = per_level(k);
      if (L::any_greater(L::abs(by_log_variance), Lane(0)))
        seed_variance(k, Lane(Real(0.5)) * by_log_variance * bridge.rate * scale * scale);
      seed_margin(k, mul_add(by_exponent * bridge.rate, before, by_after),
                  trade_.positive ? Lane(-2) * by_log_variance * scale : Lane(0));
      by_after = by_exponent * bridge.rate * after;
      by_after_twice = -by_after * bridge.rate * after;
      after = before;
    }
    if (trade_.start < 0 && trade_.exact_bridge) {
      seed_today(Lane(trade_.side) * by_after, by_after_twice);
    } else {
      seed_margin(0, by_after, Lane(0));
    }
  }

  /// The first bridge depends on today's price directly, and no change of the draws can take that up. So it
  /// gives its own first and second derivatives by the logarithm of that price.
  GS_INLINE void seed_today(const Lane& slope, const Lane& bend) const {
    const int asset = path_.program.legs[trade_.first_leg].asset;
    path_.start_seeds()[asset] += slope;
    add_outputs(seeding_.sink, path_.model.gamma_outputs + (asset * (path_.model.asset_count + 1)),
                std::array{bend});
  }

  const Path<Lane>& path_;
  const TradeRow<Real>& trade_;
  const Underlying<Lane>& underlying_;
  const Seeding<Lane, Sink>& seeding_;
  const int* dates_;
  int count_;
  bool pays_at_touch_;
  Lane barrier_;
  Lane value_{0};
  Lane by_unit_{0};
};

template <class Lane, class Real, class Sink>
GS_OUTLINE Payout<Lane> discrete_barrier(const Path<Lane>& path, const TradeRow<Real>& trade,
                                         const Underlying<Lane>& underlying,
                                         const Seeding<Lane, Sink>& seeding) {
  return BarrierOption<Lane, Sink>(path, trade, underlying, seeding).on_dates();
}

template <class Lane, class Real, class Sink>
GS_OUTLINE Payout<Lane> continuous_barrier(const Path<Lane>& path, const TradeRow<Real>& trade,
                                           const Underlying<Lane>& underlying,
                                           const Seeding<Lane, Sink>& seeding) {
  return BarrierOption<Lane, Sink>(path, trade, underlying, seeding).continuously();
}

}  // namespace gridstride::finance::assets
