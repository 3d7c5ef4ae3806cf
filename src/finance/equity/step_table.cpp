#include "finance/equity/step_table.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::finance::equity {
namespace {

template <class Real>
HestonStep<Real> heston_step(const Heston& model, Numeraire numeraire, double length) {
  const bool share = numeraire == Numeraire::share;
  const double xi = model.xi;
  const double rho = share ? -model.rho : model.rho;
  const double kappa = share ? model.kappa - (model.rho * xi) : model.kappa;
  // The variance's drift is `source` - kappa v.
  const double source = model.kappa * model.theta;
  const double source_by_kappa = share ? 0 : model.theta;
  const double source_by_theta = share ? 1 : model.kappa;
  const double x = kappa * length;
  const double decay = std::exp(-x);
  // `span` is the integral of exp(-kappa t) over the step.
  const double span = x != 0 ? -std::expm1(-x) / kappa : length;
  const double span_by_kappa =
      std::abs(x) > 1e-5 ? ((length * decay) - span) / kappa : length * length * ((x / 3) - 0.5);
  // The floors keep a variance that is stuck at zero out of denominators.
  const double inflow = std::max(source * span, 1e-15);
  const double spread_base = std::max(source * span * span / 2, 1e-30);
  // Andersen switches branch where psi = xi² spread / mean² is 1.5. Of two such means, this takes the larger.
  const double half_sum = xi * xi * span / 3;
  const double discriminant = (half_sum * half_sum) - (xi * xi * ((span * inflow) - spread_base) / 1.5);
  return {.decay = Real(decay),
          .inflow = Real(inflow),
          .spread_slope = Real(decay * span),
          .spread_base = Real(spread_base),
          .leverage = Real((rho * (1 + (x / 2))) - (xi * rho * rho * length / 4)),
          .residual = Real(length * (1 - (rho * rho)) / 2),
          .xi = Real(xi),
          .switch_level = Real(discriminant > 0 ? (half_sum + std::sqrt(discriminant) - inflow) / decay : -1),
          .decay_by_kappa = Real(-length * decay),
          .inflow_by_kappa = Real((source_by_kappa * span) + (source * span_by_kappa)),
          .spread_slope_by_kappa = Real(decay * (span_by_kappa - (length * span))),
          .spread_base_by_kappa = Real(span * ((source_by_kappa * span / 2) + (source * span_by_kappa))),
          .leverage_by_kappa = Real(rho * length / 2),
          .inflow_by_theta = Real(source_by_theta * span),
          .spread_base_by_theta = Real(source_by_theta * span * span / 2),
          .leverage_by_xi = Real(-rho * rho * length / 4),
          .leverage_by_rho = Real(1 + (x / 2) - (xi * rho * length / 2)),
          .residual_by_rho = Real(-rho * length)};
}

}  // namespace

template <class Real>
Step<Real> make_step(const EquityModel& model, Numeraire numeraire, double length) {
  if (const auto* heston = std::get_if<Heston>(&model))
    return {.heston = heston_step<Real>(*heston, numeraire, length)};
  return {.black_scholes = {Real(std::sqrt(length)),
                            Real(std::get<BlackScholes>(model).volatility * std::sqrt(length))}};
}

template Step<float> make_step(const EquityModel&, Numeraire, double);
template Step<double> make_step(const EquityModel&, Numeraire, double);

}  // namespace gridstride::finance::equity
