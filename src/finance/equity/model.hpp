#pragma once

#include <array>
#include <span>
#include <vector>

#include "gridstride/equity.hpp"

namespace gridstride::finance::equity {

/// The parameters that Black-Scholes and Heston have in common.
struct SpotAndCarry {
  double spot;
  double rate;
  double dividend;

  [[nodiscard]] double carry() const { return rate - dividend; }
};

/// Heston's other parameters, in the order of their Sensitivity.
inline constexpr std::array heston_parameters{&Heston::v0, &Heston::kappa, &Heston::theta, &Heston::xi,
                                              &Heston::rho};

SpotAndCarry spot_and_carry(const EquityModel& model);

/// Throws InputError, naming the parameter, if one is out of range.
void check(const EquityModel& model);

/// Returns the model that is simulated. The Greeks need some of the price's noise to be independent of the
/// variance, so Heston's correlation is kept a little short of ±1.
EquityModel simulated(EquityModel model);

/// Whether the model is Heston with 4 kappa theta / xi² below 2 sqrt(2) - 2. The pathwise derivative of the
/// variance then has infinite variance, so its mean over paths has no meaningful standard error.
bool has_infinite_variance_greeks(const EquityModel& model);

/// Returns the variance that the log spot is expected to have at `time`.
double expected_variance(const EquityModel& model, double time);

/// Whether a run's errors will be so small that its steps and finite differences must be shorter than usual.
inline bool is_precise(const Simulation& simulation) {
  return simulation.target_error || simulation.paths > 1 << 19 || simulation.sampler == Sampler::sobol;
}

/// Returns the share of itself by which a parameter is bumped, where a Greek is a central difference. Its
/// bias goes as the square of that, and here its variance as the inverse.
inline double bump_share(const Simulation& simulation) {
  return is_precise(simulation) ? 0.02 : 0.05;
}

/// Returns the Greeks that `greeks` asks for under this model, in the order of the results.
std::vector<EquityGreek> greeks_of(const EquityModel& model, Greeks greeks);

/// Computes one Greek from derivatives that are laid out in the order of Sensitivity.
double greek_from(std::span<const double> sensitivities, EquityGreek greek, double spot);

}  // namespace gridstride::finance::equity
