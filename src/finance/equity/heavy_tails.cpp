#include "finance/equity/heavy_tails.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::finance::equity {
namespace {

/// The expectation of a power of the spot over its forward, as exp(`constant` + `slope` × the variance).
struct AffineMoment {
  double constant = 0;
  double slope = 0;

  [[nodiscard]] double logarithm(const Heston& model) const { return constant + (slope * model.v0); }

  /// Adds an earlier stretch of time over which the log return counts `power` times. It integrates Heston's
  /// Riccati equation by the classical Runge-Kutta method.
  void extend(const Heston& model, double power, double time) {
    const double linear = (model.rho * model.xi * power) - model.kappa;
    const auto rate = [&](double b) {
      return (power * (power - 1) / 2) + (b * (linear + (model.xi * model.xi * b / 2)));
    };
    const double steps = std::ceil(16 * time * (std::abs(linear) + (model.xi * power) + 0.1));
    const double h = time / steps;
    for (int step = 0; step < steps; ++step) {
      const double k1 = rate(slope);
      const double k2 = rate(slope + (h * k1 / 2));
      const double k3 = rate(slope + (h * k2 / 2));
      constant += model.kappa * model.theta * h * (slope + (h * (k1 + k2 + k3) / 6));
      slope += h * (k1 + (2 * (k2 + k3)) + rate(slope + (h * k3))) / 6;
    }
  }
};

/// Black-Scholes is Heston with a constant variance.
Heston as_heston(const EquityModel& model) {
  if (const auto* heston = std::get_if<Heston>(&model)) return *heston;
  const auto [spot, rate, dividend, volatility] = std::get<BlackScholes>(model);
  return {.spot = spot, .rate = rate, .dividend = dividend, .v0 = volatility * volatility};
}

/// Returns the time from which the third moment of the spot over its forward is above 20, or `horizon`. Under
/// Black-Scholes that is where the variance of the logarithm reaches 1.
double heavy_tail_time(const Heston& model, double horizon) {
  constexpr double day = 1.0 / 365;
  AffineMoment moment;
  for (int days = 0; days * day < horizon; ++days) {
    moment.extend(model, 3, day);
    if (!(moment.logarithm(model) < 3)) return days * day;
  }
  return horizon;
}

/// Returns the logarithm of a geometric average's mean over its value on the forward's path.
double geometric_convexity(const Heston& model, const Contract& asian) {
  AffineMoment moment;
  for (int later = 1; later <= asian.dates; ++later)
    moment.extend(model, asian.power * later / asian.dates, asian.expiry / asian.dates);
  return moment.logarithm(model);
}

/// Returns the value of receiving an Asian's average for its strike.
Sensitivities asian_forward(const EquityModel& model, const Contract& asian) {
  const SpotAndCarry market = spot_and_carry(model);
  const double discount = std::exp(-market.rate * asian.expiry);
  const auto [level, time] = forward_level(market, asian);
  Sensitivities forward{};
  double mean = discount * level;
  if (asian.underlying == Underlying::geometric) {
    const Heston heston = as_heston(model);
    mean *= std::exp(geometric_convexity(heston, asian));
    for (std::size_t k = 0; k < heston_parameters.size(); ++k) {
      constexpr double bump = 1e-6;
      std::array ends{heston, heston};
      ends[0].*heston_parameters[k] -= bump;
      ends[1].*heston_parameters[k] += bump;
      forward[to_parameter + k] =
          mean * (geometric_convexity(ends[1], asian) - geometric_convexity(ends[0], asian)) / (2 * bump);
    }
    if (std::holds_alternative<BlackScholes>(model)) forward[to_parameter] *= 2 * std::sqrt(heston.v0);
  }
  forward[worth] = mean + (discount * asian.payoff.constant);
  forward[to_shift] = asian.power * mean;
  forward[to_shift_twice] = asian.power * forward[to_shift];
  forward[to_carry] = time * mean;
  forward[to_discount] = -asian.expiry * forward[worth];
  return forward;
}

}  // namespace

void bound_heavy_tails(const EquityModel& model, std::span<Contract> book) {
  const Heston heston = as_heston(model);
  const double from = heavy_tail_time(heston, std::ranges::max(book, {}, &Contract::expiry).expiry);
  for (Contract& contract : book) {
    if (!is_simulated(contract) || contract.expiry <= from) continue;
    contract.heavy_tail = true;
    const auto& barrier = contract.barrier;
    const bool capped = barrier && barrier->side < 0 && !barrier->knocks_in;
    if (contract.payoff.slope <= 0 || capped) continue;
    // With the share as numeraire the variance grows at the rate rho xi - kappa, and f32 must hold its
    // square.
    const bool overflows = ((heston.rho * heston.xi) - heston.kappa) * contract.expiry > 22;
    if (contract.underlying == Underlying::spot && !overflows) {
      contract.numeraire = Numeraire::share;
    } else if (!barrier) {
      contract.forward = kept_apart(asian_forward(model, contract));
      contract.payoff = vanilla(-1, contract.payoff.strike);
    }
  }
}

Contract on_reciprocal(const Contract& call) {
  const double strike = call.payoff.strike;
  Contract put = call;
  put.payoff = {.sign = -1,
                .strike = strike > 0 ? 1 / strike : 1e18,
                .slope = -strike,
                .constant = 1,
                .log_strike = -call.payoff.log_strike};
  if (auto& barrier = put.barrier) barrier = {-barrier->log_level, -barrier->side, barrier->knocks_in};
  return put;
}

Sensitivities from_reciprocal(const EquityModel& model, const Sensitivities& put) {
  // The call is the spot times the put, and a shift of the log spot is the opposite shift of its reciprocal.
  Sensitivities call = put;
  call[to_shift] = put[worth] - put[to_shift];
  call[to_shift_twice] = put[worth] - (2 * put[to_shift]) + put[to_shift_twice];
  call[to_carry] = -put[to_carry] - put[to_discount];
  if (const auto* heston = std::get_if<Heston>(&model)) {
    // The put's parameters are v0, kappa - rho xi, kappa theta, xi and -rho (see make_step()).
    const double* by = &put[to_parameter];
    const bool bumped = has_infinite_variance_greeks(model);
    // The companions for kappa and xi move the call's own parameters (see Companions).
    const double by_reversion = bumped ? by[1] - (heston->theta * by[2]) : by[1];
    const std::array by_parameter{by[0], by_reversion + (heston->theta * by[2]), heston->kappa * by[2],
                                  bumped ? by[3] : by[3] - (heston->rho * by_reversion),
                                  -by[4] - (heston->xi * by_reversion)};
    std::ranges::copy(by_parameter, call.begin() + to_parameter);
  }
  return call;
}

}  // namespace gridstride::finance::equity
