/// Unrolls short scripts, checks what payoff.hpp promises of the result, and runs it on one path.
#pragma once

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "finance/script/language/payoff.hpp"

namespace gridstride::finance::script::payoffs {

using Kind = Expression::Kind;

inline bool is_truth(const Expression& e) {
  return e.kind >= Kind::greater && e.kind <= Kind::negation;
}

inline int operand_count(Kind kind) {
  if (kind <= Kind::observation) return 0;
  if ((kind >= Kind::absolute && kind <= Kind::sqrt) || kind == Kind::negation) return 1;
  return kind == Kind::select ? 3 : 2;
}

inline bool is_well_formed(const Payoff& payoff, int position, std::vector<bool>& needed) {
  const auto& all = payoff.expressions;
  const Expression& e = all[position];
  if (e.kind == Kind::observation) return e.time == payoff.observables.at(e.a).time && e.time >= 0;
  std::vector<int> operands{e.a, e.b, e.c};
  for (; std::ssize(operands) > operand_count(e.kind); operands.pop_back()) {
    if (operands.back() != -1) return false;
  }
  double time = 0;
  for (const int operand : operands) {
    if (operand < 0 || operand >= position) return false;
    if (e.kind >= Kind::both && e.kind <= Kind::negation && !is_truth(all[operand])) return false;
    time = std::max(time, all[operand].time);
    needed[operand] = true;
  }
  if (e.kind == Kind::select && (!is_truth(all[e.a]) || (is_truth(all[e.b]) && is_truth(all[e.c]))))
    return false;
  if (e.kind == Kind::power && all[e.b].kind == Kind::constant && all[e.b].constant == 2) return false;
  return e.time == time && !std::isnan(e.constant) && e.line > 0;
}

inline bool is_well_formed(const Payoff& payoff, const Action& action, std::vector<bool>& needed) {
  const auto known = [&](int position) {
    needed.at(position) = true;
    return payoff.expressions[position].time <= action.time;
  };
  const auto regresses = [&](int position) {
    return known(position) && payoff.expressions[position].kind != Kind::constant;
  };
  if (action.condition != -1 && (!known(action.condition) || !is_truth(payoff.expressions[action.condition])))
    return false;
  return action.time >= 0 && action.line > 0 && known(action.amount) &&
         std::ranges::all_of(action.regressors, regresses);
}

/// Returns the first promise that a payoff breaks, or an empty string.
inline std::string broken_promise(const Payoff& payoff) {
  std::vector<bool> needed(payoff.expressions.size());
  std::set<Observable> observed;
  for (int i = 0; i < std::ssize(payoff.expressions); ++i) {
    const Expression& e = payoff.expressions[i];
    if (!is_well_formed(payoff, i, needed)) return "expression " + std::to_string(i) + " is malformed";
    if (e.kind == Kind::observation && !observed.insert(payoff.observables[e.a]).second)
      return "an observation is repeated";
  }
  for (const Action& action : payoff.actions) {
    if (!is_well_formed(payoff, action, needed)) return "an action is malformed";
  }
  const auto order = [](const Action& action) {
    return std::pair(action.time, action.kind != Action::Kind::pay);
  };
  if (!std::ranges::is_sorted(payoff.actions, {}, order)) return "the actions are out of order";
  if (std::ranges::count(needed, false) > 0 || observed.size() != payoff.observables.size())
    return "something is not needed";
  return "";
}

inline double operation(const Expression& e, double a, double b, double c) {
  switch (e.kind) {
    case Kind::add:
      return a + b;
    case Kind::subtract:
      return a - b;
    case Kind::multiply:
      return a * b;
    case Kind::divide:
      return a / b;
    case Kind::power:
      return std::pow(a, b);
    case Kind::minimum:
      return std::min(a, b);
    case Kind::maximum:
      return std::max(a, b);
    case Kind::absolute:
      return std::abs(a);
    case Kind::exp:
      return std::exp(a);
    case Kind::log:
      return std::log(a);
    case Kind::sqrt:
      return std::sqrt(a);
    case Kind::greater:
      return static_cast<double>(a > b);
    case Kind::at_least:
      return static_cast<double>(a >= b);
    case Kind::equal:
      return static_cast<double>(a == b);
    case Kind::both:
      return a * b;
    case Kind::either:
      return std::max(a, b);
    case Kind::negation:
      return 1 - a;
    case Kind::select:
      return a != 0 ? b : c;
    default:
      return e.constant;
  }
}

/// Returns the amounts of the calls that are made on a path, which has the price at each whole year from
/// today.
inline std::vector<double> amounts(const Payoff& payoff, const std::vector<double>& path) {
  std::vector<double> values;
  const auto value = [&](int position) { return position < 0 ? 0 : values[position]; };
  for (const Expression& e : payoff.expressions) {
    values.push_back(e.kind == Kind::observation ? path.at(std::lround(e.time))
                                                 : operation(e, value(e.a), value(e.b), value(e.c)));
  }
  std::vector<double> made;
  for (const Action& action : payoff.actions) {
    if (action.condition < 0 || values[action.condition] != 0) made.push_back(values[action.amount]);
  }
  return made;
}

}  // namespace gridstride::finance::script::payoffs
