/// Evaluates a script's expressions, on all paths at once. Evaluating one changes no variable and no list.
#pragma once

#include <cstdint>
#include <vector>

#include "finance/script/language/functions.hpp"

namespace gridstride::finance::script::language {

/// An int is a position in the tree.
class Evaluator {
 public:
  /// Refuses a call of an unknown function, or with the wrong arguments, even if nothing reaches it.
  Evaluator(const SyntaxTree& tree, State& state);

  Value value(int node);
  Value truth(int node);
  /// Evaluates an expression that is a whole statement, as a call of pay() must be.
  void perform(int node);

  /// Assigns to a name, to an item of a list, or to a tuple of such targets.
  void assign(int target, Value assigned);

  /// Says whether a name was set on every path before anything had read it.
  [[nodiscard]] bool was_set_first(int name) const { return first_uses_[name] == Use::set; }

 private:
  enum class Use : std::uint8_t { none, read, set };

  void check_call(const Syntax& node);
  Value variable(const Syntax& node);
  Value arithmetic(const Syntax& node);
  Value comparison(const Syntax& node);
  Value logical(const Syntax& node, bool only_truth);
  Value conditional(const Syntax& node);
  Value subscripts(const Syntax& node, std::size_t end);
  Value call(const Syntax& node);
  Value comprehension(const Syntax& node, Value neutral);
  void generate(const Syntax& node, std::size_t clause, Value kept, Value neutral, std::vector<Value>& items);

  const SyntaxTree& tree_;
  State& state_;
  Builder& builder_;
  Memory& memory_;
  /// These three are by position in the tree's names or strings.
  std::vector<const Function*> functions_;
  std::vector<Use> first_uses_;
  std::vector<Value> strings_;
  /// It counts the open clauses of comprehensions.
  int clauses_ = 0;
};

}  // namespace gridstride::finance::script::language
