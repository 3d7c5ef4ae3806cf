/// Writes into a graph what one trade does along a path.
#pragma once

#include "finance/script/expressions.hpp"

namespace gridstride::finance::script {

/// Where a trade's results lie among a run's outputs. A day has the value of its payments, and then the
/// chance of ending. Each fault site then has the chance of a fault there.
struct TradeOutputs {
  int days = 0;
  int faults = 0;
  std::vector<FaultSite> fault_sites{};

  [[nodiscard]] int end() const { return faults + static_cast<int>(fault_sites.size()); }
};

/// Returns the most outputs that a trade's TradeOutputs can have.
int most_outputs(const Terms& terms);

/// A chance to exercise or cancel, on a path.
struct Decision {
  const Action& action;
  /// Whether the script offers it.
  Value offered;
  Value amount;
  Value deflator;
  std::vector<Value> variables;
  /// The value today of all that the trade has paid so far, and whether it is still alive.
  Value paid;
  Value alive;
};

/// Returns by how much the rule prefers taking the amount to going on.
Value exercise_margin(const Decision& decision, const Rule& rule);
/// Returns whether the rule takes the amount.
Value is_taken(const Decision& decision, const Rule& rule);
/// Returns the rule's estimate of the value of not taking it.
Value continuation_value(const Decision& decision, const Rule& rule);

class TradePath {
 public:
  /// Returns whether a path takes a decision's amount, which it may only if alive and offered. It gets the
  /// decision's number.
  using Decide = std::function<Value(const Decision&, int number)>;

  /// If there is a `first_output`, the trade's cash flows, endings and faults go to the outputs from there
  /// on.
  TradePath(Graph& graph, MarketReader& market, const Terms& terms, Precision precision, const Decide& decide,
            std::optional<int> first_output = {});

  /// Returns the position among Terms::days of the day after which the trade can pay nothing more.
  [[nodiscard]] Value last_day() const { return minimum(last_day_, exercise_day_); }

  /// What one action pays on a path, which may be nothing.
  struct Payment {
    /// These are the times at which it becomes certain, and at which it is made.
    double settled;
    double due;
    Value amount;
    /// This is the trade's `value` with this payment and those before.
    Value value_so_far;
  };

  Expressions expressions;
  /// They are in the order in which they become certain.
  std::vector<Payment> payments;
  /// It is today's value of a unit notional, and always a node of the graph.
  Value value;
  Blocks blocks{};
  TradeOutputs outputs;

 private:
  void act(int index, double now, const Decide& decide);
  Decision decision_at(int index, const Value& offered, const Value& amount, const Value& deflator);
  void write_endings();

  Graph& graph_;
  MarketReader& market_;
  const Terms& terms_;
  bool reports_;
  int decisions_ = 0;
  Value alive_ = 1;
  Value fault_ = 0;
  /// These are the day after which the script can pay no more, and the day of any exercise.
  Value last_day_ = 0;
  Value exercise_day_ = Expressions::never;
};

}  // namespace gridstride::finance::script
