#include "finance/script/trade_path.hpp"

#include <set>

#include "finance/script/basis.hpp"

namespace gridstride::finance::script {
namespace {

/// A longer event is cut into blocks of this many expressions. It has many factors, so that the blocks of a
/// loop are alike.
constexpr int block_expressions = 120;

Value fitted_value(Graph& graph, std::span<const Value> variables, const Fit& fit) {
  std::vector<Value> standardised;
  standardised.reserve(fit.centres.size());
  for (std::size_t k = 0; k < fit.centres.size(); ++k)
    standardised.push_back((variables[k] - graph.constant(fit.centres[k])) *
                           graph.constant(fit.per_deviations[k]));
  Value sum = 0;
  std::size_t k = 0;
  each_basis_function<Value>(standardised, maximum, [&](const Value& function) {
    const Value coefficient = graph.constant(fit.coefficients[k]);
    if (!fit.by_quarter.empty()) graph.vary_by_quarter(coefficient, fit.by_quarter[k]);
    sum = fma(coefficient, function, sum);
    ++k;
  });
  return sum;
}

/// Returns the amount as whoever decides sees it.
Value for_decider(const Decision& decision, const Value& amount) {
  return decision.action.kind == Action::Kind::exercise ? amount : -amount;
}

Value beats_floor(const Decision& decision, const Rule& rule) {
  return greater(for_decider(decision, decision.amount), decision.amount.graph->constant(rule.floor));
}

}  // namespace

int most_outputs(const Terms& terms) {
  using enum Expression::Kind;
  // A day has two outputs, and so may an operation on one line that can fail.
  std::set<std::pair<int, Expression::Kind>> sites;
  for (const auto& [kind, a, b, c, number, time, line] : terms.payoff.expressions) {
    if (kind == divide || kind == power || (kind >= exp && kind <= sqrt)) sites.emplace(line, kind);
  }
  return static_cast<int>(2 * (terms.days.size() + sites.size()));
}

Value exercise_margin(const Decision& decision, const Rule& rule) {
  Graph& graph = *decision.amount.graph;
  const Value going_on = fitted_value(graph, decision.variables, rule.fits[0]);
  return for_decider(decision, decision.amount) -
         maximum(for_decider(decision, going_on), graph.constant(rule.floor));
}

Value is_taken(const Decision& decision, const Rule& rule) {
  return decision.alive * decision.offered * greater(exercise_margin(decision, rule), 0);
}

Value continuation_value(const Decision& decision, const Rule& rule) {
  const auto fitted = [&](int k) {
    return fitted_value(*decision.amount.graph, decision.variables, rule.fits[k]);
  };
  const Value if_better = fitted(0);
  const Value if_offered = select(beats_floor(decision, rule), if_better, fitted(1));
  return select(decision.offered, if_offered, fitted(2));
}

TradePath::TradePath(Graph& graph, MarketReader& market, const Terms& terms, Precision precision,
                     const Decide& decide, std::optional<int> first_output)
    : expressions(graph, market, terms, precision),
      value(graph.constant(0)),
      outputs{.days = first_output.value_or(0)},
      graph_(graph),
      market_(market),
      terms_(terms),
      reports_(first_output.has_value()) {
  blocks.first = graph.cut();
  for (const Event& event : terms.events) {
    market.reach(event.time);
    int work = 0;
    const auto count_work = [&](int amount) {
      work += amount;
      if (work < block_expressions) return;
      work = 0;
      graph.cut();
    };
    for (const int index : event.expressions) {
      expressions.add(index);
      count_work(1);
    }
    for (const int index : event.actions) {
      act(index, event.time, decide);
      count_work(block_expressions / 8);
    }
  }
  blocks.end = graph.cut();
  if (reports_) write_endings();
}

Decision TradePath::decision_at(int index, const Value& offered, const Value& amount, const Value& deflator) {
  const Action& action = terms_.payoff.actions[index];
  Decision decision{action, offered, amount, deflator, {}, value, alive_};
  std::vector<Value>& variables = decision.variables;
  if (terms_.payoff.expressions[action.amount].time > 0) variables.push_back(amount);
  std::span<const Value> of_market;
  if (action.regressors.empty()) of_market = market_.state(action.time, terms_);
  const auto add = [&](const Value& variable) {
    if (std::ranges::count(variables, variable.node, &Value::node) == 0) variables.push_back(variable);
  };
  // The script's own variables come early, so that they are in products with the others.
  if (!of_market.empty()) add(of_market[0]);
  for (const int regressor : terms_.regressors[index]) add(expressions.value(regressor));
  std::ranges::for_each(of_market, add);
  return decision;
}

void TradePath::act(int index, double now, const Decide& decide) {
  const Action& action = terms_.payoff.actions[index];
  const Value deflator = market_.deflator(now, action.time);
  const Value offered = expressions.value(action.condition);
  const Value amount = expressions.value(action.amount);
  const Value fault =
      either_fault(expressions.fault(action.condition), select(offered, expressions.fault(action.amount), 0));
  fault_ = select(fault_, fault_, select(alive_, fault, 0));
  const int day = terms_.day_at(action.time);
  const Value own_day = graph_.constant(day);
  last_day_ = maximum(
      last_day_, action.condition < 0 ? own_day : minimum(own_day, expressions.false_by(action.condition)));
  Value is_paid = alive_ * offered;
  if (action.kind != Action::Kind::pay) {
    is_paid = decide(decision_at(index, offered, amount, deflator), decisions_++);
    alive_ = alive_ - is_paid;
    exercise_day_ = select(is_paid, own_day, exercise_day_);
  }
  const Value due = select(is_paid, amount, 0);
  const Value paid = due * deflator;
  value += paid;
  payments.push_back({now, action.time, due, value});
  if (reports_) graph_.sum(paid, outputs.days + (2 * day));
}

void TradePath::write_endings() {
  const Value end = last_day();
  const auto count = static_cast<int>(terms_.days.size());
  graph_.cut();
  for (int day = 0; day < count; ++day, graph_.cut())
    graph_.sum(equal(end, graph_.constant(day)), outputs.days + (2 * day) + 1);
  outputs.faults = outputs.days + (2 * count);
  outputs.fault_sites = expressions.fault_sites;
  for (int site = 0; site < std::ssize(outputs.fault_sites); ++site, graph_.cut())
    graph_.sum(equal(fault_, graph_.constant(site + 1)), outputs.faults + site);
}

}  // namespace gridstride::finance::script
