#include "finance/equity/model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/require.hpp"
#include "finance/equity/kernel/program.hpp"

namespace gridstride::finance::equity {

SpotAndCarry spot_and_carry(const EquityModel& model) {
  return std::visit([](const auto& given) { return SpotAndCarry{given.spot, given.rate, given.dividend}; },
                    model);
}

void check(const EquityModel& model) {
  const auto within = [](std::string_view name, double value, double least, double most,
                         std::string_view unit = {}) {
    require(value >= least && value <= most, "{} is {}; it must be from {} to {}{}", name, value, least, most,
            unit);
  };
  constexpr std::string_view decimal = ", as a decimal: 0.05 is 5%";
  const SpotAndCarry market = spot_and_carry(model);
  require(market.spot >= 1e-15 && market.spot <= 1e15, "spot is {}; it must be above 0, from 1e-15 to 1e15",
          market.spot);
  within("rate", market.rate, -2, 2, decimal);
  within("dividend", market.dividend, -2, 2, ", as a yield and a decimal: 0.05 is 5%");
  if (const auto* heston = std::get_if<Heston>(&model)) {
    constexpr std::string_view variance = ", as a variance: 0.04 is a volatility of 20%";
    within("v0", heston->v0, 0, 10, variance);
    within("kappa", heston->kappa, 0, 1000);
    within("theta", heston->theta, 0, 10, variance);
    within("xi", heston->xi, 0, 20, decimal);
    within("rho", heston->rho, -1, 1);
  } else {
    within("volatility", std::get<BlackScholes>(model).volatility, 0, 8, decimal);
  }
}

EquityModel simulated(EquityModel model) {
  if (auto* heston = std::get_if<Heston>(&model)) heston->rho = std::clamp(heston->rho, -0.9999, 0.9999);
  return model;
}

bool has_infinite_variance_greeks(const EquityModel& model) {
  const auto* heston = std::get_if<Heston>(&model);
  return heston != nullptr &&
         4 * heston->kappa * heston->theta < 2 * (std::numbers::sqrt2 - 1) * heston->xi * heston->xi;
}

double expected_variance(const EquityModel& model, double time) {
  const auto* heston = std::get_if<Heston>(&model);
  if (heston == nullptr) return std::pow(std::get<BlackScholes>(model).volatility, 2) * time;
  const double memory = heston->kappa * time > 0 ? -std::expm1(-heston->kappa * time) / heston->kappa : time;
  return (heston->theta * std::max(time - memory, 0.0)) + (heston->v0 * memory);
}

std::vector<EquityGreek> greeks_of(const EquityModel& model, Greeks greeks) {
  using enum EquityGreek;
  if (greeks == Greeks::none) return {};
  if (greeks == Greeks::delta) return {spot, gamma, rate, dividend};
  if (std::holds_alternative<BlackScholes>(model)) return {spot, gamma, rate, dividend, volatility};
  return {spot, gamma, rate, dividend, v0, kappa, theta, xi, rho};
}

double greek_from(std::span<const double> sensitivities, EquityGreek greek, double spot) {
  switch (greek) {
    case EquityGreek::spot:
      return sensitivities[to_shift] / spot;
    case EquityGreek::gamma:
      return (sensitivities[to_shift_twice] - sensitivities[to_shift]) / (spot * spot);
    case EquityGreek::rate:
      return sensitivities[to_carry] + sensitivities[to_discount];
    case EquityGreek::dividend:
      return 0 - sensitivities[to_carry];  // never a negative zero
    case EquityGreek::volatility:
      return sensitivities[to_parameter];
    default:
      return sensitivities[to_parameter + static_cast<int>(greek) - static_cast<int>(EquityGreek::v0)];
  }
}

}  // namespace gridstride::finance::equity
