/// What a script observes and what it pays: its times, its past fixings, its observables and its actions.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "finance/script/language/builder.hpp"

namespace gridstride::finance::script::language {

class Market {
 public:
  Market(const Script& script, const Setting& setting, Builder& builder, Progress& progress);

  /// Returns the years from today to a date, Act/365.
  [[nodiscard]] double time_of(Date date) const;

  Value spot(std::optional<std::string_view> asset, double time);
  Value bond(double time, double maturity);
  Value rate(double time, double start, double end);
  Value swap_rate(double time, double tenor);

  /// Records a call that is made under the builder's guard.
  void act(Action::Kind kind, Value amount, double time, std::span<const Value> regressors);

  /// Moves the observables and the actions to a payoff, with warnings of fixings that were never used.
  void finish(Payoff& payoff);

 private:
  struct Fixing {
    const ScriptFixing* given = nullptr;
    /// It is the first thing that the fixing was taken for.
    std::optional<Observable> use{};
  };

  double snapped(double time);
  [[nodiscard]] int asset_named(std::string_view name) const;
  [[nodiscard]] std::string name_of(const Observable& observable) const;
  [[nodiscard]] std::string label(double time) const;
  Fixing* fixing_of(const Observable& observable);
  double past(const Observable& observable);
  Value observe(const Observable& observable);
  void check_known(Value value, double time, std::string_view what, std::string_view call) const;

  const Setting& setting_;
  Builder& builder_;
  Progress& progress_;
  std::set<double> times_{0.0};
  std::multimap<double, Fixing> fixings_;
  std::map<Observable, Value> observed_;
  std::vector<Observable> observables_;
  std::vector<Action> actions_;
};

}  // namespace gridstride::finance::script::language
