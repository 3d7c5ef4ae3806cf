/// The operations of a graph, and what each does to a lane of paths. The interpreters and the kernels that
/// are compiled at run time all call these, and so give the same bits.
#pragma once

#include <cstdint>

#include "core/gaussian.hpp"

namespace gridstride::finance::script {

/// An operation has the operands a, b and c, or fewer. One with fewer than three may have a whole number for
/// c. A truth value is the number 0 or 1.
enum class Op : std::uint8_t {
  // These are arithmetic.
  add,
  subtract,
  multiply,
  divide,
  fma,
  negate,
  minimum,
  maximum,
  absolute,
  reciprocal,
  sqrt,
  exp2,
  log2,
  normal_cdf,
  greater,
  equal,
  select,

  /// Each is number c of a table. A literal is a part of the method, and is written into a kernel's source. A
  /// constant comes from a market or a trade, and so may change without a new kernel.
  literal,
  constant,
  /// It is the entry at the whole part of a, in row b of the look-up table that starts at c.
  look_up,
  /// The first is b plus a linear spline in a, whose terms are in the look-up table from c on. The second is
  /// the slope of that spline.
  spline,
  spline_slope,
  /// It makes block c of the path's random numbers. Its normals follow it, before any other block is made.
  philox,
  /// It is normal number c of the block a.
  normal,
  /// It is the path's stored draw number c.
  draw,

  /// These run the CurveRoutine c, which only an interpreter has. The second changes the reserved memory. An
  /// operand that a routine has no other use for is an earlier one that it must follow.
  read,
  write,
  /// It has no value, but any Replay takes it to have changed.
  restart,

  /// It runs the reverse of the CurveRoutine c. For Op::read, a is the adjoint. For Op::write, a is the same
  /// again, and this gives its adjoint.
  reverse,
  /// It adds a to output c.
  sum,
  /// It writes a as the path's sample number c.
  record,
  /// It shares b between the two nodes around the place a, in the set c of sums by node.
  spread,
  /// It adds the set b of sums by node to the outputs from c on, and clears it.
  flush,

  // The rest only guide the adjoint, and are gone before a graph runs. Graph explains them.
  frozen,
  tie,
  tally,
  input,
  node_inputs,
  jump
};

template <Op op, class Lane>
GS_INLINE Lane apply(const Lane& a, const Lane& b, const Lane& c) {
  using L = Lanes<Lane>;
  if constexpr (op == Op::add) return a + b;
  if constexpr (op == Op::subtract) return a - b;
  if constexpr (op == Op::multiply) return a * b;
  if constexpr (op == Op::divide) return a / b;
  if constexpr (op == Op::fma) return L::fma(a, b, c);
  if constexpr (op == Op::negate) return -a;
  if constexpr (op == Op::minimum) return L::min(a, b);
  if constexpr (op == Op::maximum) return L::max(a, b);
  if constexpr (op == Op::absolute) return L::abs(a);
  if constexpr (op == Op::reciprocal) return L::reciprocal(a);
  if constexpr (op == Op::sqrt) return L::sqrt(a);
  if constexpr (op == Op::exp2) return exp2_bounded(a);
  if constexpr (op == Op::log2) return L::log2(a);
  if constexpr (op == Op::normal_cdf) return gaussian(a).cumulative;
  if constexpr (op == Op::greater) return L::if_greater(a, b, Lane(1));
  if constexpr (op == Op::equal) return L::if_greater(L::abs(a - b), Lane(0), Lane(0), Lane(1));
  if constexpr (op == Op::select) return L::if_greater(a, Lane(0), b, c);
}

/// Calls `arithmetic` with `op` as its template argument, or if `op` is not arithmetic calls `otherwise`.
template <class Arithmetic, class Otherwise>
GS_INLINE void dispatch(Op op, const Arithmetic& arithmetic, const Otherwise& otherwise) {
#define GS_CASE(name) \
  case Op::name:      \
    return arithmetic.template operator()<Op::name>()
  switch (op) {
    GS_CASE(add);
    GS_CASE(subtract);
    GS_CASE(multiply);
    GS_CASE(divide);
    GS_CASE(fma);
    GS_CASE(negate);
    GS_CASE(minimum);
    GS_CASE(maximum);
    GS_CASE(absolute);
    GS_CASE(reciprocal);
    GS_CASE(sqrt);
    GS_CASE(exp2);
    GS_CASE(log2);
    GS_CASE(normal_cdf);
    GS_CASE(greater);
    GS_CASE(equal);
    GS_CASE(select);
    default:
      return otherwise();
  }
#undef GS_CASE
}

/// Returns how many of a, b and c are values of the graph.
GS_INLINE constexpr int operand_count(Op op) {
  using enum Op;
  if (op == fma || op == select || op == tie) return 3;
  if (op <= divide || op == minimum || op == maximum || op == greater || op == equal || op == spread ||
      op == tally || op == spline || op == read || op == write || op == reverse)
    return 2;
  const bool has_none = op == literal || op == constant || op == philox || op == draw || op == flush ||
                        op == input || op == node_inputs || op == restart;
  return has_none ? 0 : 1;
}

constexpr bool is_arithmetic(Op op) {
  return op <= Op::select;
}

constexpr bool is_number(Op op) {
  return op == Op::literal || op == Op::constant;
}

constexpr bool has_effect(Op op) {
  return op >= Op::reverse && op <= Op::flush;
}

/// Whether its value is just that of its operand a.
constexpr bool is_alias(Op op) {
  return op >= Op::frozen && op <= Op::tally;
}

}  // namespace gridstride::finance::script
