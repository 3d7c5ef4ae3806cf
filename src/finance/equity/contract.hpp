/// Options as the engine sees them: checked, in units of today's spot, and with past fixings folded in.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "finance/equity/kernel/program.hpp"
#include "finance/equity/model.hpp"
#include "finance/exercise/regression.hpp"

namespace gridstride::finance::equity {

/// A value and its derivatives, in the order of Sensitivity.
using Sensitivities = std::array<double, sensitivity_count>;

enum class EarlyExercise { never, on_dates, any_time };

struct Barrier {
  double log_level;
  /// This is 1 for a down barrier, and -1 for an up barrier.
  double side;
  bool knocks_in;
};

struct Contract {
  /// The money for each unit of the payoff.
  double notional = 1;
  double expiry = 0;
  /// The number of observation dates. They are evenly spaced, and the last is the expiry.
  int dates = 1;
  Payoff<double> payoff{};
  Underlying underlying = Underlying::spot;
  /// A geometric average with past fixings is this power of the one over the dates to come.
  double power = 1;
  std::optional<Barrier> barrier{};
  /// This is `never` also where the rate and the dividend make early exercise worthless.
  EarlyExercise exercise = EarlyExercise::never;
  /// The value for each unit of `notional`, if nothing is left to simulate.
  std::optional<Sensitivities> known{};
  /// A trained option has one rule for each of Timeline::exercises().
  Rules rules{};
};

inline bool is_early(const Contract& contract) {
  return contract.exercise != EarlyExercise::never;
}

/// Checks the model and expands the book. `places` is empty, or has each option's file and line for messages.
std::vector<Contract> make_contracts(const EquityModel& model, std::span<const Option> book,
                                     std::span<const std::string> places = {});

/// Returns whether a price came out the same on every path, though it need not have. That of an American
/// which is exercised today must.
bool is_flat_by_chance(const Contract& contract, const Estimate& price);

Payoff<double> vanilla(double sign, double strike);

}  // namespace gridstride::finance::equity
