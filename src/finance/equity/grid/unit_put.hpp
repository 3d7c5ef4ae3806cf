/// Reduces every call and put to a put with a strike of 1, so that one solution serves many strikes.
#pragma once

#include <compare>

#include "finance/equity/contract.hpp"

namespace gridstride::finance::equity::grid {

/// The holder may exercise at the first `dates` multiples of `spacing`, and at expiry.
struct ExerciseSchedule {
  double expiry;
  /// This is 0 if the holder may exercise at every instant.
  double spacing;
  int dates;
  bool today;

  [[nodiscard]] bool is_continuous() const { return spacing == 0; }
  auto operator<=>(const ExerciseSchedule&) const = default;
};

ExerciseSchedule schedule_of(const Contract& contract, double steps_per_year);

/// The put's variance follows dv = (inflow - reversion v) dt + xi sqrt(v) dW. Under Black-Scholes it stays at
/// `v0`.
struct UnitPut {
  ExerciseSchedule schedule;
  double rate;
  double dividend;
  bool is_heston = false;
  double v0 = 0;
  double inflow = 0;
  double reversion = 0;
  double xi = 0;
  double rho = 0;
  /// The variance that the model expects on average until expiry.
  double mean_variance = 0;

  [[nodiscard]] double carry() const { return rate - dividend; }
  /// Returns the standard deviation of the log spot at expiry. It has a floor, since differences over still
  /// closer nodes would be mostly rounding error.
  [[nodiscard]] double deviation() const;
};

/// A call is a put under the share's measure, with the spot and the strike exchanged, and the rate and the
/// dividend too (McDonald and Schroder 1998, Schroder 1999). Unlike the call's, that put's value is bounded.
UnitPut unit_put(const EquityModel& model, double sign, const ExerciseSchedule& schedule);

/// Returns the spot at which the unit put stands for this payoff.
double unit_spot(const Payoff<double>& payoff);

}  // namespace gridstride::finance::equity::grid
