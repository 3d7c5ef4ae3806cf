#include "finance/script/language/statements.hpp"

#include <span>

namespace gridstride::finance::script::language {
namespace {

/// Truth values that say how the paths that enter a statement leave it. Each implies the next.
struct Exits {
  /// The path goes on to the next statement.
  Value onward = always;
  /// It has met no `break` or `return`.
  Value looping = always;
  /// It has met no `return`.
  Value running = always;
};

/// Combines two Exits part by part. Parts that are the same in both stay the same expression.
template <class Combine>
Exits combined(const Exits& a, const Exits& b, const Combine& combine) {
  Exits result{combine(a.onward, b.onward)};
  result.looping =
      a.looping == a.onward && b.looping == b.onward ? result.onward : combine(a.looping, b.looping);
  result.running =
      a.running == a.looping && b.running == b.looping ? result.looping : combine(a.running, b.running);
  return result;
}

// NOLINTBEGIN(misc-no-recursion): the parser has bounded the depth of the tree.
class Runner {
 public:
  Runner(const SyntaxTree& tree, Evaluator& evaluator, State& state)
      : tree_(tree), evaluator_(evaluator), state_(state), builder_(state.builder), memory_(state.memory) {}

  Exits block(int node) {
    std::vector<Remainder> remainders;
    Exits exits;
    for (const int child : tree_.nodes[node].children) {
      if (exits.onward == never) break;
      if (exits.onward.varies()) remainders.push_back(enter_remainder(exits));
      exits = statement(child);
    }
    for (; !remainders.empty(); remainders.pop_back()) exits = leave_remainder(remainders.back(), exits);
    return exits;
  }

 private:
  /// What is left of a block or a loop after some paths have jumped out of it.
  struct Remainder {
    Exits before;
    Value outer_guard;

    /// Paths that have returned read nothing more, so their variables need not be kept.
    [[nodiscard]] bool needs_merge() const { return before.onward != before.running; }
  };

  /// A branch of an `if` that only some paths take, and which has been run.
  struct TakenBranch {
    Value condition;
    Exits exits;
    Memory::Changes changes;
    int line = 0;
  };

  Remainder enter_remainder(const Exits& before) {
    const Remainder remainder{before, builder_.assume(before.onward)};
    if (remainder.needs_merge()) memory_.open_branch();
    return remainder;
  }

  /// Returns the exits of the remainder and what came before it, together.
  Exits leave_remainder(const Remainder& remainder, const Exits& exits) {
    const Value entered = remainder.before.onward;
    builder_.guard = remainder.outer_guard;
    if (remainder.needs_merge()) memory_.merge(entered, memory_.close_branch(), {});
    return combined(remainder.before, exits, [&](Value before, Value after) {
      if (before == entered || after == always) return builder_.both(before, after);
      return builder_.both(before, builder_.either(builder_.negation(entered), after));
    });
  }

  Exits statement(int position) {
    const Syntax& node = tree_.nodes[position];
    state_.progress.line = node.line;
    state_.progress.spend();
    switch (node.kind) {
      case Syntax::Kind::branches:
        return branches(node);
      case Syntax::Kind::loop:
        return loop(node);
      case Syntax::Kind::continue_loop:
        return {never};
      case Syntax::Kind::break_loop:
        return {never, never};
      case Syntax::Kind::stop:
        return {never, never, never};
      case Syntax::Kind::assignment:
        assignment(node);
        break;
      case Syntax::Kind::update:
        update(node);
        break;
      case Syntax::Kind::append: {
        const Value list = evaluator_.value(node.children[0]);
        memory_.append(list, evaluator_.value(node.children[1]));
        break;
      }
      default:
        evaluator_.perform(position);
    }
    return {};
  }

  void assignment(const Syntax& node) {
    const Value value = evaluator_.value(node.children.back());
    for (const int target : std::span(node.children).first(node.children.size() - 1))
      evaluator_.assign(target, value);
  }

  void update(const Syntax& node) {
    const Value old = evaluator_.value(node.children[0]);
    const Value operand = evaluator_.value(node.children[1]);
    if (!memory_.is(old, Sequence::Kind::list)) {
      evaluator_.assign(node.children[0], operate(state_, node.operators[0], old, operand));
      return;
    }
    require(node.operators[0] == Operator::add, "only += can change a list in place");
    for (const Value item : memory_.items(operand)) memory_.append(old, item);
  }

  Exits branches(const Syntax& node) {
    const Value outer = builder_.guard;
    std::vector<TakenBranch> taken;
    Exits exits;
    for (std::size_t i = 0; i < node.children.size(); i += 2) {
      const bool is_else = i + 1 == node.children.size();
      const Value condition = is_else ? always : evaluator_.truth(node.children[i]);
      const int body = node.children[is_else ? i : i + 1];
      if (condition == never) continue;
      if (condition == always) {
        exits = block(body);
        break;
      }
      const Value before = builder_.assume(condition);
      memory_.open_branch();
      taken.push_back({condition, block(body), memory_.close_branch(), tree_.nodes[node.children[i]].line});
      // The remaining clauses are the other branch.
      state_.progress.line = taken.back().line;
      if (i + 2 < node.children.size()) builder_.guard = builder_.both(before, builder_.negation(condition));
      memory_.open_branch();
    }
    builder_.guard = outer;
    for (; !taken.empty(); taken.pop_back()) exits = merge(taken.back(), exits, memory_.close_branch());
    return exits;
  }

  Exits merge(const TakenBranch& branch, const Exits& other_exits, const Memory::Changes& other_changes) {
    state_.progress.line = branch.line;
    if (branch.exits.running == never) {
      memory_.apply(other_changes);
    } else if (other_exits.running == never) {
      memory_.apply(branch.changes);
    } else {
      memory_.merge(branch.condition, branch.changes, other_changes);
    }
    return combined(branch.exits, other_exits,
                    [&](Value a, Value b) { return builder_.select(branch.condition, a, b); });
  }

  /// Each turn is merged before the next starts, so that `break` gives the graph that a flag would.
  Exits loop(const Syntax& node) {
    const Value sequence = evaluator_.value(node.children[1]);
    memory_.start_reading(sequence);
    Exits exits;
    for (std::size_t i = 0; exits.onward != never && i < memory_.length(sequence); ++i) {
      const Remainder remainder = enter_remainder(exits);
      evaluator_.assign(node.children[0], memory_.item(sequence, i));
      const Exits turn = block(node.children[2]);
      state_.progress.line = node.line;
      exits = leave_remainder(remainder, {turn.looping, turn.looping, turn.running});
    }
    return {exits.running, exits.running, exits.running};
  }

  const SyntaxTree& tree_;
  Evaluator& evaluator_;
  State& state_;
  Builder& builder_;
  Memory& memory_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

void run(const SyntaxTree& tree, Evaluator& evaluator, State& state) {
  Runner(tree, evaluator, state).block(tree.body);
}

}  // namespace gridstride::finance::script::language
