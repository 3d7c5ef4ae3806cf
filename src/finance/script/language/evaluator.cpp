#include "finance/script/language/evaluator.hpp"

#include <span>

#include "finance/script/language/tokens.hpp"

namespace gridstride::finance::script::language {

Evaluator::Evaluator(const SyntaxTree& tree, State& state)
    : tree_(tree),
      state_(state),
      builder_(state.builder),
      memory_(state.memory),
      functions_(tree.names.size()),
      first_uses_(tree.names.size()) {
  for (const std::string& text : tree.strings) strings_.push_back(memory_.string(text));
  for (const Syntax& node : tree.nodes) {
    if (node.kind == Syntax::Kind::call) check_call(node);
  }
}

void Evaluator::check_call(const Syntax& node) {
  state_.progress.line = node.line;
  const Function*& function = functions_[node.index];
  if (function == nullptr) function = function_named(tree_.names[node.index]);
  if (function == nullptr) refuse("there is no function {} in a script", excerpt(tree_.names[node.index]));
  std::size_t named = 0;
  for (const int child : node.children) {
    if (tree_.nodes[child].kind != Syntax::Kind::keyword) continue;
    const std::string& name = tree_.names[tree_.nodes[child].index];
    if (name != function->keyword)
      refuse("the argument {} cannot be given by name to {}", excerpt(name), function->usage);
    require(++named == 1, "{} is given twice", name);
  }
  const std::size_t count = node.children.size() - named;
  require(count >= function->fewest && count <= function->most, "expected {}, but the call has {} argument{}",
          function->usage, count, count == 1 ? "" : "s");
}

Value Evaluator::variable(const Syntax& node) {
  if (first_uses_[node.index] == Use::none) first_uses_[node.index] = Use::read;
  const Variable& held = memory_.variable(node.index);
  if (builder_.guard_implies(held.defined)) return builder_.under_guard(held.value);
  const std::string& name = tree_.names[node.index];
  require(!held.mixed,
          "{} is not the same sort of value on every path: only numbers, truth values and lists of one "
          "length may differ",
          excerpt(name));
  require(held.defined == never,
          "{} is set on only some of the paths that read it; give it a value before the condition",
          excerpt(name));
  require(function_named(name) == nullptr, "{} is a function, and can only be called", excerpt(name));
  refuse("unknown name {}: it is not a term, and has not been set", excerpt(name));
}

// NOLINTBEGIN(misc-no-recursion): the parser has bounded the depth of the tree.
Value Evaluator::value(int node) {
  using Kind = Syntax::Kind;
  const Syntax& syntax = tree_.nodes[node];
  state_.progress.line = syntax.line;
  state_.progress.spend();
  switch (syntax.kind) {
    case Kind::truth:
      return Value::of_truth(syntax.number != 0);
    case Kind::number:
      return Value::of(syntax.number);
    case Kind::string:
      return strings_[syntax.index];
    case Kind::name:
      return variable(syntax);
    case Kind::list:
    case Kind::tuple: {
      Sequence sequence{syntax.kind == Kind::list ? Sequence::Kind::list : Sequence::Kind::tuple};
      for (const int child : syntax.children) sequence.items.push_back(value(child));
      return memory_.make(std::move(sequence));
    }
    case Kind::comprehension:
      return comprehension(syntax, {});
    case Kind::generator:
      refuse("a generator is allowed only as the argument of sum(), min() or their likes; write a list");
    case Kind::arithmetic:
      return arithmetic(syntax);
    case Kind::comparison:
      return comparison(syntax);
    case Kind::minus:
      return builder_.apply(Expression::Kind::multiply, Value::of(-1),
                            as_number(state_, value(syntax.children[0])));
    case Kind::plus:
      return as_number(state_, value(syntax.children[0]));
    case Kind::negation:
      return builder_.negation(truth(syntax.children[0]));
    case Kind::conjunction:
    case Kind::disjunction:
      return logical(syntax, false);
    case Kind::conditional:
      return conditional(syntax);
    case Kind::subscript:
      return subscripts(syntax, syntax.children.size());
    case Kind::call:
      require(!functions_[syntax.index]->is_statement, "{}() must be a statement of its own",
              tree_.names[syntax.index]);
      return call(syntax);
    default:
      return {};
  }
}

Value Evaluator::truth(int node) {
  const Syntax& syntax = tree_.nodes[node];
  if (syntax.kind == Syntax::Kind::conjunction || syntax.kind == Syntax::Kind::disjunction)
    return logical(syntax, true);
  return as_truth(state_, value(node));
}

void Evaluator::perform(int node) {
  if (tree_.nodes[node].kind == Syntax::Kind::call) {
    call(tree_.nodes[node]);
  } else {
    value(node);
  }
}

Value Evaluator::arithmetic(const Syntax& node) {
  Value result = value(node.children[0]);
  for (std::size_t i = 1; i < node.children.size(); ++i) {
    result = operate(state_, node.operators[i - 1], result, value(node.children[i]));
  }
  return result;
}

Value Evaluator::comparison(const Syntax& node) {
  const Value outer = builder_.guard;
  Value left = value(node.children[0]);
  Value result = always;
  for (std::size_t i = 1; i < node.children.size() && result != never; ++i) {
    builder_.assume(result);
    const Value right = value(node.children[i]);
    result = builder_.both(result, operate(state_, node.operators[i - 1], left, right));
    left = right;
  }
  builder_.guard = outer;
  return result;
}

/// Each operand is evaluated on the paths that those before it leave open. The result is the first that
/// decides, or with `only_truth` its truth value.
Value Evaluator::logical(const Syntax& node, bool only_truth) {
  const bool is_and = node.kind == Syntax::Kind::conjunction;
  const Value outer = builder_.guard;
  std::vector<std::pair<Value, Value>> undecided;
  Value result;
  for (const int child : node.children) {
    result = only_truth ? truth(child) : value(child);
    if (child == node.children.back()) break;
    const Value holds = as_truth(state_, result);
    if (holds == Value::of_truth(!is_and)) break;
    if (!holds.varies()) continue;
    undecided.emplace_back(holds, result);
    builder_.assume(is_and ? holds : builder_.negation(holds));
  }
  builder_.guard = outer;
  for (; !undecided.empty(); undecided.pop_back()) {
    const auto [holds, operand] = undecided.back();
    result = is_and ? memory_.select(holds, result, operand) : memory_.select(holds, operand, result);
  }
  return result;
}

Value Evaluator::conditional(const Syntax& node) {
  const Value condition = truth(node.children[0]);
  if (!condition.varies()) return value(node.children[condition == always ? 1 : 2]);
  const Value outer = builder_.assume(condition);
  const Value a = value(node.children[1]);
  builder_.guard = builder_.both(outer, builder_.negation(condition));
  const Value b = value(node.children[2]);
  builder_.guard = outer;
  return memory_.select(condition, a, b);
}

/// Applies the subscripts that come before the child at `end`.
Value Evaluator::subscripts(const Syntax& node, std::size_t end) {
  Value result = value(node.children[0]);
  for (const int child : std::span(node.children).subspan(1, end - 1)) {
    const Syntax& index = tree_.nodes[child];
    if (index.kind == Syntax::Kind::slice) {
      const Value start = value(index.children[0]);
      const Value stop = value(index.children[1]);
      result = slice(state_, result, start, stop, value(index.children[2]));
    } else {
      result = memory_.item(result, position_in(state_, result, value(child)));
    }
  }
  return result;
}

Value Evaluator::call(const Syntax& node) {
  const Function& function = *functions_[node.index];
  if (const Variable& shadow = memory_.variable(node.index); shadow.defined != never) {
    state_.progress.line = node.line;
    refuse("{}() cannot be called, for a term or a variable has taken its name", tree_.names[node.index]);
  }
  Arguments arguments;
  arguments.positional.reserve(node.children.size());
  for (const int child : node.children) {
    const Syntax& argument = tree_.nodes[child];
    const bool generates =
        argument.kind == Syntax::Kind::generator || argument.kind == Syntax::Kind::comprehension;
    if (argument.kind == Syntax::Kind::keyword) {
      arguments.named = value(argument.children[0]);
    } else if (generates && function.takes_generator && child == node.children[0]) {
      arguments.positional.push_back(comprehension(argument, function.neutral));
    } else {
      arguments.positional.push_back(value(child));
    }
  }
  state_.progress.line = node.line;
  return function.call(state_, arguments);
}

Value Evaluator::comprehension(const Syntax& node, Value neutral) {
  // Its variables are its own, so its writes are undone.
  memory_.open_branch();
  std::vector<Value> items;
  generate(node, 1, always, neutral, items);
  memory_.close_branch();
  return memory_.make({Sequence::Kind::list, std::move(items)});
}

/// Runs a comprehension from one of its clauses on. The conditions before that one hold where `kept` does.
void Evaluator::generate(const Syntax& node, std::size_t clause, Value kept, Value neutral,
                         std::vector<Value>& items) {
  if (clause == node.children.size()) {
    require(items.size() < max_list_length, "a list is longer than the limit of {} items", max_list_length);
    Value item = neutral.kind == Value::Kind::truth ? truth(node.children[0]) : value(node.children[0]);
    if (kept.varies()) item = builder_.select(kept, as_number(state_, item), neutral);
    items.push_back(item);
    return;
  }
  check_depth(++clauses_);
  const Syntax& syntax = tree_.nodes[node.children[clause]];
  if (syntax.kind == Syntax::Kind::for_clause) {
    const Value sequence = value(syntax.children[1]);
    memory_.start_reading(sequence);
    for (std::size_t i = 0; i < memory_.length(sequence); ++i) {
      assign(syntax.children[0], memory_.item(sequence, i));
      generate(node, clause + 1, kept, neutral, items);
    }
  } else {
    const Value condition = truth(node.children[clause]);
    require(!condition.varies() || neutral.is_constant(),
            "a list's length cannot differ between paths; such an 'if' is allowed only in sum(), prod(), "
            "any() and all()");
    kept = builder_.both(kept, condition);
    const Value outer = builder_.assume(condition);
    if (kept != never) generate(node, clause + 1, kept, neutral, items);
    builder_.guard = outer;
  }
  --clauses_;
}

void Evaluator::assign(int target, Value assigned) {
  const Syntax& node = tree_.nodes[target];
  state_.progress.line = node.line;
  if (node.kind == Syntax::Kind::name) {
    Use& first = first_uses_[node.index];
    if (first == Use::none && clauses_ == 0 && builder_.guard == always) first = Use::set;
    memory_.assign(node.index, assigned);
  } else if (node.kind == Syntax::Kind::subscript) {
    const Value list = subscripts(node, node.children.size() - 1);
    memory_.set_item(list, position_in(state_, list, value(node.children.back())), assigned);
  } else {
    const std::vector<Value> items = memory_.items(assigned);
    require(items.size() == node.children.size(), "expected {} values to unpack, but found {}",
            node.children.size(), items.size());
    for (std::size_t i = 0; i < items.size(); ++i) assign(node.children[i], items[i]);
  }
}
// NOLINTEND(misc-no-recursion)

}  // namespace gridstride::finance::script::language
