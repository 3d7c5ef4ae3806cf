#include "finance/equity/step_tables.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::finance::equity {
namespace {

template <class Real>
std::pair<HestonStep<Real>, HestonSlopes<Real>> heston_step(const Heston& model, double length) {
  const auto [spot, rate, dividend, v0, kappa, theta, xi, rho] = model;
  const double x = kappa * length;
  const double decay = std::exp(-x);
  // The integral of the decay over the step.
  const double span = x > 0 ? -std::expm1(-x) / kappa : length;
  const double span_by_kappa =
      x > 1e-5 ? ((length * decay) - span) / kappa : length * length * ((x / 3) - 0.5);
  // The floors keep a variance that is stuck at zero out of denominators.
  return {{.decay = Real(decay),
           .inflow = Real(std::max(theta * kappa * span, 1e-15)),
           .spread_slope = Real(decay * span / 2),
           .spread_base = Real(std::max(theta * kappa * span * span / 4, 1e-30)),
           .leverage = Real((rho * (1 + (x / 2))) - (xi * rho * rho * length / 4)),
           .residual = Real(length * (1 - (rho * rho)) / 2)},
          {.decay_by_kappa = Real(-length * decay),
           .inflow_by_kappa = Real(theta * length * decay),
           .spread_slope_by_kappa = Real(decay * (span_by_kappa - (length * span)) / 2),
           .spread_base_by_kappa = Real(theta * span * (span + (2 * kappa * span_by_kappa)) / 4),
           .leverage_by_kappa = Real(rho * length / 2),
           .inflow_by_theta = Real(kappa * span),
           .spread_base_by_theta = Real(kappa * span * span / 4),
           .leverage_by_xi = Real(-rho * rho * length / 4),
           .leverage_by_rho = Real(1 + (x / 2) - (xi * rho * length / 2)),
           .residual_by_rho = Real(-rho * length)}};
}

}  // namespace

template <class Real>
StepTables<Real>::StepTables(const EquityModel& model, const Timeline& timeline, int count) : steps(count) {
  for (int k = 0; k < count; ++k) {
    const double length = timeline.lengths()[k];
    steps[k].log_forward = Real(market_of(model).carry() * timeline.time(k + 1));
    if (const auto* heston = std::get_if<Heston>(&model)) {
      const auto [step, slope] = heston_step<Real>(*heston, length);
      steps[k].heston = step;
      slopes.push_back(slope);
    } else {
      steps[k].black_scholes = {Real(std::sqrt(length)),
                                Real(std::get<BlackScholes>(model).volatility * std::sqrt(length))};
    }
  }
}

template struct StepTables<float>;
template struct StepTables<double>;

}  // namespace gridstride::finance::equity
