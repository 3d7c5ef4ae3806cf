/// Options as the engine sees them: checked, in units of today's spot, and with past fixings folded in.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "finance/equity/kernel/program.hpp"
#include "finance/equity/model.hpp"

namespace gridstride::finance::equity {

/// A value and its derivatives, in the order of Sensitivity.
using Sensitivities = std::array<double, sensitivity_count>;

/// A value that few contracts have. It is kept apart, since it is as large as all the rest of one.
using RareValue = std::shared_ptr<const Sensitivities>;
inline RareValue kept_apart(const std::optional<Sensitivities>& value) {
  return value ? std::make_shared<const Sensitivities>(*value) : nullptr;
}

enum class EarlyExercise { never, on_dates, any_time };

/// The asset in whose units a payoff is simulated.
enum class Numeraire { bank_account, share };

/// Returns the market that a path follows. With the share as numeraire it follows the spot's reciprocal, for
/// which the rate and the dividend yield change places.
inline SpotAndCarry market_in(const EquityModel& model, Numeraire numeraire) {
  SpotAndCarry market = spot_and_carry(model);
  if (numeraire == Numeraire::share) std::swap(market.rate, market.dividend);
  return market;
}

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
  RareValue known{};
  /// If a grid gave that value, this is the estimate of its error.
  std::optional<double> grid_error{};

  /// The rest is set by bound_heavy_tails(). With a heavy tail, the spot is no use as a control variate.
  bool heavy_tail = false;
  Numeraire numeraire = Numeraire::bank_account;
  /// For a call that is simulated as a put, this is the value of the difference.
  RareValue forward{};
};

inline bool is_early(const Contract& contract) {
  return contract.exercise != EarlyExercise::never;
}

inline bool is_simulated(const Contract& contract) {
  return !contract.known && !is_early(contract);
}

/// A contract's underlying on the path of the forward.
struct ForwardLevel {
  double level;
  /// The derivative of the level's logarithm by the carry.
  double time;
};
ForwardLevel forward_level(const SpotAndCarry& market, const Contract& contract);

/// Whether an option has terms that this engine lacks, and that of finance/assets has.
bool needs_a_market(const Option& option);

/// Checks the model and expands the book. `places` is empty, or has each option's file and line for messages.
std::vector<Contract> make_contracts(const EquityModel& model, std::span<const Option> book,
                                     std::span<const std::string> places = {});

Payoff<double> vanilla(double sign, double strike);

}  // namespace gridstride::finance::equity
