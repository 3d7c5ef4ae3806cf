#include "finance/script/expressions.hpp"

#include <algorithm>

namespace gridstride::finance::script {
namespace {

/// This is far below any amount, and far above what f32 rounds to zero.
constexpr double tiny = 1e-30;

bool is_surely_positive(const Expression& expression, const Payoff& payoff,
                        const std::vector<bool>& earlier) {
  using enum Expression::Kind;
  switch (expression.kind) {
    case constant:
      return expression.constant > 0;
    case observation:
      return payoff.observables[expression.a].kind <= Observable::Kind::bond;
    case add:
    case multiply:
    case divide:
    case minimum:
      return earlier[expression.a] && earlier[expression.b];
    case maximum:
      return earlier[expression.a] || earlier[expression.b];
    case select:
      return earlier[expression.b] && earlier[expression.c];
    case sqrt:
      return earlier[expression.a];
    default:
      return false;
  }
}

/// Whether it is an observation, or a ratio of two such or of one and a number of ordinary size.
bool is_moderate(const Expression& expression, const Payoff& payoff) {
  const auto is_plain = [](const Expression& own) {
    return own.kind == Expression::Kind::observation ||
           (own.kind == Expression::Kind::constant && std::abs(own.constant) > 1e-12 &&
            std::abs(own.constant) < 1e12);
  };
  return is_plain(expression) ||
         (expression.kind == Expression::Kind::divide && is_plain(payoff.expressions[expression.a]) &&
          is_plain(payoff.expressions[expression.b]));
}

}  // namespace

Value either_fault(const Value& a, const Value& b) {
  if (a.is(0)) return b;
  return b.is(0) ? a : maximum(a, b);
}

Expressions::Expressions(Graph& graph, MarketReader& market, const Terms& terms, Precision precision)
    : graph_(graph),
      market_(market),
      terms_(terms),
      precision_(precision),
      values_(terms.payoff.expressions.size()),
      faults_(values_.size()),
      known_by_(values_.size()) {
  for (const Expression& expression : terms.payoff.expressions) {
    positive_.push_back(is_surely_positive(expression, terms.payoff, positive_));
    is_moderate_.push_back(is_moderate(expression, terms.payoff));
  }
}

Value Expressions::value(int index) {
  if (index < 0) return 1;
  const Expression& expression = terms_.payoff.expressions[index];
  if (expression.kind != Expression::Kind::constant) return values_[index];
  // A script's stand-in for infinity must stay finite in f32.
  constexpr double largest_in_f32 = 1e37;
  const double largest = precision_ == Precision::f32 ? largest_in_f32 : 1e300;
  return graph_.constant(std::clamp(expression.constant, -largest, largest));
}

void Expressions::add(int index) {
  const Expression& expression = terms_.payoff.expressions[index];
  if (expression.kind == Expression::Kind::observation) {
    values_[index] = market_.observe(terms_.payoff.observables[expression.a]);
    return;
  }
  pass_on_faults(expression, index);
  values_[index] = calculated(expression, index);
  if (terms_.guards[index]) find_days_known(expression, index);
}

void Expressions::pass_on_faults(const Expression& expression, int index) {
  using enum Expression::Kind;
  const auto [kind, a, b, c, number, time, line] = expression;
  Value others = fault(b);
  if (kind == both || kind == select) others = script::select(value(a), fault(b), fault(c));
  if (kind == either) others = script::select(value(a), 0, fault(b));
  faults_[index] = either_fault(fault(a), others);
}

void Expressions::add_fault(int index, const Value& truth, bool out_of_range) {
  const Expression& expression = terms_.payoff.expressions[index];
  const FaultSite site{expression.line, expression.kind, out_of_range};
  const auto position = std::ranges::find(fault_sites, site) - fault_sites.begin();
  if (position == std::ssize(fault_sites)) fault_sites.push_back(site);
  // The first fault on a path is the cause of any others.
  faults_[index] = select(faults_[index], faults_[index], truth * static_cast<double>(position + 1));
}

/// Sums such as 0.1 + 0.2 miss what they stand for by their rounding. So two sides that can be equal count as
/// equal when they are that near.
Value Expressions::compared(const Expression& expression) {
  const Smoothness smoothness = combined(terms_.smoothness[expression.a], terms_.smoothness[expression.b]);
  const bool can_tie = smoothness != Smoothness::smooth && smoothness != Smoothness::extreme;
  const bool is_equality = expression.kind == Expression::Kind::equal;
  const bool or_equal = expression.kind != Expression::Kind::greater;
  const Value a = value(expression.a);
  const Value b = value(expression.b);
  const double rounding = precision_ == Precision::f32 ? 2e-6 : 1e-13;
  const Value slack = can_tie ? frozen(fma(absolute(b), rounding, tiny)) : Value(or_equal ? tiny : 0);
  const Value gap = is_equality ? -absolute(a - b) : a - b;
  const Value margin = or_equal ? gap + slack : gap - slack;
  // Two sides that cannot stick together are equal with no chance, so nothing jumps there.
  if (smoothness > Smoothness::stepwise && (can_tie || !is_equality)) {
    const Jump::Side untied = or_equal ? Jump::Side::below : Jump::Side::above;
    const bool is_level =
        std::min(terms_.smoothness[expression.a], terms_.smoothness[expression.b]) == Smoothness::certain;
    const Jump::Side two_sided = is_level && !terms_.bends ? Jump::Side::across : Jump::Side::both;
    return jumping(margin, expression.time, can_tie ? untied : two_sided);
  }
  const Value truth = greater(margin, 0);
  if (smoothness == Smoothness::certain) settled.push_back(truth);
  return truth;
}

Value Expressions::jumping(const Value& margin, double time, Jump::Side side) {
  const Value truth = greater(margin, 0);
  if (graph_.has_adjoint()) graph_.add(Op::jump, margin, 0, static_cast<int>(jumps.size()));
  jumps.push_back({margin, truth, time, side});
  return truth;
}

/// A long product can leave the range of the precision, after which its root or logarithm would be far off.
Value Expressions::in_range(const Expression& expression, int index) {
  const double least = precision_ == Precision::f32 ? 1e-37 : 1e-300;
  const Value a = value(expression.a);
  const bool needs_positive = positive_[expression.a] || expression.kind == Expression::Kind::log;
  if (!positive_[expression.a]) add_fault(index, needs_positive ? 1 - greater(a, 0) : greater(0, a));
  if (!is_moderate_[expression.a])
    add_fault(index, (greater(least, a) * (needs_positive ? 1 : greater(a, 0))) + greater(a, 1 / least),
              true);
  return maximum(a, least);
}

Value Expressions::exponential(int index, const Value& exponent) {
  add_fault(index, greater(exponent, precision_ == Precision::f32 ? exp2_bound<float> : exp2_bound<double>));
  return exp2_bounded(exponent);
}

Value Expressions::calculated(const Expression& expression, int index) {
  using Kind = Expression::Kind;
  if (expression.kind >= Kind::greater && expression.kind <= Kind::equal) return compared(expression);
  const Value a = value(expression.a);
  const Value b = value(expression.b);
  switch (expression.kind) {
    case Kind::add:
      return a + b;
    case Kind::subtract:
      return a - b;
    case Kind::multiply:
      return a * b;
    case Kind::divide: {
      if (positive_[expression.b]) return a / b;
      const Value is_zero = equal(b, 0);
      add_fault(index, is_zero);
      return a / (b + is_zero);
    }
    case Kind::power: {
      const Value power = exponential(index, b * calculate(Op::log2, in_range(expression, index)));
      if (positive_[expression.a]) return power;
      add_fault(index, equal(a, 0) * greater(0, b));
      return select(equal(a, 0), equal(b, 0), power);
    }
    case Kind::minimum:
      return minimum(a, b);
    case Kind::maximum:
    case Kind::either:
      return maximum(a, b);
    case Kind::absolute:
      if (!terms_.signs[index] || terms_.smoothness[index] <= Smoothness::stepwise) return absolute(a);
      return select(jumping(a, expression.time, Jump::Side::both), a, -a) + tiny;
    case Kind::exp:
      return exponential(index, a * std::numbers::log2e);
    case Kind::log:
      return natural_log(in_range(expression, index));
    case Kind::sqrt:
      return select(greater(a, 0), calculate(Op::sqrt, in_range(expression, index)), 0);
    case Kind::both:
      return a * b;
    case Kind::negation:
      return 1 - a;
    default:
      return select(a, b, value(expression.c));
  }
}

void Expressions::find_days_known(const Expression& expression, int index) {
  using Kind = Expression::Kind;
  std::array<Value, 2>& own = known_by_[index];
  if (expression.kind == Kind::negation) {
    own = {known_by_[expression.a][1], known_by_[expression.a][0]};
  } else if (expression.kind == Kind::both || expression.kind == Kind::either) {
    // One false part makes `both` false, and one true part makes `either` true.
    const int soonest = expression.kind == Kind::both ? 0 : 1;
    own[soonest] = minimum(known_by_[expression.a][soonest], known_by_[expression.b][soonest]);
    own[1 - soonest] = maximum(known_by_[expression.a][1 - soonest], known_by_[expression.b][1 - soonest]);
  } else {
    const Value day = graph_.constant(terms_.day_at(expression.time));
    own = {select(values_[index], never, day), select(values_[index], day, never)};
  }
}

}  // namespace gridstride::finance::script
