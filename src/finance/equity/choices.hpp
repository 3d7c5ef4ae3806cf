/// Early exercise. Under Black-Scholes the European is a claim of its own, and a choice is worth only what
/// exercise gains over it: that leaves the regression and the price far less noise. Under Heston, Black's
/// price at the expected variance is no martingale, and serves only as a variable to regress on.
#pragma once

#include "finance/equity/path.hpp"

namespace gridstride::finance::equity {

/// Holds the decision fixed, which is right to first order at the best rule. Gamma is the likelihood ratio of
/// the opening's noise times that delta.
template <ModelKind kind, class Path, class Real, class Lane>
GS_INLINE void differentiate_choice(Path& path, const Event<Real>& event, const Choice<Real>& choice,
                                    const Lane& taken, const Smoothed<Lane>& exercise,
                                    const Smoothed<Lane>& european, const typename Path::Values& logarithm) {
  using L = Lanes<Lane>;
  const Lane weight = Lane(choice.weight * event.discount) * taken;
  const Smoothed<Lane> gain = exercise - european;
  const Lane by_shift = weight * gain.by_centre;
  const Lane variance = path.state[choice.opening + Path::components];
  const Lane least(Real(1e-18));
  path.book[worth] = mul_add(weight, gain.value, path.book[worth]);
  path.book[to_shift] += by_shift;
  path.book[to_shift_twice] += L::if_greater(
      variance, least, by_shift * path.state[choice.opening] * L::reciprocal(L::max(variance, least)),
      weight * gain.curvature);
  path.book[to_discount] = mul_add(-event.time, weight * gain.value, path.book[to_discount]);
  path.pull_back(by_shift, logarithm);
  if constexpr (kind == ModelKind::black_scholes) {
    const Lane left = weight * Lane(choice.time_left);
    path.book[to_discount] = mul_add(left, european.value, path.book[to_discount]);
    path.book[to_carry] = mul_add(-left, european.by_centre, path.book[to_carry]);
    path.book[to_parameter] = mul_add(left * Lane(choice.volatility), european.by_centre - european.curvature,
                                      path.book[to_parameter]);
  }
}

/// Applies a choice's rule, or on a training path records what the rule will be fitted to.
template <ModelKind kind, class Path, class Real, class Lane>
GS_OUTLINE void decide(Path& path, const Event<Real>& event, const Choice<Real>& choice,
                       const typename Path::Values& logarithm, const Lane& variance) {
  using L = Lanes<Lane>;
  const Lane price = exp_bounded(logarithm[itself]);
  const Lane exposure = Lane(choice.payoff.slope) * price;
  const Smoothed<Lane> exercise{exposure + Lane(choice.payoff.constant), exposure, Lane(0), exposure};
  const Lane variance_left = mul_add(choice.variance_slope, variance, Lane(choice.variance_left));
  Smoothed<Lane> european{Lane(0), Lane(0), Lane(0), Lane(0)};
  european.add(Lane(choice.discount_left),
               smooth(choice.payoff, Lognormal<Lane>(mul_add(Real(-0.5), variance_left,
                                                             logarithm[itself] + Lane(choice.growth_left)),
                                                     variance_left)));
  constexpr bool heston = kind == ModelKind::heston;
  const Lane time_value = european.value - exercise.value;
  if constexpr (heston) european = {Lane(0), Lane(0), Lane(0), Lane(0)};
  const Lane value = exercise.value - european.value;

  // The rule sees a call in shares, where it is bounded and no far path can bend the fit. It sees no value at
  // all where exercising on the next date is worth more even without the choice.
  const bool call = choice.payoff.sign > 0;
  const Lane unit = call ? L::max(price, Lane(Real(1e-18))) : Lane(1);
  const Lane in_units = call ? L::reciprocal(unit) : Lane(1);
  const Lane offered =
      L::if_greater(mul_add(choice.income_slope, price, Lane(choice.income)), Lane(0), value * in_units);
  const Lane moneyness = call ? in_units : price;
  const Lane other = heston ? time_value * in_units : moneyness;
  if (path.program.sample_values > 0) {
    path.sink.record((sample_size * choice.decision) + exercise_value, offered);
    path.sink.record((sample_size * choice.decision) + other_variable, other);
    path.sink.record((sample_size * choice.decision) + value_deflator, Lane(event.discount) * unit);
    return;
  }

  const Column<Lane> holding = path.state.from(choice.holding);
  if (choice.fresh) {
    holding[unexercised] = path.present;
    holding[received] = Lane(0);
    holding[stopped_martingale] = Lane(0);
  }
  const Lane taken = choice.rule.taken(offered, other, holding[unexercised]);
  const bool last = choice.output >= 0;
  if (!last && !L::any_greater(taken, Lane(0))) return;
  holding[stopped_martingale] =
      mul_add(last ? holding[unexercised] : taken, exp_bounded(logarithm[itself] - Lane(event.log_forward)),
              holding[stopped_martingale]);
  holding[unexercised] -= taken;
  holding[received] = mul_add(taken * Lane(event.discount), value, holding[received]);
  if (last)
    path.sink.add(std::array{holding[received], holding[stopped_martingale]},
                  [&](int k) { return choice.output + k; });
  if (path.program.greeks != Greeks::none)
    differentiate_choice<kind>(path, event, choice, taken, exercise, european, logarithm);
}

}  // namespace gridstride::finance::equity
