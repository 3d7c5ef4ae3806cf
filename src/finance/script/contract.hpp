/// A scripted trade as the engines see it.
#pragma once

#include <array>
#include <memory>

#include "finance/script/language/payoff.hpp"

namespace gridstride::finance::script {

/// How an expression depends on what is still to be observed.
enum class Smoothness : std::uint8_t {
  /// It is known today.
  certain,
  /// It moves only by jumps, as a count does.
  stepwise,
  smooth,
  /// It is the least or the greatest of some smooth things. Like those, it has no chance of any exact value.
  extreme,
  /// It is anything else. It may stick at a value, as a capped sum does.
  kinked
};

/// Returns the smoothness of a sum, a difference, a product or a ratio.
Smoothness combined(Smoothness a, Smoothness b);

/// What a path does on reaching one time. Each list has positions in the payoff's own.
struct Event {
  double time;
  std::vector<int> expressions{};
  /// A payment comes as soon as it is certain, which may be long before it is made.
  std::vector<int> actions{};
};

/// A payoff, with what is known of it before any path is run.
struct Terms {
  /// `place` names the trade, for messages. Throws InputError.
  Terms(Payoff unrolled, std::string place);

  /// Returns the position among `days` of the first that is not before the time.
  [[nodiscard]] int day_at(double time) const;
  [[nodiscard]] bool has(Action::Kind kind) const;
  [[nodiscard]] bool has_decisions() const { return decision_count > 0; }

  Payoff payoff;
  std::string place;
  /// The first is today's.
  std::vector<Event> events;
  std::vector<Smoothness> smoothness;
  /// Whether an expression is a part of the condition of an action, and so tells when the trade ends.
  std::vector<bool> guards;
  /// Whether an expression is an absolute value in a ratio, as in x / abs(x), which may jump at zero.
  std::vector<bool> signs;
  /// These are the times at which the trade may pay or end.
  std::vector<double> days;
  /// For each exercise or cancellation, by its position among the actions, these are the script's own
  /// regression variables: those that it names, or else what it remembers of the path.
  std::vector<std::vector<int>> regressors;
  int decision_count = 0;
  /// These are the assets that it observes after today, in order.
  std::vector<int> assets;
  /// The last time at which it pays, or to which a rate that it observes runs.
  double horizon = 0;
  /// Whether the payoff can jump as the market moves.
  bool jumps = false;
  /// Whether it may have a kink at some fixed level, as max(x - strike, 0) has.
  bool bends = false;
  /// The largest fixed amount that only some paths pay.
  double rare_amount = 0;
};

/// A function of some variables, as a sum over a basis of their standardised values.
struct Fit {
  std::vector<double> centres{};
  std::vector<double> per_deviations{};
  std::vector<double> coefficients{};
  /// A fit that decides also has, for each coefficient, those that each quarter of its paths would give.
  std::vector<std::array<double, 4>> by_quarter{};
};

/// How a path decides on one exercise or cancellation. Amounts are in money of that day.
struct Rule {
  /// An amount that is no better than this, for whoever decides, is never taken.
  double floor = 0;
  /// They give the value of going on: where the amount is better than the floor, where it is not, and where
  /// the script does not offer it. Only the first decides, and the others serve the upper bound.
  std::array<Fit, 3> fits{};
};

/// The trade is an ordinary one unless it has `terms`. prepare() fills in the rest.
struct Contract {
  std::shared_ptr<const Terms> terms{};
  double notional = 1;
  /// There is a rule for each decision, in the order of the actions.
  std::shared_ptr<const std::vector<Rule>> rules{};
  /// For each condition that jumps, this is how widely the gap between its two sides varies.
  std::shared_ptr<const std::vector<double>> margin_scales{};
  /// What the best exercise could add to the price of a unit notional, at most.
  std::optional<Estimate> duality_gap{};
};

}  // namespace gridstride::finance::script
