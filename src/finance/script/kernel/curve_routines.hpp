/// Runs the routines of curve_tables.hpp.
#pragma once

#include "finance/script/kernel/bond_sums.hpp"
#include "finance/script/kernel/curve_steps.hpp"
#include "finance/script/kernel/prefetch.hpp"

namespace gridstride::finance::script {

template <int fixed_factors, class Lane, class Sink>
GS_OUTLINE Lane run_step(const Path<Lane, Sink>& path, const CurveStep& step, bool is_reverse,
                         const Lane& factor) {
  const CurveStepper<fixed_factors, Lane, Sink> stepper(path, step);
  if (is_reverse) return stepper.reverse(factor);
  stepper.advance(factor);
  return Lane(0);
}

/// The reverse routines take the tables from their ends.
template <class Real>
GS_INLINE void prefetch_lists(const Program<Real>& program, int position, const BondList& list,
                              bool is_reverse) {
  const CurveTables& tables = program.curve;
  const auto first = [&](int own, int behind)
                         GS_INLINE_LAMBDA { return is_reverse && own > behind ? own - behind : own; };
  prefetch(Ahead<BondList>{tables.lists, first(position, 24), tables.list_count},
           Ahead<BondTerm>{tables.terms, first(list.first, 96), tables.term_count},
           look_ups_from(program, first(list.amounts, 96)));
}

/// `number` is the operation's whole number, and `a` its first operand.
template <class Lane, class Sink>
GS_OUTLINE Lane run_routine(const Path<Lane, Sink>& path, int number, bool is_reverse, const Lane& a) {
  using enum CurveRoutine;
  const CurveTables& tables = path.program.curve;
  const auto routine = static_cast<CurveRoutine>(number & ((1 << routine_bits) - 1));
  const int position = number >> routine_bits;
  if (routine == step) {
    prefetch(look_ups_from(path.program, tables.steps[position].vega_factor));
    const int factors = tables.shape.padded_factors;
    if (factors == 1) return run_step<1>(path, tables.steps[position], is_reverse, a);
    if (factors == 3) return run_step<3>(path, tables.steps[position], is_reverse, a);
    return run_step<0>(path, tables.steps[position], is_reverse, a);
  }
  if (routine == start) {
    const CurveStepper<1, Lane, Sink> stepper(path, tables.steps[position]);
    is_reverse ? stepper.reverse_start() : stepper.start();
    return Lane(0);
  }
  const BondList list = tables.lists[position];
  if (position % 8 == 0) prefetch_lists(path.program, position, list, is_reverse);
  const BondSums<Lane, Sink> sums(path, list);
  if (routine == clear_weights) {
    sums.clear_weights();
  } else if (routine == add_to_weights) {
    if (is_reverse) return sums.reverse_addition(a);
    sums.add_to_weights(a);
  } else if (routine == bond_sum) {
    if (!is_reverse) return sums.bond_sum();
    sums.reverse_bond_sum(a);
  } else if (routine == options) {
    if (!is_reverse) return sums.options();
    sums.reverse_options(a);
  } else {
    if (!is_reverse) return sums.weighted_sum();
    sums.reverse_weighted_sum(a);
  }
  return Lane(0);
}

}  // namespace gridstride::finance::script
