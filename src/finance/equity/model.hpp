#pragma once

#include <span>
#include <utility>
#include <vector>

#include "gridstride/equity.hpp"

namespace gridstride::finance::equity {

/// What both models have.
struct Market {
  double spot;
  double rate;
  double dividend;

  [[nodiscard]] double carry() const { return rate - dividend; }
};

Market market_of(const EquityModel& model);

/// Throws InputError naming the parameter.
void check(const EquityModel& model);

/// The model that paths follow. The Greeks need some of the price's noise to be independent of the variance,
/// so Heston's correlation stays a little short of ±1.
EquityModel simulated(EquityModel model);

/// Where 4 kappa theta / xi² is below 2 sqrt(2) - 2, the derivative of a path of the variance has itself an
/// infinite variance, and its mean over paths has no meaningful error.
bool has_wild_derivatives(const EquityModel& model);

/// The expected integral of the variance over a time, as a constant and a multiple of Heston's at its start.
std::pair<double, double> expected_variance(const EquityModel& model, double time);

/// Replayed draws need not be normal, so no control has a known mean on them.
inline bool is_controlled(const Simulation& simulation) {
  return simulation.control_variates && !simulation.normals;
}

/// Those that `greeks` asks for, in order.
std::vector<EquityGreek> greeks_of(const EquityModel& model, Greeks greeks);

/// From derivatives in the order of Sensitivity.
double greek_from(std::span<const double> sensitivities, EquityGreek greek, double spot);

}  // namespace gridstride::finance::equity
