/// Options as the engine sees them: checked, in units of today's spot, and with past fixings folded in.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "finance/equity/model.hpp"
#include "finance/equity/program.hpp"
#include "finance/regression.hpp"

namespace gridstride::finance::equity {

/// In the order of Sensitivity.
using Sensitivities = std::array<double, sensitivity_count>;

enum class EarlyExercise { never, on_dates, any_time };

struct Barrier {
  double log_level;
  /// 1 for down, -1 for up.
  double side;
  bool knocks_in;
};

struct Contract {
  /// The money for each unit of the payoff.
  double notional = 1;
  double expiry = 0;
  /// Evenly spaced, ending at the expiry.
  int dates = 1;
  Payoff<double> payoff{};
  Underlying underlying = Underlying::spot;
  /// As Settlement::power.
  double power = 1;
  std::optional<Barrier> barrier{};
  /// `never` also where the market makes it never worth while.
  EarlyExercise exercise = EarlyExercise::never;
  /// For each unit of `notional`, if nothing is left to simulate.
  std::optional<Sensitivities> known{};
  /// Once trained, one for each of Timeline::choices().
  Rules rules{};
};

inline bool is_early(const Contract& contract) {
  return contract.exercise != EarlyExercise::never;
}

/// Throws InputError naming the option.
Contract make_contract(const Market& market, const Option& option);
/// Checks the model too.
std::vector<Contract> make_contracts(const EquityModel& model, std::span<const Option> book);

/// Whether its price came out the same on every path, though it need not. An option that is exercised today
/// must.
bool is_flat_by_chance(const Contract& contract, const Estimate& price);

Payoff<double> vanilla(double sign, double strike);

}  // namespace gridstride::finance::equity
