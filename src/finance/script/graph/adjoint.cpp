#include "finance/script/graph/adjoint.hpp"

namespace gridstride::finance::script {

Value Adjoint::of(const Value& value) const {
  if (value.graph == nullptr || value.node >= std::ssize(adjoints_) || adjoints_[value.node] < 0) return 0;
  const Node& node = graph_.nodes[adjoints_[value.node]];
  return node.op == Op::literal ? Value(graph_.numbers[node.c].value) : Value(graph_, adjoints_[value.node]);
}

void Adjoint::seed(const Value& value, const Value& derivative) {
  adjoints_.resize(graph_.nodes.size(), -1);
  if (value.graph != nullptr) pass(value.node, derivative);
}

// NOLINTNEXTLINE(misc-no-recursion): it stays within one block
Value Adjoint::again(int node) {
  node = graph_.resolved(node);
  Node own = graph_.nodes[node];
  if (own.op == Op::literal) return graph_.numbers[own.c].value;
  const bool is_cheap = is_arithmetic(own.op) || own.op == Op::look_up || own.op == Op::draw;
  if (node < block_start_ || own.taped || !is_cheap) return {graph_, node};
  if (recomputed_[node - block_start_] < 0) {
    for (int k = 0; k < operand_count(own.op); ++k) own.operand(k) = graph_.node_of(again(own.operand(k)));
    recomputed_[node - block_start_] = graph_.add(own).node;
  }
  return {graph_, recomputed_[node - block_start_]};
}

template <class Partial>
void Adjoint::pass(int node, const Value& adjoint, const Partial& partial) {
  if (graph_.nodes[node].active)
    adjoints_[node] = graph_.node_of(fma(partial(), adjoint, of({graph_, node})));
}

void Adjoint::pass(int node, const Value& adjoint) {
  pass(node, adjoint, [] { return Value(1); });
}

void Adjoint::pass_by_choice(const Value& truth, int if_true, int if_false, const Value& adjoint) {
  if (graph_.nodes[if_true].active) pass(if_true, select(truth, adjoint, 0));
  if (graph_.nodes[if_false].active) pass(if_false, select(truth, 0, adjoint));
}

void Adjoint::reverse(int index, const Value& adjoint) {
  const Node node = graph_.nodes[index];
  const auto a = [&] { return again(node.a); };
  const auto b = [&] { return again(node.b); };
  const auto result = [&] { return again(index); };
  switch (node.op) {
    case Op::add:
      pass(node.a, adjoint);
      pass(node.b, adjoint);
      break;
    case Op::subtract:
      pass(node.a, adjoint);
      pass(node.b, adjoint, [] { return Value(-1); });
      break;
    case Op::fma:
      pass(node.c, adjoint);
      [[fallthrough]];
    case Op::multiply:
      pass(node.a, adjoint, b);
      pass(node.b, adjoint, a);
      break;
    case Op::divide: {
      const Value scaled = adjoint * reciprocal(b());
      pass(node.a, scaled);
      pass(node.b, scaled, [&] { return -result(); });
      break;
    }
    case Op::negate:
      pass(node.a, adjoint, [] { return Value(-1); });
      break;
    case Op::minimum:
      pass_by_choice(greater(a(), b()), node.b, node.a, adjoint);
      break;
    case Op::maximum:
      pass_by_choice(greater(a(), b()), node.a, node.b, adjoint);
      break;
    case Op::absolute:
      pass(node.a, adjoint, [&] { return select(greater(0, a()), -1, 1); });
      break;
    case Op::reciprocal:
      pass(node.a, adjoint * result(), [&] { return -result(); });
      break;
    case Op::sqrt:
      pass(node.a, adjoint, [&] { return 0.5 * reciprocal(result()); });
      break;
    case Op::exp2:
      pass(node.a, adjoint, [&] { return std::numbers::ln2 * result(); });
      break;
    case Op::log2:
      pass(node.a, adjoint, [&] { return std::numbers::log2e * reciprocal(a()); });
      break;
    case Op::normal_cdf:
      pass(node.a, adjoint, [&] { return normal_density(a()); });
      break;
    case Op::select:
      pass_by_choice(a(), node.b, node.c, adjoint);
      break;
    case Op::spline:
      pass(node.a, adjoint, [&] { return graph_.add(Op::spline_slope, a(), 0, node.c); });
      pass(node.b, adjoint);
      break;
    case Op::read:
      graph_.add(Op::reverse, adjoint, 0, node.c);
      break;
    case Op::tie:
      pass(node.b, adjoint, [&] { return again(node.c); });
      pass(node.a, adjoint);
      break;
    case Op::tally:
      graph_.add(Op::spread, b(), adjoint, node.c);
      pass(node.a, adjoint);
      break;
    case Op::input:
      graph_.sum(adjoint, node.c);
      break;
    default:
      pass(node.a, adjoint);
  }
}

void Adjoint::sweep(Blocks blocks, const std::function<Value(int)>& jump_seed) {
  adjoints_.resize(graph_.nodes.size(), -1);
  for (int block = blocks.end - 1; block >= blocks.first; --block) {
    graph_.cut();
    block_start_ = graph_.block_starts[block];
    const int end = graph_.end_of(block);
    recomputed_.assign(end - block_start_, -1);
    for (int index = end - 1; index >= block_start_; --index) {
      const Node node = graph_.nodes[index];
      if (node.op == Op::jump) {
        pass(node.a, jump_seed(node.c));
      } else if (node.op == Op::node_inputs) {
        graph_.add(Op::flush, 0, node.b, node.c);
      } else if (node.op == Op::write) {
        pass(node.a, graph_.add(Op::reverse, again(node.a), Value(graph_, index), node.c));
      } else if (adjoints_[index] >= 0) {
        reverse(index, of({graph_, index}));
      }
    }
  }
  graph_.cut();
}

}  // namespace gridstride::finance::script
