/// Appends to a graph its own reverse sweep (Griewank and Walther, 2008).
#pragma once

#include <functional>

#include "finance/script/graph/graph.hpp"

namespace gridstride::finance::script {

/// The reverse of a block first computes again what it needs of that block. So the tape, which is whatever
/// passes from the forward blocks to the reverse ones, has only the state between blocks.
class Adjoint {
 public:
  explicit Adjoint(Graph& graph) : graph_(graph) {}

  void seed(const Value& value, const Value& derivative);
  /// Appends the reverse of some blocks, whose later users must all have been swept. An Op::jump adds
  /// `jump_seed` of its number to the adjoint of its operand.
  void sweep(Blocks blocks, const std::function<Value(int)>& jump_seed = {});
  /// Returns the adjoint of a value so far.
  [[nodiscard]] Value of(const Value& value) const;

 private:
  /// Returns a forward value for use in the reverse block that is being built.
  Value again(int node);
  /// Adds `partial()` times `adjoint` to the adjoint of a node, if it has one.
  template <class Partial>
  void pass(int node, const Value& adjoint, const Partial& partial);
  void pass(int node, const Value& adjoint);
  void pass_by_choice(const Value& truth, int if_true, int if_false, const Value& adjoint);
  void reverse(int index, const Value& adjoint);

  Graph& graph_;
  /// Each has a node, or -1 for none. The second is for the nodes from `block_start_` on.
  std::vector<int> adjoints_;
  std::vector<int> recomputed_;
  int block_start_ = 0;
};

}  // namespace gridstride::finance::script
