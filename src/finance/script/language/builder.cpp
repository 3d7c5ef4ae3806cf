#include "finance/script/language/builder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gridstride::finance::script::language {
namespace {

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();
/// Whole exponents up to this size become products.
constexpr double largest_product = 16;
/// So many facts are enough to see through a few nested conditions.
constexpr std::size_t slight_effort = 16;

bool is_comparison(Expression::Kind kind) {
  return kind == Expression::Kind::greater || kind == Expression::Kind::at_least ||
         kind == Expression::Kind::equal;
}

/// Returns NaN where Python would raise an error, or would itself give NaN.
double fold(Expression::Kind kind, double a, double b) {
  using enum Expression::Kind;
  const auto unless_overflown = [&](double result) {
    return std::isinf(result) && std::isfinite(a) && std::isfinite(b) ? no_value : result;
  };
  switch (kind) {
    case add:
      return a + b;
    case subtract:
      return a - b;
    case multiply:
      return a * b;
    case divide:
      return b == 0 ? no_value : a / b;
    case power:
      return unless_overflown(std::pow(a, b));
    case minimum:
      return std::min(a, b);
    case maximum:
      return std::max(a, b);
    case absolute:
      return std::abs(a);
    case exp:
      return unless_overflown(std::exp(a));
    case log:
      return a > 0 ? std::log(a) : no_value;
    case sqrt:
      return std::sqrt(a);
    case greater:
      return static_cast<double>(a > b);
    case at_least:
      return static_cast<double>(a >= b);
    case equal:
      return static_cast<double>(a == b);
    default:
      return no_value;
  }
}

[[noreturn]] void refuse_constant(Expression::Kind kind, double a, double b) {
  using enum Expression::Kind;
  require(kind != divide || b != 0, "division by zero");
  require(kind != log, "log({}) has no value", a);
  require(kind != sqrt, "sqrt({}) has no value", a);
  require(kind != exp, "exp({}) is too large", a);
  require(kind != power, "{} to the power of {} has no finite, real value", a, b);
  refuse("arithmetic on {} and {} has no value", a, b);
}

}  // namespace

Value Builder::emit(Expression expression, double uniform) {
  require(expressions_.size() < max_expressions,
          "the script unrolls to more than the limit of {} expressions", max_expressions);
  expression.line = progress_.line;
  expressions_.push_back(expression);
  uniform_.push_back(uniform);
  return Value::of_expression(static_cast<int>(expressions_.size()) - 1);
}

Value Builder::emit(Kind kind, Value a, Value b, Value c) {
  Expression expression{kind, position(a), position(b), position(c)};
  for (const int operand : {expression.a, expression.b, expression.c}) {
    if (operand >= 0) expression.time = std::max(expression.time, expressions_[operand].time);
  }
  const double x = uniform_[expression.a];
  const double y = expression.b < 0 ? 0 : uniform_[expression.b];
  if (kind == Kind::select) return emit(expression, y == uniform_[expression.c] ? y : no_value);
  return emit(expression, std::isnan(x) || std::isnan(y) ? no_value : fold(kind, x, y));
}

int Builder::position(Value value) {
  return value.is_constant() ? emit({.kind = Kind::constant, .constant = value.number}, value.number).index
                             : value.index;
}

Value Builder::assume(Value condition) {
  return std::exchange(guard, both(guard, condition));
}

Value Builder::observe(int observable, double time) {
  return emit({.kind = Kind::observation, .a = observable, .time = time}, no_value);
}

Value Builder::apply(Kind kind, Value a, Value b) {
  if (!a.varies() && !b.varies()) {
    const double result = fold(kind, a.number, b.number);
    if (is_comparison(kind)) return Value::of_truth(result != 0);
    if (!std::isnan(result)) return Value::of(result);
    if (guard == always) refuse_constant(kind, a.number, b.number);
  }
  return emit(kind, a, b);
}

Value Builder::power(Value base, Value exponent) {
  const double size = std::abs(exponent.number);
  if (exponent.varies() || size > largest_product || size != std::floor(size))
    return apply(Kind::power, base, exponent);
  if (!base.varies()) {
    const bool has_value = !std::isnan(fold(Kind::power, base.number, exponent.number));
    if (has_value || guard == always) return apply(Kind::power, base, exponent);
    base = Value::of_expression(position(base));
  }
  std::optional<Value> product;
  for (auto bits = static_cast<unsigned>(size); bits != 0; bits /= 2) {
    if (bits % 2 != 0) product = product ? apply(Kind::multiply, *product, base) : base;
    if (bits > 1) base = apply(Kind::multiply, base, base);
  }
  if (!product) return Value::of(1);
  return exponent.number < 0 ? apply(Kind::divide, Value::of(1), *product) : *product;
}

bool Builder::is_truth(Value value) const {
  if (!value.varies()) return value.kind == Value::Kind::truth;
  const Kind kind = (*this)[value].kind;
  return is_comparison(kind) || kind == Kind::both || kind == Kind::either || kind == Kind::negation;
}

Value Builder::truth(Value value) {
  return is_truth(value) ? value : negation(apply(Kind::equal, value, Value::of(0)));
}

Value Builder::negation(Value a) {
  if (!a.varies()) return Value::of_truth(a == never);
  return is(a, Kind::negation) ? operands(a).first : emit(Kind::negation, a);
}

std::pair<Value, Value> Builder::operands(Value value) const {
  return {Value::of_expression((*this)[value].a), Value::of_expression((*this)[value].b)};
}

bool Builder::opposite(Value a, Value b) const {
  return (is(a, Kind::negation) && operands(a).first == b) ||
         (is(b, Kind::negation) && operands(b).first == a);
}

/// Simplifies a truth value where `fact` is known to be `holds`. It looks only at the value and its operands.
Value Builder::given(Value value, Value fact, bool holds) const {
  const auto replaced = [&](Value part) {
    if (part == fact) return Value::of_truth(holds);
    return opposite(part, fact) ? Value::of_truth(!holds) : part;
  };
  value = replaced(value);
  if (!is(value, Kind::both) && !is(value, Kind::either)) return value;
  const Value neutral = Value::of_truth(is(value, Kind::both));
  const Value a = replaced(operands(value).first);
  const Value b = replaced(operands(value).second);
  if (!a.varies()) return a == neutral ? b : a;
  if (!b.varies()) return b == neutral ? a : b;
  return value;
}

Value Builder::join(Kind kind, Value a, Value b) {
  const bool open = kind == Kind::both;
  const Value neutral = Value::of_truth(open);
  if (!a.varies()) return a == neutral ? b : a;
  b = given(b, a, open);
  if (is(a, kind)) b = given(given(b, operands(a).first, open), operands(a).second, open);
  if (!b.varies()) return b == neutral ? a : b;
  return emit(kind, a, b);
}

/// If `updated` is `flag` joined to something else, the choice between them is written with the flag outside.
/// So a flag that can only fall stays a conjunction with its last value, however deep the `if` that clears
/// it.
std::optional<Value> Builder::select_update(Value condition, Value updated, Value flag) {
  if (!is(updated, Kind::both) && !is(updated, Kind::either)) return {};
  const Kind kind = (*this)[updated].kind;
  const auto [first, second] = operands(updated);
  if (first != flag && second != flag) return {};
  const Value other = first == flag ? second : first;
  const Value change = kind == Kind::both ? either(negation(condition), other) : both(condition, other);
  return first == flag ? join(kind, flag, change) : join(kind, change, flag);
}

Value Builder::select_truth(Value condition, Value a, Value b) {
  a = given(a, condition, true);
  b = given(b, condition, false);
  if (a == b) return a;
  if (b == never) return both(condition, a);
  if (a == always) return either(condition, b);
  if (const auto updated = select_update(condition, a, b)) return *updated;
  const Value otherwise = negation(condition);
  if (a == never) return both(otherwise, b);
  if (b == always) return either(otherwise, a);
  if (const auto updated = select_update(otherwise, b, a)) return *updated;
  const Value first = both(condition, a);
  return either(first, both(otherwise, b));
}

Value Builder::select(Value condition, Value a, Value b) {
  if (!condition.varies()) return condition == always ? a : b;
  if (a == b && a.kind != Value::Kind::number) return a;
  if (!is_truth(a) || !is_truth(b)) return emit(Kind::select, condition, a, b);
  if (is(condition, Kind::both)) {
    // A flag that is tested and then set, as in `if alive and hit: alive = False`, is taken as two nested
    // ifs.
    const auto [outer, inner] = operands(condition);
    if (outer == b || inner == b || opposite(outer, b) || opposite(inner, b)) {
      return select_truth(outer, select_truth(inner, a, b), b);
    }
  }
  return select_truth(condition, a, b);
}

std::optional<double> Builder::uniform(Value value) const {
  const double number = value.varies() ? uniform_[value.index] : value.number;
  return std::isnan(number) ? std::nullopt : std::optional(number);
}

Value Builder::under_guard(Value value) {
  if (!guard.varies() || !is(value, Kind::select)) return value;
  const Facts facts(expressions_, guard.index, slight_effort, progress_);
  for (std::size_t step = 0; step < slight_effort && is(value, Kind::select); ++step) {
    const Expression& choice = (*this)[value];
    const auto holds = facts.decide(choice.a);
    if (!holds) break;
    value = Value::of_expression(*holds ? choice.b : choice.c);
  }
  return is(value, Kind::constant) ? Value::of((*this)[value].constant) : value;
}

bool Builder::guard_implies(Value goal) {
  if (!goal.varies() || !guard.varies()) return goal == always || (goal.varies() && guard == never);
  if (Facts(expressions_, guard.index, slight_effort, progress_).decide(goal.index) == true) return true;
  const auto numbers = numbers_.update(expressions_);
  for (std::size_t effort = slight_effort; effort < max_expressions; effort *= 4) {
    if (const auto holds = Facts(expressions_, guard.index, effort, progress_, numbers).decide(goal.index))
      return *holds;
  }
  return false;
}

}  // namespace gridstride::finance::script::language
