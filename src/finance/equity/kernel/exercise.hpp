/// Values early exercise with a rule fitted by regression (Longstaff and Schwartz, 2001). Under Black-Scholes
/// the European option is valued as a separate payoff, and exercise earns only its gain over the European,
/// which leaves far less noise in the regression and the price. Under Heston, Black's price at the expected
/// variance is not a martingale, so it serves only as a regression variable.
#pragma once

#include "finance/equity/kernel/path.hpp"

namespace gridstride::finance::equity {

/// Adds an exercise to the book's Greeks. They are pathwise with the decision held fixed, which is correct to
/// first order at the optimal rule. Gamma is that delta times the likelihood-ratio weight of the first
/// period's noise (the mixed estimator of Glasserman, 2004, section 7.3).
template <ModelKind kind, class Path, class Real, class Lane>
GS_INLINE void differentiate_exercise(Path& path, const Event<Real>& event,
                                      const ExerciseDecision<Real>& exercise, const Lane& taken,
                                      const Smoothed<Lane>& intrinsic, const Smoothed<Lane>& european,
                                      const typename Path::Values& logarithm) {
  using L = Lanes<Lane>;
  const Lane weight = Lane(exercise.weight * event.discount) * taken;
  const Smoothed<Lane> gain = intrinsic - european;
  const Lane by_shift = weight * gain.by_centre;
  const Lane variance = path.state[exercise.first_period_noise + Path::components];
  const Lane least(Real(1e-18));
  path.book[worth] = mul_add(weight, gain.value, path.book[worth]);
  path.book[to_shift] += by_shift;
  path.book[to_shift_twice] += L::if_greater(
      variance, least,
      by_shift * path.state[exercise.first_period_noise] * L::reciprocal(L::max(variance, least)),
      weight * gain.curvature);
  path.book[to_discount] = mul_add(-event.time, weight * gain.value, path.book[to_discount]);
  path.pull_back(by_shift, logarithm);
  if constexpr (kind == ModelKind::black_scholes) {
    const Lane left = weight * Lane(exercise.time_left);
    path.book[to_discount] = mul_add(left, european.value, path.book[to_discount]);
    path.book[to_carry] = mul_add(-left, european.by_centre, path.book[to_carry]);
    path.book[to_parameter] = mul_add(left * Lane(exercise.volatility),
                                      european.by_centre - european.curvature, path.book[to_parameter]);
  }
}

/// Applies the exercise rule of one date. On a training path it records the regression's inputs instead.
template <ModelKind kind, class Path, class Real, class Lane>
GS_OUTLINE void decide(Path& path, const Event<Real>& event, const ExerciseDecision<Real>& exercise,
                       const typename Path::Values& logarithm, const Lane& variance) {
  using L = Lanes<Lane>;
  const Lane price = exp_bounded(logarithm[itself]);
  const Lane exposure = Lane(exercise.payoff.slope) * price;
  const Smoothed<Lane> intrinsic{exposure + Lane(exercise.payoff.constant), exposure, Lane(0), exposure};
  const Lane variance_left = mul_add(exercise.variance_slope, variance, Lane(exercise.variance_left));
  Smoothed<Lane> european{Lane(0), Lane(0), Lane(0), Lane(0)};
  european.add(
      Lane(exercise.discount_left),
      smooth(exercise.payoff, Lognormal<Lane>(mul_add(Real(-0.5), variance_left,
                                                      logarithm[itself] + Lane(exercise.growth_left)),
                                              variance_left)));
  constexpr bool heston = kind == ModelKind::heston;
  const Lane time_value = european.value - intrinsic.value;
  if constexpr (heston) european = {Lane(0), Lane(0), Lane(0), Lane(0)};
  const Lane value = intrinsic.value - european.value;

  // A call is regressed in units of the share, so that its value is bounded and no extreme path can distort
  // the fit. The rule sees a value of zero where interest and dividends favour exercising on the next date.
  const bool call = exercise.payoff.sign > 0;
  const Lane unit = call ? L::max(price, Lane(Real(1e-18))) : Lane(1);
  const Lane in_units = call ? L::reciprocal(unit) : Lane(1);
  const Lane offered =
      L::if_greater(mul_add(exercise.income_slope, price, Lane(exercise.income)), Lane(0), value * in_units);
  const Lane moneyness = call ? in_units : price;
  const Lane other = heston ? time_value * in_units : moneyness;
  if (path.program.sample_values > 0) {
    path.sink.record((sample_size * exercise.decision) + exercise_value, offered);
    path.sink.record((sample_size * exercise.decision) + other_variable, other);
    path.sink.record((sample_size * exercise.decision) + value_deflator, Lane(event.discount) * unit);
    return;
  }

  const Column<Lane> option_state = path.state.from(exercise.option_state);
  if (exercise.fresh) {
    option_state[unexercised] = path.present;
    option_state[received] = Lane(0);
    option_state[stopped_martingale] = Lane(0);
  }
  const Lane taken = exercise.rule.taken(offered, other, option_state[unexercised]);
  const bool last = exercise.output >= 0;
  if (!last && !L::any_greater(taken, Lane(0))) return;
  option_state[stopped_martingale] =
      mul_add(last ? option_state[unexercised] : taken,
              exp_bounded(logarithm[itself] - Lane(event.log_forward)), option_state[stopped_martingale]);
  option_state[unexercised] -= taken;
  option_state[received] = mul_add(taken * Lane(event.discount), value, option_state[received]);
  if (last)
    path.sink.add(std::array{option_state[received], option_state[stopped_martingale]},
                  [&](int k) { return exercise.output + k; });
  if (path.program.greeks != Greeks::none)
    differentiate_exercise<kind>(path, event, exercise, taken, intrinsic, european, logarithm);
}

}  // namespace gridstride::finance::equity
