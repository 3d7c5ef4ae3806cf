/// Appends a second evaluation of a part of a graph, with some of its values changed.
#pragma once

#include <functional>

#include "finance/script/graph/graph.hpp"

namespace gridstride::finance::script {

/// Only what depends on a change is evaluated again. The copies have no effects and no derivatives.
class Replay {
 public:
  explicit Replay(Graph& graph) : graph_(graph) {}

  /// Forgets all changes.
  void clear();
  void change(const Value& old, const Value& changed);
  /// `visit` sees each node once any copy of it is made, and may change it.
  void run(Blocks blocks, const std::function<void(int node)>& visit = {});
  /// Returns what a value has become.
  [[nodiscard]] Value of(const Value& old) const {
    return old.graph == nullptr ? old : Value(graph_, copy_of(graph_.resolved(old.node)));
  }

 private:
  [[nodiscard]] int copy_of(int node) const {
    return node < std::ssize(copies_) && copies_[node] >= 0 ? copies_[node] : node;
  }
  void copy_if_changed(int index);

  Graph& graph_;
  /// Each node has a copy, or -1. The second list has those with one.
  std::vector<int> copies_;
  std::vector<int> changed_;
};

}  // namespace gridstride::finance::script
