#include "finance/equity/grid/unit_put.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::finance::equity::grid {

ExerciseSchedule schedule_of(const Contract& contract, double steps_per_year) {
  const double expiry = contract.expiry;
  if (contract.exercise == EarlyExercise::on_dates)
    return {
        .expiry = expiry, .spacing = expiry / contract.dates, .dates = contract.dates - 1, .today = false};
  if (steps_per_year == 0) return {.expiry = expiry, .spacing = 0, .dates = 0, .today = true};
  const int dates = std::max(static_cast<int>(std::ceil((expiry * steps_per_year) - 1e-3)) - 1, 0);
  return {.expiry = expiry, .spacing = 1 / steps_per_year, .dates = dates, .today = true};
}

double UnitPut::deviation() const {
  return std::max(std::sqrt(mean_variance * schedule.expiry), 1e-4);
}

UnitPut unit_put(const EquityModel& model, double sign, const ExerciseSchedule& schedule) {
  const SpotAndCarry market = spot_and_carry(model);
  UnitPut put{.schedule = schedule, .rate = market.rate, .dividend = market.dividend};
  if (const auto* heston = std::get_if<Heston>(&model)) {
    put.is_heston = true;
    put.v0 = heston->v0;
    put.inflow = heston->kappa * heston->theta;
    put.reversion = heston->kappa;
    put.xi = heston->xi;
    put.rho = heston->rho;
  } else {
    put.v0 = std::pow(std::get<BlackScholes>(model).volatility, 2);
  }
  put.mean_variance = expected_variance(model, schedule.expiry) / schedule.expiry;
  if (sign > 0) {
    std::swap(put.rate, put.dividend);
    put.reversion -= put.rho * put.xi;
    put.rho = -put.rho;
  }
  return put;
}

double unit_spot(const Payoff<double>& payoff) {
  const double strike = std::max(payoff.strike, 1e-12);
  return payoff.sign > 0 ? strike : 1 / strike;
}

}  // namespace gridstride::finance::equity::grid
