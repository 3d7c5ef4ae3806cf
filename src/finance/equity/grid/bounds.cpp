#include "finance/equity/grid/bounds.hpp"

#include <algorithm>
#include <cmath>

#include "finance/equity/closed_form.hpp"

namespace gridstride::finance::equity::grid {
namespace {

Sensitivities forward_value(const SpotAndCarry& market, const Payoff<double>& payoff, double time) {
  Sensitivities value{};
  value[to_shift] = value[to_shift_twice] = payoff.slope * std::exp(-market.dividend * time);
  value[worth] = value[to_shift] + (payoff.constant * std::exp(-market.rate * time));
  value[to_carry] = 0 + (time * value[to_shift]);  // never a negative zero
  value[to_discount] = 0 - (time * value[worth]);
  return value;
}

}  // namespace

Sensitivities best_forward(const SpotAndCarry& market, const ExerciseSchedule& schedule,
                           const Payoff<double>& payoff) {
  const double first = schedule.today ? 0 : schedule.spacing;
  std::vector<double> times{first, schedule.expiry};
  // The value has at most one turning point, where the interest on the strike equals the dividend.
  const double turn = std::log(market.rate * payoff.strike / market.dividend) / market.carry();
  if (turn > first && turn < schedule.expiry) {
    const double before =
        schedule.is_continuous() ? turn : schedule.spacing * std::floor(turn / schedule.spacing);
    times.insert(times.end(), {before, std::min(before + schedule.spacing, schedule.expiry)});
  }
  Sensitivities best{};
  for (const double time : times) {
    Sensitivities value = forward_value(market, payoff, time);
    // The best time moves with the spot, which gives the value a curvature.
    if (time == turn) value[to_shift_twice] *= market.rate / market.carry();
    if (value[worth] > best[worth]) best = value;
  }
  return best;
}

std::vector<std::optional<Sensitivities>> european_values(const EquityModel& model, double expiry,
                                                          std::vector<Payoff<double>> payoffs, double reach) {
  const SpotAndCarry market = spot_and_carry(model);
  std::vector<std::optional<Sensitivities>> values(payoffs.size());
  if (const auto* heston = std::get_if<Heston>(&model)) {
    // The furthest strike sets the quadrature's nodes, so one is added that is further than all.
    payoffs.push_back({.sign = 1,
                       .strike = 1,
                       .slope = 1,
                       .constant = -1,
                       .log_strike = (market.carry() * expiry) + reach});
    const std::vector<Sensitivities> together = heston_payoffs(*heston, expiry, payoffs);
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (!together.empty()) {
        values[k] = discounted(together[k], market.rate, expiry);
      } else if (const auto alone = heston_payoffs(*heston, expiry, {&payoffs[k], 1}); !alone.empty()) {
        values[k] = discounted(alone[0], market.rate, expiry);
      }
    }
  } else {
    for (std::size_t k = 0; k < values.size(); ++k) {
      const Sensitivities mean = lognormal_payoff(std::get<BlackScholes>(model), {.expiry = expiry},
                                                  Underlying::spot, 1, payoffs[k]);
      values[k] = discounted(mean, market.rate, expiry);
    }
  }
  return values;
}

Bounds bounds_of(const SpotAndCarry& market, const ExerciseSchedule& schedule, const Payoff<double>& payoff,
                 const std::optional<Sensitivities>& european) {
  const bool is_call = payoff.sign > 0;
  const double growth = std::exp(-(is_call ? market.dividend : market.rate) * schedule.expiry);
  return {.european = european,
          .forward = best_forward(market, schedule, payoff),
          .most = (is_call ? 1 : payoff.strike) * std::max(growth, 1.0)};
}

}  // namespace gridstride::finance::equity::grid
