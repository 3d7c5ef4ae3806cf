/// Values options on arbitrary cash flows, which covers trades with calendar dates and all Bermudans, and
/// seeds their pathwise adjoint with the exercise decisions held fixed.
///
/// Summation by parts writes cash flows on the grid as a multiple of the first bond plus a multiple of each
/// period's floating coupon. Those terms are small, so little is lost to cancellation in f32. A block's
/// values are then a matrix times the coupons, and its adjoint is the transposed matrix times what is
/// exercised.
#pragma once

#include <array>

#include "finance/rates/kernel/bermudans.hpp"
#include "finance/rates/kernel/coupons.hpp"
#include "finance/rates/kernel/lookahead.hpp"

namespace gridstride::finance::rates {

/// A number for each option of a block, indexed by [quad][option in the quad].
template <class Lane>
using BlockLanes = std::array<Group<Lane>, block_quads>;

/// Calls `visit<quads>(group, weights, rows)` for each group of forwards in a matrix, with the number of
/// quads that reach it. Each number has a loop of its own, so that a GPU can start all of a group's loads at
/// once.
template <int quads = block_quads, class Path, class Real, class Visit>
GS_INLINE void walk_rows(const Path& path, const BlockRows& matrix, int group, const Quad<Real>* rows,
                         const Visit& visit, Lookahead ahead = {}) {
  const int end = matrix.ends[quads - 1];
  GS_NO_UNROLL
  for (; group < end; group += group_size, rows += quads * group_size) {
    ahead.load(rows + (quads * group_size));
    visit.template operator()<quads>(group, group_weights(path, group), rows);
  }
  if constexpr (quads > 1) {
    walk_rows<quads - 1>(path, matrix, group, rows, visit, ahead);
  } else {
    ahead.finish(rows);
  }
}

/// Returns the values of a block's cash flows, in units of the bond at the event date's period.
template <class Path>
GS_OUTLINE BlockLanes<typename Path::Lane> value_rows(const Path& path, const EventDate& event,
                                                      const BlockRows& matrix) {
  using Lane = Path::Lane;
  const auto* first_rows = path.program.payoffs.rows + matrix.first;
  BlockLanes<Lane> values;
  GS_UNROLL
  for (int quad = 0; quad < block_quads; ++quad) {
    const auto row = first_rows[quad];
    values[quad] = {Lane(row[0]), Lane(row[1]), Lane(row[2]), Lane(row[3])};
  }
  Lane bond(1);
  const auto add = [&]<int quads>(int group, Group<Lane> coupons, const auto* rows) GS_INLINE_LAMBDA {
    const auto* periods = path.program.periods + group;
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) coupons[r] = take_coupon(bond, periods[r], coupons[r]);
    GS_UNROLL
    for (int index = 0; index < quads * group_size; ++index) {
      const auto row = rows[index];
      Group<Lane>& own = values[index / group_size];
      GS_UNROLL
      for (int k = 0; k < group_size; ++k) own[k] = mul_add(row[k], coupons[index % group_size], own[k]);
    }
  };
  walk_rows(path, matrix, event.period, first_rows + block_quads, add);
  return values;
}

template <class Lane, class Real>
GS_INLINE Lane add_products(const Quad<Real> row, const Group<Lane>& held, Lane sum) {
  GS_UNROLL
  for (int k = 0; k < group_size; ++k) sum = mul_add(row[k], held[k], sum);
  return sum;
}

/// Seeds the adjoint of a block, of whose cash flows the book holds `held`, worth `value` in all.
template <class Path, class Lane>
GS_OUTLINE void seed_rows(const Path& path, const EventDate& event, const BlockRows& matrix,
                          const BlockLanes<Lane>& held, const Lane& value) {
  const auto* first_rows = path.program.payoffs.rows + matrix.first;
  Lane of_first_bond(0);
  GS_UNROLL
  for (int quad = 0; quad < block_quads; ++quad)
    of_first_bond = add_products(first_rows[quad], held[quad], of_first_bond);
  Lane to_come = value - of_first_bond;  // the value of the coupons that the walk has yet to reach
  Lane bond(1);
  const auto seed = [&]<int quads>(int group, const Group<Lane>& weights, const auto* rows) GS_INLINE_LAMBDA {
    const auto* periods = path.program.periods + group;
    Group<Lane> exposures{Lane(0), Lane(0), Lane(0), Lane(0)};
    GS_UNROLL
    for (int index = 0; index < quads * group_size; ++index) {
      Lane& own = exposures[index % group_size];
      own = add_products(rows[index], held[index / group_size], own);
    }
    Group<Lane> by_discount;
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) {
      to_come = mul_add(-exposures[r], take_coupon(bond, periods[r], weights[r]), to_come);
      by_discount[r] = mul_add(-exposures[r], bond, to_come);
    }
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) {
      if (r == 0 || group + r < matrix.ends[0]) path.seed(event.seeds, group, weights[r], by_discount[r], r);
    }
  };
  walk_rows(path, matrix, event.period, first_rows + block_quads, seed);
}

/// Exercises a quad of options with these `values`, and adds what they pay to their trades' outputs. Returns
/// the deflated amount of each option's cash flows that the book then holds.
template <class Path, class Lane, class Real>
GS_INLINE Group<Lane> exercise_quad(const Path& path, const EventDate& event, const OptionQuad<Real>& quad,
                                    const Group<Lane>& values, const Lane& deflator) {
  Group<Lane> taken;
  if (quad.decisions > 0) {
    taken = decide(path, event, quad, values);
  } else {
    const Quad<Real> floors = quad.floors;
    const Quad<Real> shares = quad.shares;
    GS_UNROLL
    for (int k = 0; k < group_size; ++k)
      taken[k] = Lanes<Lane>::if_greater(values[k], Lane(floors[k]), Lane(shares[k]));
  }
  const Quad<Real> weights = quad.weights;
  Group<Lane> paid;
  GS_UNROLL
  for (int k = 0; k < group_size; ++k) {
    paid[k] = taken[k] * deflator * values[k];
    taken[k] = taken[k] * deflator * Lane(weights[k]);
  }
  path.outputs.add(paid, [&quad](int k) { return quad.trades[k]; });
  return taken;
}

/// Adds to the derivatives by the residuals of a block's options.
template <class Path, class Lane>
GS_INLINE void differentiate_residuals(const Path& path, const EventDate& event, const Block& block,
                                       const BlockLanes<Lane>& held) {
  const BlockLanes<Lane> carriers = value_rows(path, event, block.carriers);
  GS_UNROLL
  for (int quad = 0; quad < block_quads; ++quad) {
    if (quad >= block.quads) continue;
    Group<Lane> slopes;
    GS_UNROLL
    for (int k = 0; k < group_size; ++k) slopes[k] = held[quad][k] * carriers[quad][k];
    const auto& terms = path.program.payoffs.option_quads[block.first_quad + quad];
    path.outputs.add(slopes, [&terms](int k) { return terms.residuals[k]; });
  }
}

/// Adds what is exercised in a block to its trades' outputs, or records its stages. With Greeks it also seeds
/// the adjoint, and returns the value to the book.
template <class Path, class Lane>
GS_OUTLINE Lane value_block(const Path path, const EventDate& event, const Block block,
                            const Lane& deflator) {
  const auto* quads = path.program.payoffs.option_quads + block.first_quad;
  BlockLanes<Lane> lanes = value_rows(path, event, block.flows);
  warm(quads, block.quads);
  // Each turn takes a quad's values from the front and puts what is held of it at the back, so that both stay
  // in registers without unrolling the loop.
  Lane value(0);
  GS_NO_UNROLL
  for (int quad = 0; quad < block_quads; ++quad) {
    Group<Lane> held{Lane(0), Lane(0), Lane(0), Lane(0)};
    if (quad < block.quads && path.is_recording()) {
      record_stages(path, event, quads[quad], lanes[0], deflator);
    } else if (quad < block.quads) {
      held = exercise_quad(path, event, quads[quad], lanes[0], deflator);
      GS_UNROLL
      for (int k = 0; k < group_size; ++k) value = mul_add(held[k], lanes[0][k], value);
    }
    lanes = {lanes[1], lanes[2], lanes[3], held};
  }
  if (!path.greeks) return value;
  seed_rows(path, event, block.flows, lanes, value);
  if (block.carriers.count > 0) differentiate_residuals(path, event, block, lanes);
  return value;
}

}  // namespace gridstride::finance::rates
