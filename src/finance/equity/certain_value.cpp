#include "finance/equity/certain_value.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gridstride::finance::equity {
namespace {

/// Levels that differ by less than this, in units of the spot, differ only by rounding.
constexpr double tie = 1e-13;

bool is_knocked_out(const SpotAndCarry& market, const Contract& contract) {
  if (!contract.barrier) return false;
  const auto [log_level, side, knocks_in] = *contract.barrier;
  const double last = market.carry() * contract.expiry;
  const bool touched = std::min(side * last, side * last / contract.dates) - (side * log_level) <= tie;
  return touched != knocks_in;
}

}  // namespace

bool has_no_volatility(const EquityModel& model) {
  const auto* heston = std::get_if<Heston>(&model);
  return heston != nullptr ? heston->v0 == 0 && heston->kappa * heston->theta == 0
                           : std::get<BlackScholes>(model).volatility == 0;
}

Sensitivities certain_value(const EquityModel& model, const Contract& contract) {
  const SpotAndCarry market = spot_and_carry(model);
  const Payoff<double>& payoff = contract.payoff;
  const auto [level, time] = forward_level(market, contract);
  const double money = payoff.sign * (level - payoff.strike);
  Sensitivities known{};
  if (money < -tie * level || is_knocked_out(market, contract)) return known;
  const bool at_strike = money <= tie * level;
  const double discount = std::exp(-market.rate * contract.expiry);
  const double exposure = (at_strike ? 0.5 : 1) * discount * payoff.slope * level;
  if (!at_strike) known[worth] = exposure + (discount * payoff.constant);
  known[to_shift] = exposure * contract.power;
  known[to_shift_twice] = known[to_shift] * contract.power;
  known[to_carry] = exposure * time;
  known[to_discount] = -contract.expiry * known[worth];
  if (at_strike && contract.dates > 0 && std::holds_alternative<BlackScholes>(model)) {
    // At the strike, the value grows in proportion to the volatility.
    const double n = contract.underlying == Underlying::spot ? 1 : contract.dates;
    known[to_parameter] =
        2 * std::abs(exposure) * std::sqrt(contract.power * time * (2 * n + 1) / (6 * n * std::numbers::pi));
  }
  return known;
}

}  // namespace gridstride::finance::equity
