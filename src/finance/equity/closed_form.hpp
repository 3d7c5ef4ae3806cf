#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "finance/equity/contract.hpp"
#include "montecarlo/control_variate.hpp"

namespace gridstride::finance::equity {

/// Returns the undiscounted mean of a payoff on the contract's last spot, or on this power of its geometric
/// average.
Sensitivities lognormal_payoff(const BlackScholes& model, const Contract& contract, Underlying underlying,
                               double power, const Payoff<double>& payoff);

/// Returns the undiscounted means of payoffs on the spot at one expiry, by Lewis's (2001) Fourier integral.
/// It returns none if that does not converge, as when there is no variance.
std::vector<Sensitivities> heston_payoffs(const Heston& model, double expiry,
                                          std::span<const Payoff<double>> payoffs);

/// Turns the mean of a payoff at `expiry` into its value today. It returns nothing if that is not finite.
std::optional<Sensitivities> discounted(Sensitivities mean, double rate, double expiry);

/// Returns the value of each contract that has a closed form, for each unit of its notional.
std::vector<std::optional<Sensitivities>> exact_values(const EquityModel& model,
                                                       std::span<const Contract> book);

/// The exact values times the notionals. The book has one if every contract does.
struct HeldValues {
  std::optional<Sensitivities> book;
  std::vector<std::optional<Sensitivities>> trades;
};
HeldValues held_values(const EquityModel& model, std::span<const Contract> contracts);
/// Returns the same values as prices and named Greeks.
ClosedForms closed_forms_of(const EquityModel& model, std::span<const Contract> contracts);

/// The Greeks' names in results, in the order of EquityGreek.
inline constexpr auto greek_names = std::to_array<std::string_view>(
    {"spot", "gamma", "rate", "dividend", "volatility", "v0", "kappa", "theta", "xi", "rho"});
inline EquityGreek greek_named(std::string_view name) {
  return static_cast<EquityGreek>(std::ranges::find(greek_names, name) - greek_names.begin());
}

/// A payoff that follows a contract's, and whose mean on the simulated paths is known exactly.
struct Control {
  Underlying underlying;
  Payoff<double> payoff;
  montecarlo::ControlVariate variate;
};

Control control_of(const EquityModel& model, const Contract& contract);

}  // namespace gridstride::finance::equity
