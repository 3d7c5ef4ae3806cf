/// A payoff that is written as a script. docs/reference/scripts.md defines the language and gives the
/// methods.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gridstride/curve.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride {

/// A named constant of a script. The script sees a date as a time in years from today, Act/365.
struct ScriptTerm {  // NOLINT(misc-no-recursion): a list holds terms
  std::variant<double, bool, Date, std::string, std::vector<ScriptTerm>> value{};
};

/// What a script would have observed on a day that has passed.
struct ScriptFixing {
  /// It is an asset's name, or "rate", or a swap rate's tenor such as "10Y". It may be empty if the script
  /// observes only one thing on that day.
  std::string name{};
  /// It is a date, or a negative time in years.
  std::variant<double, Date> when{};
  double value = 0;
};

struct Script {
  std::string text{};
  /// Messages name a place in the script as `file:line`, where the text starts on `first_line`.
  std::string file = "script";
  int first_line = 1;
  std::map<std::string, ScriptTerm> terms{};
  /// These come before the market's own closes and fixings.
  std::vector<ScriptFixing> fixings{};
};

/// What a scripted trade does on one day on which it may pay or end.
struct ExpectedCashFlow {
  /// The time is in years. There is a date if the market has one.
  double time = 0;
  std::optional<Date> date{};
  /// The present value of that day's payments, times the notional. These add up to the trade's price.
  Estimate value{};
  /// The value over today's discount factor, which is the mean payment in that day's forward measure.
  Estimate amount{};
  /// The chance that the trade ends on that day, after which it can pay nothing more. These add up to 1.
  Estimate ending{};
};

}  // namespace gridstride
