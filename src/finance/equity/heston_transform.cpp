/// Computes Heston prices and Greeks of Europeans and digitals by the Fourier integral of Lewis (2001).
#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <complex>
#include <numbers>

#include "finance/equity/closed_form.hpp"

namespace gridstride::finance::equity {
namespace {

using Complex = std::complex<double>;

/// Returns log E[(S / F)^(1/2 + iu)], in a form that crosses no branch cut and does not divide by xi.
Complex log_transform(const Heston& model, double expiry, double u) {
  const double half_decay = -((u * u) + 0.25) / 2;
  const double xi2 = model.xi * model.xi;
  const Complex beta = model.kappa - (model.rho * model.xi * Complex(0.5, u));
  const Complex d = std::sqrt((beta * beta) - (2 * half_decay * xi2));
  const Complex x = d * expiry;
  const Complex span =
      expiry * (std::abs(x) < 1e-3 ? 1.0 - x * (0.5 - x * (1.0 / 6 - x / 24.0)) : (1.0 - std::exp(-x)) / x);
  const Complex root = 2 * half_decay / (beta + d);
  const Complex w = xi2 * root * span / 2.0;
  const Complex log_ratio =
      std::abs(w) < 1e-3 ? 1.0 - w * (0.5 - w * (1.0 / 3 - w / 4.0)) : std::log(1.0 + w) / w;
  return (model.v0 * half_decay * span / (1.0 + w)) +
         (model.kappa * model.theta * root * (expiry - (span * log_ratio)));
}

struct Node {
  double u;
  /// The transform times the node's weight, and the derivatives of its logarithm by the parameters.
  Complex weight;
  std::array<Complex, heston_parameters.size()> log_by;
};

Node make_node(const Heston& model, double expiry, double u, double weight) {
  Node node{
      u, std::exp(log_transform(model, expiry, u)) * (weight / (std::numbers::pi * ((u * u) + 0.25))), {}};
  for (std::size_t k = 0; k < heston_parameters.size(); ++k) {
    constexpr double bump = 1e-5;
    Heston up = model;
    Heston down = model;
    up.*heston_parameters[k] += bump;
    down.*heston_parameters[k] -= bump;
    node.log_by[k] = (log_transform(up, expiry, u) - log_transform(down, expiry, u)) / (2 * bump);
  }
  return node;
}

/// Returns Gauss-Legendre nodes that serve log strikes within `reach` of the log forward, or none if too many
/// are needed. Each panel is short near the poles at ±i/2, and the integrand turns and decays little over it.
std::vector<Node> make_nodes(const Heston& model, double expiry, double reach) {
  using Rule = boost::math::quadrature::gauss<double, 20>;
  constexpr std::size_t most_panels = 4000;
  constexpr double most_change = 16;
  std::vector<double> ends{0};
  for (Complex start = log_transform(model, expiry, 0); start.real() > -36;) {
    double width = std::min(1 + ends.back(), most_change / reach);
    while (std::abs(log_transform(model, expiry, ends.back() + width) - start) > most_change) width /= 2;
    ends.push_back(ends.back() + width);
    start = log_transform(model, expiry, ends.back());
    if (ends.size() > most_panels || ends.back() > 1e9) return {};
  }
  std::vector<Node> nodes;
  for (std::size_t panel = 1; panel < ends.size(); ++panel) {
    const double half = (ends[panel] - ends[panel - 1]) / 2;
    for (std::size_t k = 0; k < Rule::abscissa().size(); ++k) {
      for (const double side : {-1, 1})
        nodes.push_back(make_node(model, expiry, ends[panel] - half + (side * half * Rule::abscissa()[k]),
                                  half * Rule::weights()[k]));
    }
  }
  return nodes;
}

/// Values a payoff from Lewis's integral for E[min(S, K)], or a digital from its derivative by the strike.
Sensitivities integrate(std::span<const Node> nodes, double log_forward, const Payoff<double>& payoff) {
  const bool digital = payoff.slope == 0;
  Sensitivities sum{};
  for (const Node& node : payoff.strike > 0 ? nodes : nodes.first(0)) {
    const Complex s(0.5, node.u);
    const Complex term = node.weight * std::exp(s * (log_forward - payoff.log_strike)) *
                         (digital ? payoff.sign * (1.0 - s) : -payoff.strike);
    sum[worth] += term.real();
    sum[to_shift] += (term * s).real();
    sum[to_shift_twice] += (term * s * s).real();
    for (std::size_t k = 0; k < heston_parameters.size(); ++k)
      sum[to_parameter + k] += (term * node.log_by[k]).real();
  }
  if (payoff.sign > 0) {
    for (const Sensitivity each : {worth, to_shift, to_shift_twice})
      sum[each] += payoff.slope * std::exp(log_forward);
  }
  if ((payoff.sign > 0) != (payoff.strike > 0)) sum[worth] += payoff.constant;
  sum[worth] = std::max(sum[worth], 0.0);
  return sum;
}

}  // namespace

std::vector<Sensitivities> heston_payoffs(const Heston& model, double expiry,
                                          std::span<const Payoff<double>> payoffs) {
  const double log_forward = (model.rate - model.dividend) * expiry;
  double reach = 1e-6;
  for (const Payoff<double>& payoff : payoffs) {
    if (payoff.strike > 0) reach = std::max(reach, std::abs(log_forward - payoff.log_strike));
  }
  const std::vector<Node> nodes = make_nodes(model, expiry, reach);
  std::vector<Sensitivities> values;
  if (nodes.empty()) return values;
  for (const Payoff<double>& payoff : payoffs) {
    Sensitivities& value = values.emplace_back(integrate(nodes, log_forward, payoff));
    value[to_carry] = expiry * value[to_shift];
  }
  return values;
}

}  // namespace gridstride::finance::equity
