#include "finance/script/contract.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "core/require.hpp"

namespace gridstride::finance::script {
namespace {

using Kind = Expression::Kind;

constexpr int max_decisions = 4000;
/// An exercise rule takes at most this many of the values that a script remembers, the latest.
constexpr std::size_t most_remembered = 5;
constexpr std::size_t most_named = 16;

template <class Visit>
void each_operand(const Expression& expression, const Visit& visit) {
  if (expression.kind == Kind::observation) return;
  for (const int operand : {expression.a, expression.b, expression.c}) {
    if (operand >= 0) visit(operand);
  }
}

bool is_logical(Kind kind) {
  return kind >= Kind::both && kind <= Kind::negation;
}

Smoothness smoothness_of(const Expression& expression, std::span<const Smoothness> earlier) {
  using enum Smoothness;
  if (expression.time == 0) return certain;
  if (expression.kind == Kind::observation) return smooth;
  if (expression.kind >= Kind::greater && expression.kind <= Kind::negation) return stepwise;
  const Smoothness a = earlier[expression.a];
  const Smoothness b = expression.b < 0 ? certain : earlier[expression.b];
  if (expression.kind == Kind::select)
    return std::max(b, earlier[expression.c]) <= stepwise ? stepwise : kinked;
  if (std::max(a, b) <= stepwise) return stepwise;
  if (expression.kind == Kind::absolute) return std::max(a, extreme);
  if (expression.kind != Kind::minimum && expression.kind != Kind::maximum) return combined(a, b);
  return std::min(a, b) >= smooth ? std::max({a, b, extreme}) : kinked;
}

/// Returns the time of the event at which each action is taken. A payment waits for any decision before it.
std::vector<double> settling_times(const Payoff& payoff) {
  std::vector<double> times;
  double last_decision = 0;
  for (const Action& action : payoff.actions) {
    if (action.kind != Action::Kind::pay) last_decision = action.time;
    times.push_back(std::max({last_decision, payoff.expressions[action.amount].time,
                              action.condition < 0 ? 0 : payoff.expressions[action.condition].time}));
  }
  return times;
}

std::vector<Event> events_of(const Payoff& payoff) {
  const std::vector<double> settled = settling_times(payoff);
  std::set<double> times(settled.begin(), settled.end());
  times.insert(0);
  for (const Observable& observable : payoff.observables) times.insert(observable.time);
  std::vector<Event> events;
  events.reserve(times.size());
  for (const double time : times) events.push_back({time});
  const auto event_at = [&](double time) { return std::ranges::lower_bound(events, time, {}, &Event::time); };
  for (int index = 0; index < std::ssize(payoff.expressions); ++index) {
    if (const Expression& expression = payoff.expressions[index]; expression.kind != Kind::constant)
      event_at(expression.time)->expressions.push_back(index);
  }
  for (int index = 0; index < std::ssize(payoff.actions); ++index)
    event_at(settled[index])->actions.push_back(index);
  return events;
}

/// Returns, for each action that decides, the values from after today that it or anything later still needs.
std::vector<std::vector<int>> remembered(const Payoff& payoff, std::span<const Event> events) {
  // Each expression and action has a turn, in the order in which a path takes them.
  std::vector<int> last_turns(payoff.expressions.size(), -1);
  int turn = 0;
  for (const Event& event : events) {
    for (const int index : event.expressions)
      each_operand(payoff.expressions[index], [&](int operand) { last_turns[operand] = turn; });
    for (const int index : event.actions) {
      const Action& action = payoff.actions[index];
      last_turns[action.amount] = ++turn;
      if (action.condition >= 0) last_turns[action.condition] = turn;
    }
    ++turn;
  }
  std::vector<std::vector<int>> found(payoff.actions.size());
  std::vector<int> live;
  turn = 0;
  for (const Event& event : events) {
    if (event.time > 0) live.insert(live.end(), event.expressions.begin(), event.expressions.end());
    for (const int index : event.actions) {
      ++turn;
      const Action& action = payoff.actions[index];
      if (action.kind == Action::Kind::pay) continue;
      std::erase_if(live, [&](int expression) { return last_turns[expression] <= turn; });
      for (auto latest = live.rbegin(); latest != live.rend() && found[index].size() < most_remembered;
           ++latest) {
        if (*latest != action.amount && *latest != action.condition) found[index].push_back(*latest);
      }
    }
    ++turn;
  }
  return found;
}

std::vector<bool> guards_of(const Payoff& payoff) {
  std::vector<bool> guards(payoff.expressions.size());
  for (const Action& action : payoff.actions) {
    if (action.condition >= 0) guards[action.condition] = true;
  }
  for (std::size_t index = guards.size(); index-- > 0;) {
    if (guards[index] && is_logical(payoff.expressions[index].kind))
      each_operand(payoff.expressions[index], [&](int operand) { guards[operand] = true; });
  }
  return guards;
}

std::vector<bool> signs_of(const Payoff& payoff) {
  std::vector<bool> in_ratio(payoff.expressions.size());
  for (std::size_t index = in_ratio.size(); index-- > 0;) {
    const Expression& expression = payoff.expressions[index];
    const Kind kind = expression.kind;
    // A tiny number is often added to keep a divisor from zero.
    const bool passes = kind == Kind::multiply ||
                        (kind == Kind::add && payoff.expressions[expression.b].kind == Kind::constant &&
                         std::abs(payoff.expressions[expression.b].constant) < 1e-5);
    const bool by_variable = kind == Kind::divide && payoff.expressions[expression.a].time > 0 &&
                             payoff.expressions[expression.b].time > 0;
    if (by_variable || (passes && in_ratio[index]))
      each_operand(expression, [&](int operand) { in_ratio[operand] = true; });
    in_ratio[index] = in_ratio[index] && kind == Kind::absolute;
  }
  return in_ratio;
}

std::vector<double> days_of(const Payoff& payoff, const std::vector<bool>& guards) {
  std::set<double> days;
  // A trade cannot end before a payment that it is sure to make, unless by a decision.
  double sure_until = 0;
  for (const Action& action : payoff.actions) {
    days.insert(action.time);
    if (action.condition < 0) sure_until = action.time;
  }
  for (std::size_t index = 0; index < guards.size(); ++index) {
    const Expression& expression = payoff.expressions[index];
    if (guards[index] && !is_logical(expression.kind) && expression.time >= sure_until && expression.time > 0)
      days.insert(expression.time);
  }
  return {days.begin(), days.end()};
}

/// An amount is fixed if it is one number wherever it is not zero. Any other number in a script may be a
/// stand-in for infinity.
double largest_fixed_amount(const Payoff& payoff) {
  const auto is_zero = [&](int index) {
    return payoff.expressions[index].kind == Kind::constant && payoff.expressions[index].constant == 0;
  };
  std::vector<double> sizes;
  for (const auto& [kind, a, b, c, constant, time, line] : payoff.expressions) {
    double size = kind == Kind::constant ? std::abs(constant) : 0;
    if (kind >= Kind::greater && kind <= Kind::negation) size = 1;
    if (kind == Kind::select && (is_zero(b) || is_zero(c))) size = sizes[b] + sizes[c];
    if (kind == Kind::multiply) size = sizes[a] * sizes[b];
    sizes.push_back(size);
  }
  double largest = 0;
  for (const Action& action : payoff.actions) {
    const bool is_uncertain = action.condition >= 0 || payoff.expressions[action.amount].time > 0;
    if (action.kind == Action::Kind::pay && is_uncertain && std::isfinite(sizes[action.amount]))
      largest = std::max(largest, sizes[action.amount]);
  }
  return largest;
}

}  // namespace

Smoothness combined(Smoothness a, Smoothness b) {
  using enum Smoothness;
  if (a == certain || b == certain) return std::max(a, b);
  return a == b && a <= smooth ? a : kinked;
}

Terms::Terms(Payoff unrolled, std::string place)
    : payoff(std::move(unrolled)),
      place(std::move(place)),
      events(events_of(payoff)),
      guards(guards_of(payoff)),
      signs(signs_of(payoff)),
      days(days_of(payoff, guards)),
      rare_amount(largest_fixed_amount(payoff)) {
  for (const Expression& expression : payoff.expressions) {
    const bool is_sign = signs[smoothness.size()];
    smoothness.push_back(smoothness_of(expression, smoothness));
    const Kind kind = expression.kind;
    const bool is_capped =
        (kind == Kind::minimum || kind == Kind::maximum) && smoothness.back() == Smoothness::kinked;
    // A function can also write one condition in two ways, whose margins are not seen to be the same.
    const bool is_function = kind == Kind::power || (kind >= Kind::absolute && kind <= Kind::sqrt);
    bends = bends || is_capped || (is_function && smoothness.back() > Smoothness::stepwise);
    jumps = jumps || (is_sign && smoothness.back() > Smoothness::stepwise);
    if (expression.kind >= Kind::greater && expression.kind <= Kind::equal)
      jumps = jumps || std::max(smoothness[expression.a], smoothness[expression.b]) > Smoothness::stepwise;
  }
  std::set<int> observed;
  for (const Observable& observable : payoff.observables) {
    if (observable.kind == Observable::Kind::spot && observable.time > 0) observed.insert(observable.asset);
    horizon = std::max({horizon, observable.time, observable.end});
  }
  assets.assign(observed.begin(), observed.end());
  for (const Action& action : payoff.actions) {
    horizon = std::max(horizon, action.time);
    decision_count += action.kind == Action::Kind::pay ? 0 : 1;
    require(decision_count <= max_decisions, "{}:{}: a script may exercise or cancel at most {} times",
            payoff.file, action.line, max_decisions);
    require(action.regressors.size() <= most_named, "{}:{}: regress_on may have at most {} variables",
            payoff.file, action.line, most_named);
  }
  if (!has_decisions()) return;
  regressors = remembered(payoff, events);
  for (std::size_t index = 0; index < regressors.size(); ++index) {
    if (!payoff.actions[index].regressors.empty()) regressors[index] = payoff.actions[index].regressors;
  }
}

int Terms::day_at(double time) const {
  return static_cast<int>(std::ranges::lower_bound(days, time) - days.begin());
}

bool Terms::has(Action::Kind kind) const {
  return std::ranges::count(payoff.actions, kind, &Action::kind) > 0;
}

}  // namespace gridstride::finance::script
