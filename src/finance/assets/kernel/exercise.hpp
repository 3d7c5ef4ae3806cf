/// Early exercise on any underlying, with its upper bound.
///
/// A regression gives each stage a continuation value, and so an approximate value of the option. That value,
/// less its mean over inner paths from the stage before, is the step of a martingale, however few those paths
/// are (Haugh and Kogan, 2004). With a few the martingale is a control variate, and with many it gives a
/// close upper bound.
#pragma once

#include "finance/assets/kernel/advance.hpp"
#include "finance/assets/kernel/payoffs.hpp"

namespace gridstride::finance::assets {

/// The functions that a continuation value is made of. All are bounded, and it is `size` times their sum.
template <class Lane>
struct Basis {
  Lane size;
  std::array<Lane, level_functions> of_level;
  std::array<Lane, shape_functions> of_shape;
};

template <class Lane>
class EarlyOptionPath {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;

 public:
  GS_INLINE EarlyOptionPath(const Path<Lane>& path, const TradeRow<Real>& trade,
                            const Underlying<Lane>& underlying)
      : path_(path), trade_(trade), underlying_(underlying), stages_(path.program.stages) {}

  /// The values of exercising and of waiting, discounted to today.
  struct Choice {
    Lane exercise;
    Lane wait;

    [[nodiscard]] GS_INLINE Lane value() const { return L::max(exercise, wait); }
  };

  [[nodiscard]] GS_OUTLINE Choice choice(int stage, const Observations<Lane>& observed) const {
    const Stage<Real> at = stages_[stage];
    const Lane level = underlying_.level(observed.price, at.date, trade_.combine);
    const Real discount = at.exercisable ? path_.model.dates[at.date].discount : 0;
    const Lane exercise = Lane(discount) * Vanilla<Lane>(trade_, underlying_, level).value;
    if (stage + 1 == trade_.end_date) return {exercise, Lane(0)};
    const Basis<Lane> functions = basis(stage, observed, level);
    const Coefficients<Real>& rule = path_.program.rules[stage];
    Lane sum(0);
    GS_UNROLL
    for (int j = 0; j < shape_functions; ++j) {
      Lane part(0);
      GS_UNROLL
      for (int k = 0; k < level_functions; ++k)
        part = mul_add(rule.values[(j * level_functions) + k], functions.of_level[k], part);
      sum = mul_add(part, functions.of_shape[j], sum);
    }
    return {exercise, L::max(sum * functions.size, Lane(0))};
  }

  /// Returns the mean of the next stage's approximate value, over inner paths from this stage.
  [[nodiscard]] GS_INLINE Lane expected_next(int stage) const {
    const InnerPaths<Lane> inner(path_, stages_[stage], stages_[stage + 1]);
    Lane sum(0);
    GS_NO_UNROLL
    for (int index = 0; index < 2 * trade_.inner_pairs; ++index) {
      if (index % 2 == 0) inner.draw(index / 2);
      GS_NO_UNROLL
      for (int k = trade_.first_leg; k < trade_.end_leg; ++k)
        inner.run(path_.program.legs[k].asset, index % 2 == 0 ? 1 : -1);
      sum += choice(stage + 1, inner.observed()).value();
    }
    return sum * Lane(Real(0.5) / Real(trade_.inner_pairs));
  }

  [[nodiscard]] GS_INLINE Basis<Lane> basis(int stage, const Observations<Lane>& observed,
                                            const Lane& level) const {
    // The level counts by its distance from the strike, in standard deviations until expiry. Chebyshev's
    // polynomials of a sigmoid of that then suit every stage alike.
    const Lane per_unit = L::reciprocal(underlying_.unit());
    const Lane distance = (level - underlying_.strike()) * Lane(stages_[stage].per_width) * per_unit;
    const Lane length = L::sqrt(mul_add(distance, distance, Lane(4)));
    const Lane per_length = L::reciprocal(length);
    const Lane sigmoid = distance * per_length;
    Basis<Lane> found{length * underlying_.unit(),
                      {per_length, per_length * sigmoid, Lane(1), sigmoid},
                      shapes(stage, observed, level, per_unit)};
    GS_UNROLL
    for (int k = 4; k < level_functions; ++k)
      found.of_level[k] = mul_add(sigmoid + sigmoid, found.of_level[k - 1], -found.of_level[k - 2]);
    return found;
  }

  /// Follows the rule, and notes in Path::stops() where it ends. It returns the martingale there, or if the
  /// program finds gaps, by how much the upper bound exceeds what the rule earns.
  [[nodiscard]] GS_INLINE Lane follow_rule() const {
    const bool gaps = path_.program.finds_gaps;
    Lane alive(1);
    Lane stop(0);
    Lane martingale(0);
    Lane at_stop(0);
    Lane earned(0);
    Lane best(-std::numeric_limits<Real>::max());
    GS_NO_UNROLL
    for (int stage = trade_.first_date; stage < trade_.end_date; ++stage) {
      if (!gaps && !L::any_greater(alive, Lane(0))) break;
      const Choice now = choice(stage, path_.observed());
      if (stage > trade_.first_date && trade_.inner_pairs > 0)
        martingale += now.value() - expected_next(stage - 1);
      // Waiting is never worse than taking nothing, so such dates do not count in the bound.
      const bool last = stage + 1 == trade_.end_date;
      const Lane counted = L::max(best, now.exercise - martingale);
      best = last ? counted : L::if_greater(now.exercise, Lane(0), counted, best);
      const Lane ends = last ? alive : L::if_greater(now.exercise, now.wait, alive);
      stop = mul_add(Real(stage - trade_.first_date), ends, stop);
      at_stop = mul_add(ends, martingale, at_stop);
      earned = mul_add(ends, now.exercise, earned);
      alive -= ends;
    }
    path_.stops()[trade_.stop] = stop;
    return gaps ? best - (earned - at_stop) : at_stop;
  }

 private:
  /// In a sum, each asset counts by its share of the whole. In a best-of or worst-of it counts by how near it
  /// is to the leader, and the sums of powers of those nearnesses stand in for a sorted list of them.
  [[nodiscard]] GS_INLINE std::array<Lane, shape_functions> shapes(int stage,
                                                                   const Observations<Lane>& observed,
                                                                   const Lane& level,
                                                                   const Lane& per_unit) const {
    const bool summed = trade_.combine == Combine::sum;
    const int date = stages_[stage].date;
    std::array<Lane, 3> powers{Lane(0), Lane(0), Lane(0)};
    Lane volatility(0);
    Lane carry(0);
    Real usual_volatility = 1e-6;
    GS_NO_UNROLL
    for (int k = trade_.first_leg; k < trade_.end_leg; ++k) {
      const LegRow<Real> leg = path_.program.legs[k];
      const Lane value = underlying_.weight(leg) * observed.price(date, leg.asset);
      const Lane behind = summed ? Lane(0) : Lane(2) * L::abs(value - level) * L::reciprocal(value + level);
      const Lane nearness = summed ? L::abs(value) * Lane(1 / trade_.gross)
                                   : exp_bounded(Lane(-stages_[stage].sharpness) * behind);
      const Lane square = nearness * nearness;
      powers[0] += nearness;
      powers[1] += square;
      powers[2] = summed ? mul_add(Real(k - trade_.first_leg), nearness, powers[2])
                         : powers[2] + exp_bounded(Lane(-stages_[stage].close_sharpness) * behind);
      const bool heston = path_.model.assets[leg.asset].kind == ModelKind::heston;
      const Lane& say = summed ? nearness : square;
      volatility = mul_add(say, heston ? L::sqrt(observed.variance(date, leg.asset)) : Lane(leg.volatility),
                           volatility);
      carry = mul_add(leg.carry, say, carry);
      usual_volatility += leg.volatility;
    }
    const auto legs = Real(trade_.end_leg - trade_.first_leg);
    const Lane per_say = L::reciprocal(L::max(powers[summed ? 0 : 1], Lane(Real(1e-15))));
    volatility = volatility * per_say;
    const Lane usual(usual_volatility / legs);
    const Lane wildness = (volatility - usual) * L::reciprocal(volatility + usual);
    Lane a = powers[0] - Lane(1);
    Lane b = powers[1] - Lane(1);
    Lane c = powers[2] - Lane(1);
    if (summed) {
      const Lane gross = powers[0] * (trade_.start >= 0 ? Lane(trade_.gross) * per_unit : Lane(1));
      a = (gross - Lane(1)) * L::reciprocal(gross + Lane(1));
      b = mul_add(powers[1] * per_say, per_say, Lane(-1 / legs));
      c = powers[2] * per_say * Lane(1 / legs);
    }
    return {Lane(1), a, b, c, a * a, a * b, wildness, wildness * wildness, wildness * a, carry * per_say};
  }

  const Path<Lane>& path_;
  const TradeRow<Real>& trade_;
  const Underlying<Lane>& underlying_;
  const Stage<Real>* stages_;
};

/// Pays the option at the stage in Path::stops(). Near the best rule, a small change of the market does not
/// change the value through the rule, so its derivatives keep that stage.
template <class Lane, class Real, class Sink>
GS_OUTLINE Lane exercised(const Path<Lane>& path, const TradeRow<Real>& trade,
                          const Underlying<Lane>& underlying, const Seeding<Lane, Sink>& seeding) {
  using L = Lanes<Lane>;
  const Lane stop = path.stops()[trade.stop];
  Lane value(0);
  Lane by_unit(0);
  GS_NO_UNROLL
  for (int stage = trade.first_date; stage < trade.end_date; ++stage) {
    const Lane here =
        L::if_greater(Lane(Real(0.5)), L::abs(stop - Lane(Real(stage - trade.first_date))), Lane(1));
    if (!L::any_greater(here, Lane(0))) continue;
    const int date = path.program.stages[stage].date;
    const Vanilla<Lane> payoff(trade, underlying, underlying.level(date));
    const Lane discount = here * Lane(path.model.dates[date].discount);
    value = mul_add(discount, payoff.value, value);
    if (!seeding.wanted) continue;
    seeding.pay(path.model, date, discount * payoff.value);
    const Lane by_level = seeding.weight * discount * payoff.slope;
    underlying.seed(date, by_level);
    by_unit = mul_add(-trade.strike, by_level, by_unit);
  }
  if (seeding.wanted) underlying.seed_unit(by_unit);
  return value;
}

}  // namespace gridstride::finance::assets
