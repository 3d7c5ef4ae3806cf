#include "finance/script/graph/graph.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/require.hpp"

namespace gridstride::finance::script {

int Graph::cut() {
  if (block_starts.back() != std::ssize(nodes)) block_starts.push_back(static_cast<int>(nodes.size()));
  return static_cast<int>(block_starts.size()) - 1;
}

Value Graph::constant(double value, double for_bias) {
  numbers.push_back({value, for_bias});
  return add({.op = Op::constant, .c = static_cast<int>(numbers.size()) - 1});
}

int Graph::add_look_up(std::span<const double> values) {
  look_ups.insert(look_ups.end(), values.begin(), values.end());
  return static_cast<int>(look_ups.size() - values.size());
}

int Graph::node_of(const Value& value) {
  if (value.graph != nullptr) return value.node;
  const auto [entry, is_new] = literals_.try_emplace(value.number);
  if (is_new) {
    entry->second = constant(value.number).node;
    nodes.back().op = Op::literal;
  }
  return entry->second;
}

Value Graph::add(Op op, const Value& a, const Value& b, int c) {
  const int count = operand_count(op);
  return add({.op = op,
              .a = count > 0 ? node_of(a) : 0,
              .b = count > 1 ? node_of(b) : static_cast<int>(b.number),
              .c = c});
}

Value Graph::add(Node node) {
  if (nodes.size() == max_nodes) [[unlikely]] {
    refuse(
        "a path of the scripted trades would take more than {} operations; split the book, or take fewer "
        "dates, time steps or Greeks",
        max_nodes);
  }
  const Op op = node.op;
  node.active = op == Op::input || op == Op::tally || (op == Op::read && has_adjoint_);
  if (op == Op::tie || op == Op::spline || (is_arithmetic(op) && op != Op::greater && op != Op::equal)) {
    for (int k = op == Op::select ? 1 : 0; k < operand_count(op); ++k)
      node.active = node.active || nodes[node.operand(k)].active;
  }
  nodes.push_back(node);
  return {*this, static_cast<int>(nodes.size()) - 1};
}

void Graph::node_inputs(int set, int output) {
  node_sets = std::max(node_sets, set + 1);
  add(Op::node_inputs, 0, set, output);
}

Value calculate(Op op, const Value& a, const Value& b, const Value& c) {
  for (const Value* operand : {&a, &b, &c}) {
    if (Graph* graph = operand->graph)
      return graph->add(op, a, b, operand_count(op) > 2 ? graph->node_of(c) : 0);
  }
  double result = 0;
  dispatch(
      op, [&]<Op known>() { result = apply<known>(a.number, b.number, c.number); },
      [] { throw std::logic_error("only arithmetic can be done on plain numbers"); });
  return result;
}

Value operator+(const Value& a, const Value& b) {
  if (a.is(0)) return b;
  return b.is(0) ? a : calculate(Op::add, a, b);
}

Value operator-(const Value& a, const Value& b) {
  if (a.is(0)) return -b;
  return b.is(0) ? a : calculate(Op::subtract, a, b);
}

Value operator*(const Value& a, const Value& b) {
  if (a.is(0) || b.is(1)) return a;
  return b.is(0) || a.is(1) ? b : calculate(Op::multiply, a, b);
}

Value operator/(const Value& a, const Value& b) {
  return b.graph == nullptr ? a * (1 / b.number) : calculate(Op::divide, a, b);
}

Value operator-(const Value& a) {
  return calculate(Op::negate, a);
}

Value fma(const Value& a, const Value& b, const Value& c) {
  if (c.is(0) || a.is(0) || a.is(1) || b.is(0) || b.is(1)) return (a * b) + c;
  return calculate(Op::fma, a, b, c);
}

Value select(const Value& truth, const Value& if_true, const Value& if_false) {
  if (truth.graph == nullptr) return truth.is(0) ? if_false : if_true;
  return if_true.is(0) && if_false.is(0) ? 0 : calculate(Op::select, truth, if_true, if_false);
}

Value add_spline(const Value& sum, std::span<const SplineTerm> terms, const Value& x) {
  Graph& graph = *x.graph;
  const int table = graph.add_look_up(std::array{static_cast<double>(terms.size())});
  for (const auto [weight, knot, side] : terms)
    graph.add_look_up(std::array{weight, knot, side > 0 ? 0 : -HUGE_VAL, side < 0 ? 0 : HUGE_VAL});
  return graph.add(Op::spline, x, sum, table);
}

Value frozen(const Value& value) {
  if (value.graph == nullptr || !value.graph->nodes[value.node].active) return value;
  return value.graph->add(Op::frozen, value, 0, 0);
}

Value tie(const Value& value, const Value& source, const Value& slope) {
  if (source.graph == nullptr || !source.graph->nodes[source.node].active || slope.is(0)) return value;
  return calculate(Op::tie, value, source, slope);
}

Value tally(const Value& value, const Value& place, int set) {
  return value.graph->add(Op::tally, value, place, set);
}

Value taped(const Value& value) {
  value.graph->nodes[value.graph->resolved(value.node)].taped = true;
  return value;
}

}  // namespace gridstride::finance::script
