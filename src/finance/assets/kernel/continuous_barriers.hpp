/// Barriers that are watched at all times. Between two steps the margin is taken for a Brownian bridge, whose
/// chance of touching zero is known (Baldi, 1995). That is exact for one lognormal asset, and makes the
/// payoff continuous in the path.
#pragma once

#include "finance/assets/kernel/barriers.hpp"

namespace gridstride::finance::assets {

/// The derivatives of a value by a bridge's margins and by the logarithm of its variance.
template <class Lane>
struct BridgeSlopes {
  Lane by_before;
  Lane by_before_twice;
  Lane by_after;
  Lane by_log_variance;
};

/// The margin over one step. It starts at `before`, which is zero if the barrier has been touched.
template <class Lane>
struct Bridge {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;

  GS_INLINE Bridge(const Lane& start, const Lane& after, const Lane& variance)
      : before(L::max(start, Lane(0))),
        after(after),
        rate(Lane(2) * L::reciprocal(L::max(variance, Lane(Real(1e-20))))),
        exponent(L::min(rate * before * L::max(after, Lane(0)), Lane(30))),
        touch(L::if_greater(exponent, Lane(0), L::if_greater(Lane(30), exponent, exp_bounded(-exponent)),
                            Lane(1))) {}

  [[nodiscard]] GS_INLINE BridgeSlopes<Lane> slopes(const Lane& by_touch) const {
    const Lane by_exponent = L::if_greater(exponent, Lane(0), -by_touch * touch);
    const Lane by_before = by_exponent * rate * after;
    return {by_before, -by_before * rate * after, by_exponent * rate * before, -by_exponent * exponent};
  }

  Lane before;
  Lane after;
  Lane rate;
  Lane exponent;
  /// The chance of touching zero.
  Lane touch;
};

/// The mean time of a bridge's first touch, given that there is one, as a share of its step. It is the
/// starting margin times Mills' ratio at the length of the path by way of zero, both in standard deviations.
template <class Lane>
struct TouchTime {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;

  GS_INLINE explicit TouchTime(const Bridge<Lane>& bridge) {
    // Beyond eight deviations the share hardly depends on their size.
    const Lane way = bridge.before + L::abs(bridge.after);
    per_deviation = L::min(L::sqrt(Lane(Real(0.5)) * bridge.rate),
                           Lane(8) * L::reciprocal(L::max(way, Lane(Real(1e-9)))));
    start = bridge.before * per_deviation;
    length = way * per_deviation;
    const Gaussian<Lane> tail = gaussian(-length);
    ratio = tail.cumulative * L::reciprocal(tail.density);
    share = start * ratio;
  }

  /// `by_product` is the derivative of the value by this share times the bridge's chance of a touch.
  GS_INLINE void add_slopes(const Bridge<Lane>& bridge, const Lane& by_product,
                            BridgeSlopes<Lane>& slopes) const {
    const Lane by_share = by_product * bridge.touch * per_deviation;
    const Lane ratio_slope = mul_add(length, ratio, Lane(-1));
    const Lane by_start = mul_add(start, ratio_slope, ratio);
    const Lane bend =
        mul_add(start, mul_add(length, ratio_slope, ratio), ratio_slope + ratio_slope) * per_deviation;
    slopes.by_before = mul_add(by_share, by_start, slopes.by_before);
    slopes.by_before_twice +=
        by_share * mul_add(Lane(-2) * bridge.rate * L::max(bridge.after, Lane(0)), by_start, bend);
    slopes.by_after += by_share * start * ratio_slope * L::copysign(Lane(1), bridge.after);
    slopes.by_log_variance -=
        Lane(Real(0.5)) * by_share * bridge.before * mul_add(length, ratio_slope, ratio);
  }

  Lane per_deviation;
  Lane start;
  Lane length;
  Lane ratio;
  Lane share;
};

template <class Lane, class Sink>
class ContinuousBarrier {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;

 public:
  GS_INLINE ContinuousBarrier(const Path<Lane>& path, const TradeRow<Real>& trade,
                              const Underlying<Lane>& underlying, const Seeding<Lane, Sink>& seeding)
      : option_{path, trade, underlying, seeding},
        path_(path),
        trade_(trade),
        underlying_(underlying),
        dates_(path.program.schedule + trade.first_date),
        count_(trade.end_date - trade.first_date) {}

  GS_INLINE Payout<Lane> run() {
    const bool seeds = option_.seeding.wanted;
    Lane before = margin(0);
    Lane survival = survival_of(before);
    if (option_.pays_at_touch()) option_.pay_rebate(dates_[0], Lane(1) - survival);
    GS_NO_UNROLL
    for (int k = 1; k < count_; ++k) {
      if (seeds) path_.spare()[k] = survival;
      const Lane after = margin(k);
      const Bridge<Lane> bridge(before, after, skewed(k, margin_variance(k), before + after));
      const Lane touched = survival * bridge.touch;
      if (option_.pays_at_touch()) {
        const Lane later = touched * TouchTime<Lane>(bridge).share;
        option_.pay_rebate(dates_[k - 1], touched - later);
        option_.pay_rebate(dates_[k], later);
        if (dates_[k - 1] == 0 && seeds)
          add_outputs(option_.seeding.sink, path_.model.dates[0].output + 1,
                      std::array{option_.seeding.weight * Lane(trade_.rebate) * (touched - later)});
      }
      survival -= touched;
      before = after;
    }
    const Lane by_survival =
        dates_[count_ - 1] == trade_.expiry ? option_.settle(survival) : settle_after_drop(survival);
    if (seeds) seed_bridges(by_survival);
    return option_.finish();
  }

 private:
  /// The bridges end just before a dividend that is paid at expiry. Nothing later smooths the touch that its
  /// drop may cause, so that takes the kernel of a discrete barrier.
  GS_INLINE Lane settle_after_drop(const Lane& survival) {
    const Lane last = option_.margin(underlying_.level(trade_.expiry));
    const Lane survives = survival_of(last);
    if (option_.pays_at_touch()) option_.pay_rebate(trade_.expiry, survival * (Lane(1) - survives));
    const Lane rebate =
        option_.seeding.weight * Lane(option_.pays_at_touch() ? option_.rebate_on(trade_.expiry) : 0);
    const Lane gain = option_.settle(survival * survives) - rebate;
    const Lane drop = option_.margin(underlying_.level(dates_[count_ - 1])) - last;
    if (option_.seeding.wanted)
      option_.seed_margin(trade_.expiry, L::if_greater(drop, Lane(trade_.width) * underlying_.unit(),
                                                       gain * survival * option_.survival_slope(last)));
    return mul_add(gain, survives, rebate);
  }

  /// A bridge's margin is in logarithms where it can be, and is otherwise a share of the gross level.
  [[nodiscard]] GS_INLINE Lane margin(int k) const {
    const Lane level = underlying_.level(dates_[k]);
    if (!trade_.positive) return option_.margin(level) * Lane(1 / trade_.gross);
    return Lane(trade_.side) * natural_log(level * L::reciprocal(Lane(trade_.barrier) * underlying_.unit()));
  }
  /// Returns the size of the margin's derivative by the level.
  [[nodiscard]] GS_INLINE Lane per_level(int k) const {
    return trade_.positive ? L::reciprocal(underlying_.level(dates_[k])) : Lane(1 / trade_.gross);
  }

  /// Under Heston, a path that goes by way of the barrier has another variance there than at its ends.
  /// Without this correction, the bias would go as the root of the step. `margins` is the sum of the two.
  [[nodiscard]] GS_INLINE Lane skewed(int k, const Lane& variance, const Lane& margins) const {
    return L::max(mul_add(skew(k), margins, variance), Lane(Real(0.25)) * variance);
  }
  [[nodiscard]] GS_INLINE Real skew(int k) const {
    return -trade_.side * trade_.skew * path_.model.dates[dates_[k]].length / 4;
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
        add_outputs(option_.seeding.sink, outputs + other.asset,
                    std::array{derivative * own * its_value * deviation(k, other)});
      });
    });
  }

  GS_INLINE void seed_margin(int k, const Lane& derivative, const Lane& by_level) {
    const Lane signed_derivative = Lane(trade_.side) * derivative;
    underlying_.seed(dates_[k], mul_add(signed_derivative, per_level(k), by_level));
    option_.by_unit -= signed_derivative * (trade_.positive ? L::reciprocal(underlying_.unit())
                                                            : Lane(trade_.barrier / trade_.gross));
  }

  /// Returns the book's derivatives by bridge k, and takes `by_survival` back to its start.
  GS_INLINE BridgeSlopes<Lane> reverse_bridge(int k, const Bridge<Lane>& bridge, Lane& by_survival) const {
    const Lane survival = path_.spare()[k];
    Lane by_touched = -by_survival;
    BridgeSlopes<Lane> slopes;
    if (option_.pays_at_touch()) {
      const TouchTime<Lane> time(bridge);
      const Real early = option_.rebate_on(dates_[k - 1]);
      const Lane by_delay = option_.seeding.weight * Lane(option_.rebate_on(dates_[k]) - early);
      by_touched += mul_add(early, option_.seeding.weight, by_delay * time.share);
      slopes = bridge.slopes(by_touched * survival);
      time.add_slopes(bridge, by_delay * survival, slopes);
    } else {
      slopes = bridge.slopes(by_touched * survival);
    }
    by_survival = mul_add(by_touched, bridge.touch, by_survival);
    return slopes;
  }

  GS_INLINE void seed_bridges(Lane by_survival) {
    Lane after = margin(count_ - 1);
    Lane by_after(0);
    Lane by_after_twice(0);
    GS_NO_UNROLL
    for (int k = count_ - 1; k > 0; --k) {
      const Lane before = margin(k - 1);
      const Lane variance = margin_variance(k);
      const Lane corrected = skewed(k, variance, before + after);
      const Bridge<Lane> bridge(before, after, corrected);
      const BridgeSlopes<Lane> slopes = reverse_bridge(k, bridge, by_survival);
      const Lane by_corrected = Lane(Real(0.5)) * slopes.by_log_variance * bridge.rate;
      const Lane least = Lane(Real(0.25)) * variance;
      const Lane by_variance = L::if_greater(corrected, least, by_corrected, Lane(Real(0.25)) * by_corrected);
      const Lane by_either = L::if_greater(corrected, least, Lane(skew(k)) * by_corrected);
      const Lane scale = per_level(k);
      if (L::any_greater(L::abs(by_variance), Lane(0))) seed_variance(k, by_variance * scale * scale);
      seed_margin(k, by_after + slopes.by_after + by_either,
                  trade_.positive ? Lane(-2) * by_variance * variance * scale : Lane(0));
      by_after = slopes.by_before + by_either;
      by_after_twice = slopes.by_before_twice;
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
    add_outputs(option_.seeding.sink, path_.model.gamma_outputs + (asset * (path_.model.asset_count + 1)),
                std::array{bend});
  }

  BarrierPayments<Lane, Sink> option_;
  const Path<Lane>& path_;
  const TradeRow<Real>& trade_;
  const Underlying<Lane>& underlying_;
  const int* dates_;
  int count_;
};

template <class Lane, class Real, class Sink>
GS_OUTLINE Payout<Lane> continuous_barrier(const Path<Lane>& path, const TradeRow<Real>& trade,
                                           const Underlying<Lane>& underlying,
                                           const Seeding<Lane, Sink>& seeding) {
  return ContinuousBarrier<Lane, Sink>(path, trade, underlying, seeding).run();
}

}  // namespace gridstride::finance::assets
