#include "finance/script/language/payoff.hpp"

#include <cmath>
#include <map>

#include "finance/script/language/statements.hpp"
#include "finance/script/language/tokens.hpp"

namespace gridstride::finance::script {
namespace language {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): check_depth() bounds the depth.
Value term_value(const ScriptTerm& term, State& state, int depth) {
  if (const auto* truth = std::get_if<bool>(&term.value)) return Value::of_truth(*truth);
  if (const auto* date = std::get_if<Date>(&term.value)) return Value::of(state.market.time_of(*date));
  if (const auto* text = std::get_if<std::string>(&term.value)) return state.memory.string(*text);
  if (const auto* number = std::get_if<double>(&term.value)) {
    require(!std::isnan(*number), "it is not a number");
    return Value::of(*number);
  }
  check_depth(depth);
  Sequence list;
  for (const ScriptTerm& item : std::get<std::vector<ScriptTerm>>(term.value))
    list.items.push_back(term_value(item, state, depth + 1));
  return state.memory.make(std::move(list));
}

/// Gives its value to each term or constant that the script names. Returns those terms' positions in the
/// names.
std::map<std::string_view, int> bind_terms(const Script& script, const SyntaxTree& tree, State& state) {
  std::vector<bool> seen(tree.names.size());
  std::map<std::string_view, int> bound;
  for (const Syntax& node : tree.nodes) {
    if ((node.kind != Syntax::Kind::name && node.kind != Syntax::Kind::parameter) || seen[node.index])
      continue;
    seen[node.index] = true;
    state.progress.line = node.line;
    const std::string& name = tree.names[node.index];
    if (const auto constant = constant_named(name)) {
      state.memory.assign(node.index, Value::of(*constant));
    } else if (const auto term = script.terms.find(name); term != script.terms.end()) {
      bound[name] = node.index;
      state.memory.assign(node.index, located("the term " + excerpt(name),
                                              [&] { return term_value(term->second, state, 1); }));
    }
  }
  return bound;
}

void warn_of_idle_terms(const Script& script, const std::map<std::string_view, int>& bound,
                        const Evaluator& evaluator, Payoff& payoff) {
  for (const auto& [name, term] : script.terms) {
    const auto entry = bound.find(name);
    if (entry != bound.end() && !evaluator.was_set_first(entry->second)) continue;
    payoff.warnings.push_back(fmt::format("{}: the script never uses the term {}{}", script.file,
                                          excerpt(name),
                                          entry == bound.end() ? "" : ", for it sets that name itself"));
  }
}

/// Gives its default to each parameter that no term has set.
void bind_defaults(const SyntaxTree& tree, Evaluator& evaluator, State& state) {
  for (const int position : tree.parameters) {
    const Syntax& parameter = tree.nodes[position];
    if (state.memory.variable(parameter.index).defined == always) continue;
    state.progress.line = parameter.line;
    if (parameter.children.empty())
      refuse("the parameter {} is not among the terms, and has no default",
             excerpt(tree.names[parameter.index]));
    state.memory.assign(parameter.index, evaluator.value(parameter.children[0]));
  }
}

/// Calls `visit` with each reference that an action makes to an expression.
template <class Visit>
void visit_roots(Payoff& payoff, const Visit& visit) {
  for (Action& action : payoff.actions) {
    visit(action.amount);
    if (action.condition >= 0) visit(action.condition);
    for (int& regressor : action.regressors) visit(regressor);
  }
}

template <class Visit>
void visit_operands(Expression& expression, const Visit& visit) {
  if (expression.kind == Expression::Kind::observation) return;
  for (int* operand : {&expression.a, &expression.b, &expression.c}) {
    if (*operand >= 0) visit(*operand);
  }
}

/// Removes the expressions and the observables that no action needs.
void prune(Payoff& payoff) {
  std::vector<bool> needed(payoff.expressions.size());
  const auto mark = [&](int position) { needed[position] = true; };
  visit_roots(payoff, mark);
  for (std::size_t i = needed.size(); i-- > 0;) {
    if (needed[i]) visit_operands(payoff.expressions[i], mark);
  }
  std::vector<int> moved(needed.size());
  const auto renumber = [&](int& position) { position = moved[position]; };
  std::vector<Expression> expressions;
  std::vector<Observable> observables;
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (!needed[i]) continue;
    moved[i] = static_cast<int>(expressions.size());
    Expression& expression = expressions.emplace_back(payoff.expressions[i]);
    visit_operands(expression, renumber);
    if (expression.kind == Expression::Kind::observation) {
      observables.push_back(payoff.observables[expression.a]);
      expression.a = static_cast<int>(observables.size()) - 1;
    }
  }
  visit_roots(payoff, renumber);
  payoff.expressions = std::move(expressions);
  payoff.observables = std::move(observables);
}

Payoff unroll_without_place(const Script& script, const Setting& setting, Progress& progress) {
  require(script.text.size() <= max_text_bytes, "the script is longer than the limit of {} bytes",
          max_text_bytes);
  require(script.first_line >= 1 && script.first_line <= 1'000'000'000, "a script cannot start on line {}",
          script.first_line);
  progress.line = script.first_line;
  const SyntaxTree tree = parse(script.text, progress);

  progress.line = 0;
  State state(script, setting, tree.names.size(), progress);
  Evaluator evaluator(tree, state);
  const auto terms = bind_terms(script, tree, state);
  bind_defaults(tree, evaluator, state);
  run(tree, evaluator, state);

  Payoff payoff;
  payoff.file = script.file;
  warn_of_idle_terms(script, terms, evaluator, payoff);
  state.market.finish(payoff);
  payoff.expressions = state.builder.release();
  prune(payoff);
  if (payoff.actions.empty())
    payoff.warnings.push_back(script.file + ": the script has nothing left to pay, so it is worth 0");
  return payoff;
}

}  // namespace
}  // namespace language

Payoff unroll(const Script& script, const Setting& setting) {
  language::Progress progress;
  try {
    return language::unroll_without_place(script, setting, progress);
  } catch (const InputError& error) {
    if (progress.line == 0) refuse("{}: {}", script.file, error.what());
    refuse("{}:{}: {}", script.file, progress.line, error.what());
  }
}

}  // namespace gridstride::finance::script
