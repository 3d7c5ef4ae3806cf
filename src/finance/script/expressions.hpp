/// Writes a payoff's expressions into a graph.
#pragma once

#include "finance/script/jumps.hpp"
#include "finance/script/market.hpp"

namespace gridstride::finance::script {

/// An operation that has no result on some paths, such as the logarithm of a price less a strike.
struct FaultSite {
  int line;
  Expression::Kind kind;
  /// Whether the result exists, but its operand is too large or too small for the precision.
  bool out_of_range;

  bool operator==(const FaultSite&) const = default;
};

/// A graph never holds a NaN, which would spoil the adjoint even in a branch that is not taken. An operation
/// with no result gives some finite number instead, and a "fault" goes with that wherever it is used.
class Expressions {
 public:
  Expressions(Graph& graph, MarketReader& market, const Terms& terms, Precision precision);

  /// The model must have reached the expression's time, and its operands must have been added.
  void add(int index);
  Value value(int index);
  /// It is zero, or one more than a position in `fault_sites`.
  [[nodiscard]] Value fault(int index) const { return index < 0 ? 0 : faults_[index]; }
  /// For a part of an action's condition, this is the day by which it is known to be false, or `never`.
  [[nodiscard]] Value false_by(int index) const { return known_by_[index][0]; }

  static constexpr double never = 1 << 24;

  std::vector<Jump> jumps;
  /// These are the truth values of the comparisons that are known today.
  std::vector<Value> settled;
  std::vector<FaultSite> fault_sites;

 private:
  Value calculated(const Expression& expression, int index);
  Value compared(const Expression& expression);
  /// Returns whether the margin is above zero, and notes that the payoff may jump there.
  Value jumping(const Value& margin, double time, Jump::Side side);
  Value in_range(const Expression& expression, int index);
  Value exponential(int index, const Value& exponent);
  void add_fault(int index, const Value& truth, bool out_of_range = false);
  void pass_on_faults(const Expression& expression, int index);
  void find_days_known(const Expression& expression, int index);

  Graph& graph_;
  MarketReader& market_;
  const Terms& terms_;
  Precision precision_;
  std::vector<Value> values_;
  std::vector<Value> faults_;
  /// Whether each is above zero on every path.
  std::vector<bool> positive_;
  /// Whether each is surely far inside the range of f32.
  std::vector<bool> is_moderate_;
  /// These are the days by which a truth value is known to be false, and to be true.
  std::vector<std::array<Value, 2>> known_by_;
};

/// Returns a fault if either is one.
Value either_fault(const Value& a, const Value& b);

}  // namespace gridstride::finance::script
