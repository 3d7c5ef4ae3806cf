/// Makes a payoff's expressions. It folds constants, and keeps truth values in their simplest form.
#pragma once

#include <optional>
#include <vector>

#include "finance/script/language/facts.hpp"
#include "finance/script/language/value.hpp"

namespace gridstride::finance::script::language {

/// Every Value that it takes is a number or a truth value.
class Builder {
 public:
  using Kind = Expression::Kind;

  explicit Builder(Progress& progress) : progress_(progress) {}

  /// The truth value that says which paths reach the part of the script that is being unrolled.
  Value guard = always;

  /// Narrows the guard to the paths where `condition` holds, and returns what it was.
  Value assume(Value condition);

  Value observe(int observable, double time);
  /// Applies arithmetic or a comparison. A constant without a value, as 1 / 0, is refused if all paths reach
  /// it.
  Value apply(Kind kind, Value a, Value b = {});
  Value power(Value base, Value exponent);

  [[nodiscard]] bool is_truth(Value value) const;
  Value truth(Value value);
  Value negation(Value a);
  Value both(Value a, Value b) { return join(Kind::both, a, b); }
  Value either(Value a, Value b) { return join(Kind::either, a, b); }
  Value select(Value condition, Value a, Value b);

  /// Returns a value's number, if it is the same on every path.
  [[nodiscard]] std::optional<double> uniform(Value value) const;
  /// Follows the choices that the guard plainly settles. The result stands for the value only under the
  /// guard.
  Value under_guard(Value value);
  /// Tries hard to show that a truth value holds under the guard.
  bool guard_implies(Value goal);

  /// Returns a value's position among the expressions. A constant gets a new one each time.
  int position(Value value);
  [[nodiscard]] const Expression& operator[](Value value) const { return expressions_[value.index]; }
  std::vector<Expression> release() { return std::move(expressions_); }

 private:
  Value emit(Expression expression, double uniform);
  Value emit(Kind kind, Value a, Value b = {}, Value c = {});
  [[nodiscard]] bool is(Value value, Kind kind) const {
    return value.varies() && (*this)[value].kind == kind;
  }
  [[nodiscard]] std::pair<Value, Value> operands(Value value) const;
  [[nodiscard]] bool opposite(Value a, Value b) const;
  [[nodiscard]] Value given(Value value, Value fact, bool holds) const;
  Value join(Kind kind, Value a, Value b);
  std::optional<Value> select_update(Value condition, Value updated, Value flag);
  Value select_truth(Value condition, Value a, Value b);

  Progress& progress_;
  std::vector<Expression> expressions_;
  /// For each expression, it is the number that it has on every path, or NaN.
  std::vector<double> uniform_;
  ValueNumbers numbers_;
};

}  // namespace gridstride::finance::script::language
