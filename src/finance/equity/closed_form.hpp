#pragma once

#include <optional>
#include <span>
#include <vector>

#include "finance/equity/contract.hpp"

namespace gridstride::finance::equity {

/// Undiscounted: the mean of a payoff on the contract's last spot, or on this power of its geometric average.
Sensitivities lognormal_payoff(const BlackScholes& model, const Contract& contract, Underlying underlying,
                               double power, const Payoff<double>& payoff);

/// Undiscounted: the means of payoffs on the spot at one expiry, by Lewis's Fourier integral. Empty if that
/// does not converge, as when there is no variance.
std::vector<Sensitivities> heston_payoffs(const Heston& model, double expiry,
                                          std::span<const Payoff<double>> payoffs);

/// A payoff that follows a contract's, and whose mean on the simulated paths is known exactly.
struct Control {
  Underlying underlying;
  Payoff<double> payoff;
  double mean;
};

/// Under Heston, a contract with early exercise has Holding::stopped_martingale instead, and only the mean
/// counts.
Control control_of(const EquityModel& model, const Contract& contract);

}  // namespace gridstride::finance::equity
