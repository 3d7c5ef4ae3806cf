/// One path of a model and its trades, as a list of operations. Ordinary C++ builds it, with Values in the
/// place of numbers, so its loops are unrolled. docs/internals/scripts.md follows a graph to a kernel.
#pragma once

#include <numbers>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "finance/script/kernel/curve_tables.hpp"
#include "finance/script/kernel/operations.hpp"

namespace gridstride::finance::script {

class Graph;

/// It is a node of a graph, or else a plain number, which becomes a literal where it is used.
struct Value {
  // NOLINTNEXTLINE(*-explicit-constructor): formulas mix values and numbers
  constexpr Value(double number = 0) : number(number) {}
  constexpr Value(Graph& graph, int node) : graph(&graph), node(node) {}

  [[nodiscard]] bool is(double plain) const { return graph == nullptr && number == plain; }

  Graph* graph = nullptr;
  int node = -1;
  double number = 0;
};

struct Node {
  Op op;
  /// Whether it depends on an input, and so has an adjoint.
  bool active = false;
  /// Whether the adjoint reads it from the tape, and does not compute it again.
  bool taped = false;
  int a = 0;
  int b = 0;
  int c = 0;

  [[nodiscard]] int& operand(int k) {
    if (k == 0) return a;
    return k == 1 ? b : c;
  }
  [[nodiscard]] int operand(int k) const { return Node(*this).operand(k); }
};

/// The blocks from `first` up to `end`.
struct Blocks {
  int first;
  int end;
};

/// A number of the graph. The second value is for the run that measures the bias of smoothing.
struct Number {
  double value;
  double for_bias;
};

/// A coefficient of an exercise rule, as each quarter of the training paths would have it.
struct QuarterNumber {
  int number;
  std::array<double, 4> values;
};

/// Owns a graph's CurveTables.
struct CurveLists {
  /// Returns the address of some more reserved memory.
  int reserve(int count) { return std::exchange(reserved, reserved + count); }

  CurveShape shape{};
  std::vector<CurveStep> steps;
  std::vector<BondList> lists;
  std::vector<BondTerm> terms;
  std::vector<int> addresses;
  int reserved = 0;
};

/// It is `weight` times a distance from a knot. With a `side` of 1 that counts only above the knot, and with
/// -1 below.
struct SplineTerm {
  double weight;
  double knot;
  int side;
};

/// Its nodes are divided into blocks, such as a time step or a date of a script. The adjoint tapes only what
/// passes between blocks, and like blocks share their code in a compiled kernel.
class Graph {
 public:
  /// Nodes take 16 bytes each, and several times that while a graph is prepared to run.
  static constexpr int max_nodes = 40'000'000;

  /// Unless it `has_adjoint`, its inputs are plain zeros and its ties do nothing.
  explicit Graph(bool has_adjoint) : has_adjoint_(has_adjoint) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() = default;

  /// Ends a block and starts the next, whose number it returns.
  int cut();

  Value constant(double value) { return constant(value, value); }
  Value constant(double value, double for_bias);
  void vary_by_quarter(const Value& constant, const std::array<double, 4>& values) {
    if (has_adjoint_) quarter_numbers.push_back({nodes[constant.node].c, values});
  }
  /// Adds a table for Op::look_up, and returns its place.
  int add_look_up(std::span<const double> values);
  /// `b` is a plain number where the operation has no such operand. Throws InputError past `max_nodes`.
  Value add(Op op, const Value& a, const Value& b, int c);
  Value add(Node node);
  int node_of(const Value& value);
  void sum(const Value& value, int output) { add(Op::sum, value, 0, output); }

  /// Leaves out the sums so far, and so whatever only they need.
  void drop_sums() {
    for (Node& node : nodes) node.op = node.op == Op::sum ? Op::frozen : node.op;
  }

  /// Returns something that is zero, and by which the book's derivative goes to an output. tie() says how
  /// values depend on it. It must come before them, and is best just before.
  Value input(int output) { return has_adjoint_ ? add(Op::input, 0, 0, output) : 0; }
  /// Does the same for a set of nodes, whose outputs start at `output`. tally() says how values depend on
  /// them.
  void node_inputs(int set, int output);

  [[nodiscard]] bool has_adjoint() const { return has_adjoint_; }
  /// Returns the node that holds the value of this one, which may be an alias.
  [[nodiscard]] int resolved(int node) const {
    while (is_alias(nodes[node].op)) node = nodes[node].a;
    return node;
  }
  [[nodiscard]] int end_of(int block) const {
    return block + 1 < std::ssize(block_starts) ? block_starts[block + 1] : static_cast<int>(nodes.size());
  }

  std::vector<Node> nodes;
  std::vector<int> block_starts{0};
  std::vector<Number> numbers;
  std::vector<QuarterNumber> quarter_numbers;
  std::vector<double> look_ups;
  CurveLists curve;
  int node_sets = 0;

 private:
  bool has_adjoint_;
  std::unordered_map<double, int> literals_;
};

Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator-(const Value& a);
inline void operator+=(Value& a, const Value& b) {
  a = a + b;
}
/// Does any arithmetic operation. Plain numbers give a plain number.
Value calculate(Op op, const Value& a, const Value& b = 0, const Value& c = 0);
Value fma(const Value& a, const Value& b, const Value& c);
Value select(const Value& truth, const Value& if_true, const Value& if_false);
inline Value minimum(const Value& a, const Value& b) {
  return calculate(Op::minimum, a, b);
}
inline Value maximum(const Value& a, const Value& b) {
  return calculate(Op::maximum, a, b);
}
inline Value absolute(const Value& a) {
  return calculate(Op::absolute, a);
}
inline Value reciprocal(const Value& a) {
  return calculate(Op::reciprocal, a);
}
inline Value greater(const Value& a, const Value& b) {
  return calculate(Op::greater, a, b);
}
inline Value equal(const Value& a, const Value& b) {
  return calculate(Op::equal, a, b);
}

/// Returns `sum` plus the terms at x, which must be a node.
Value add_spline(const Value& sum, std::span<const SplineTerm> terms, const Value& x);

/// Returns the value, with no derivatives.
Value frozen(const Value& value);
/// Returns the value, which now also has the derivative `slope` by `source`. Only the adjoint computes that.
Value tie(const Value& value, const Value& source, const Value& slope);
/// Returns the value, as that of a function at `place` among a set of nodes. Each node then gets its share of
/// the adjoint.
Value tally(const Value& value, const Value& place, int set);
/// Returns the value, after setting its Node::taped.
Value taped(const Value& value);

// The rest lets a Value be the Lane, and the Real, of formulas that other kernels use too.

inline Value exp2_bounded(const Value& x) {
  return calculate(Op::exp2, x);
}
/// Its adjoint takes two products fewer than that of the formula would.
inline Value exp_bounded(const Value& x) {
  const Value result = exp2_bounded(frozen(x) * std::numbers::log2e);
  return tie(result, x, result);
}
inline Value normal_density(const Value& x) {
  return exp2_bounded(x * x * (-std::numbers::log2e / 2)) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}
inline Gaussian<Value> gaussian(const Value& x) {
  return {calculate(Op::normal_cdf, x), normal_density(x)};
}

}  // namespace gridstride::finance::script

template <>
struct gridstride::Lanes<gridstride::finance::script::Value> {
  using Real = finance::script::Value;

  static Real fma(const Real& a, const Real& b, const Real& c) { return finance::script::fma(a, b, c); }
  static Real max(const Real& a, const Real& b) { return maximum(a, b); }
  static Real if_greater(const Real& a, const Real& b, const Real& value, const Real& otherwise) {
    return select(greater(a, b), value, otherwise);
  }
  static Real log2(const Real& a) { return calculate(finance::script::Op::log2, a); }
  /// The floor keeps a NaN out of a branch that is not taken, whose adjoint of zero could not cancel it.
  static Real sqrt(const Real& a) { return calculate(finance::script::Op::sqrt, maximum(a, 1e-30)); }
  static Real reciprocal(const Real& a) { return finance::script::reciprocal(a); }
};

// NOLINTBEGIN(bugprone-std-namespace-modification): the standard allows this for a program's own types
template <>
inline constexpr gridstride::finance::script::Value std::numbers::ln2_v<gridstride::finance::script::Value> =
    std::numbers::ln2;
template <>
inline constexpr gridstride::finance::script::Value
    std::numbers::log2e_v<gridstride::finance::script::Value> = std::numbers::log2e;
// NOLINTEND(bugprone-std-namespace-modification)
