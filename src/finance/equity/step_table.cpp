#include "finance/equity/step_table.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::finance::equity {
namespace {

/// Heston's model in the measure of one numeraire. The variance's drift is `source` - kappa v.
struct Dynamics {
  Dynamics(const Heston& model, Numeraire numeraire)
      : kappa(model.kappa),
        source(model.kappa * model.theta),
        xi(model.xi),
        rho(model.rho),
        source_by_kappa(model.theta),
        source_by_theta(model.kappa) {
    if (numeraire != Numeraire::share) return;
    kappa -= rho * xi;
    rho = -rho;
    source_by_kappa = 0;
    source_by_theta = 1;
  }

  /// Returns the integral of exp(-kappa t) over a step.
  [[nodiscard]] double span(double length) const {
    return kappa * length != 0 ? -std::expm1(-kappa * length) / kappa : length;
  }

  double kappa;
  double source;
  double xi;
  double rho;
  double source_by_kappa;
  double source_by_theta;
};

template <class Real>
VarianceStep<Real> variance_step(const Dynamics& dynamics, double length) {
  const double xi = dynamics.xi;
  const double rho = dynamics.rho;
  const double x = dynamics.kappa * length;
  const double decay = std::exp(-x);
  const double span = dynamics.span(length);
  // The floors keep a variance that is stuck at zero out of denominators.
  const double inflow = std::max(dynamics.source * span, 1e-15);
  const double spread_base = std::max(dynamics.source * span * span / 2, 1e-30);
  const double leverage = (rho * (1 + (x / 2))) - (xi * rho * rho * length / 4);
  // Andersen switches branch where psi = xi² spread / mean² is 1.5. Of two such means, this takes the larger.
  const double half_sum = xi * xi * span / 3;
  const double discriminant = (half_sum * half_sum) - (xi * xi * ((span * inflow) - spread_base) / 1.5);
  const bool switches = discriminant > 0;
  return {.decay = Real(decay),
          .inflow = Real(inflow),
          .twice_spread_slope = Real(2 * decay * span),
          .twice_spread_base = Real(2 * spread_base),
          .xi = Real(xi),
          .leverage = Real(leverage),
          .slope = Real(switches ? leverage / xi : 0),
          .switch_level = Real(switches ? (half_sum + std::sqrt(discriminant) - inflow) / decay : -1)};
}

template <class Real>
HestonStep<Real> heston_step(const Dynamics& dynamics, double length) {
  const auto [kappa, source, xi, rho, source_by_kappa, source_by_theta] = dynamics;
  const double x = kappa * length;
  const double decay = std::exp(-x);
  const double span = dynamics.span(length);
  const double span_by_kappa =
      std::abs(x) > 1e-5 ? ((length * decay) - span) / kappa : length * length * ((x / 3) - 0.5);
  const double residual = length * (1 - (rho * rho)) / 2;
  return {.variance = variance_step<Real>(dynamics, length),
          .residual = Real(residual),
          .root_residual = Real(std::sqrt(residual)),
          .leverage_by_rho = Real(1 + (x / 2) - (xi * rho * length / 2)),
          .log_root_residual_by_rho = Real(-rho / (1 - (rho * rho))),
          .decay_by_kappa = Real(-length * decay),
          .inflow_by_kappa = Real((source_by_kappa * span) + (source * span_by_kappa)),
          .spread_slope_by_kappa = Real(decay * (span_by_kappa - (length * span))),
          .spread_base_by_kappa = Real(span * ((source_by_kappa * span / 2) + (source * span_by_kappa))),
          .leverage_by_kappa = Real(rho * length / 2),
          .inflow_by_theta = Real(source_by_theta * span),
          .spread_base_by_theta = Real(source_by_theta * span * span / 2),
          .leverage_by_xi = Real(-rho * rho * length / 4)};
}

/// Returns a `share` of a parameter's `scale`. A parameter too near zero to move down that far moves up on
/// both sides, and by half as much, since such a difference has a bias of first order.
double bump_width(double parameter, double scale, double share) {
  const double width = std::abs(share) * scale;
  return parameter >= width ? share * scale : width / 2;
}

}  // namespace

template <class Real>
Step<Real> make_step(const EquityModel& model, Numeraire numeraire, double length) {
  if (const auto* heston = std::get_if<Heston>(&model))
    return {.heston = heston_step<Real>(Dynamics(*heston, numeraire), length)};
  return {.black_scholes = {Real(std::sqrt(length)),
                            Real(std::get<BlackScholes>(model).volatility * std::sqrt(length))}};
}

Companions::Companions(const Heston& model, Numeraire numeraire, double share)
    : model_(model), numeraire_(numeraire) {
  constexpr double least_rate = 0.05;
  const double least_variance = std::max({model.v0, model.theta, 1e-3}) / 10;
  const double kappa_scale = std::max(model.kappa, least_rate);
  const double theta_scale = std::max(model.theta, least_variance);
  widths_ = {bump_width(model.v0, std::max(model.v0, least_variance), share),
             bump_width(model.kappa, kappa_scale, share),
             numeraire == Numeraire::share
                 ? bump_width(model.kappa * model.theta, kappa_scale * theta_scale, share)
                 : bump_width(model.theta, theta_scale, share),
             bump_width(model.xi, std::max(model.xi, least_rate), share)};
}

template <class Real>
Bumps<Real> Companions::bumps() const {
  Bumps<Real> bumps{.v0 = Real(model_.v0 + widths_[0]), .inverse_widths = {}};
  std::ranges::transform(widths_, bumps.inverse_widths.begin(), [](double width) { return Real(1 / width); });
  return bumps;
}

template <class Real>
CompanionSteps<Real> Companions::steps(double length) const {
  const auto [by_v0, by_kappa, by_theta, by_xi] = widths_;
  const auto moved = [&](double Heston::* parameter, double width) {
    Heston model = model_;
    model.*parameter += width;
    return variance_step<Real>(Dynamics(model, numeraire_), length);
  };
  Dynamics with_source(model_, numeraire_);
  with_source.source += with_source.source_by_theta * by_theta;
  return {.kappa = moved(&Heston::kappa, by_kappa),
          .theta = variance_step<Real>(with_source, length),
          .xi = moved(&Heston::xi, by_xi)};
}

template Step<float> make_step(const EquityModel&, Numeraire, double);
template Step<double> make_step(const EquityModel&, Numeraire, double);
template Bumps<float> Companions::bumps() const;
template Bumps<double> Companions::bumps() const;
template CompanionSteps<float> Companions::steps(double) const;
template CompanionSteps<double> Companions::steps(double) const;

}  // namespace gridstride::finance::equity
