/// Gives exact bounds on the value of an option with early exercise.
#pragma once

#include <optional>
#include <vector>

#include "finance/equity/grid/unit_put.hpp"

namespace gridstride::finance::equity::grid {

struct Bounds {
  std::optional<Sensitivities> european;
  /// The value of exercising on the best date that can be fixed today, whatever the spot is by then.
  Sensitivities forward;
  /// The value of receiving the share or the strike on the best date, and giving nothing for it.
  double most;
};

/// Returns the discounted values of Europeans, or none for one whose Fourier integral does not converge.
/// Every log strike is within `reach` of the log forward, and no value depends on the other payoffs.
std::vector<std::optional<Sensitivities>> european_values(const EquityModel& model, double expiry,
                                                          std::vector<Payoff<double>> payoffs, double reach);

Bounds bounds_of(const SpotAndCarry& market, const ExerciseSchedule& schedule, const Payoff<double>& payoff,
                 const std::optional<Sensitivities>& european);

/// Returns the value of fixing the best date of exercise today, or of never exercising. With no volatility,
/// that is the option's value.
Sensitivities best_forward(const SpotAndCarry& market, const ExerciseSchedule& schedule,
                           const Payoff<double>& payoff);

}  // namespace gridstride::finance::equity::grid
