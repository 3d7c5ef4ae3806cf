#include "finance/script/graph/replay.hpp"

namespace gridstride::finance::script {

void Replay::clear() {
  for (const int node : changed_) copies_[node] = -1;
  changed_.clear();
}

void Replay::change(const Value& old, const Value& changed) {
  const int node = graph_.resolved(old.node);
  if (node >= std::ssize(copies_)) copies_.resize(node + 1, -1);
  copies_[node] = graph_.node_of(changed);
  changed_.push_back(node);
}

void Replay::copy_if_changed(int index) {
  Node node = graph_.nodes[index];
  if (node.op >= Op::reverse) return;
  bool differs = node.op == Op::restart;
  for (int k = 0; k < operand_count(node.op); ++k) {
    const int old = graph_.resolved(node.operand(k));
    node.operand(k) = copy_of(old);
    differs = differs || node.operand(k) != old;
  }
  if (differs) change({graph_, index}, graph_.add(node));
}

void Replay::run(Blocks blocks, const std::function<void(int)>& visit) {
  for (int block = blocks.first; block < blocks.end; ++block) {
    graph_.cut();
    for (int index = graph_.block_starts[block], end = graph_.end_of(block); index < end; ++index) {
      copy_if_changed(index);
      if (visit) visit(index);
    }
  }
  graph_.cut();
}

}  // namespace gridstride::finance::script
