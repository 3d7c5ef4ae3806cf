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

namespace gridstride::finance::rates {

/// A number for each option of a block, indexed by [quad][option in the quad].
template <class Lane>
using BlockLanes = std::array<Group<Lane>, block_quads>;

/// Returns the values of a block's cash flows, in units of the bond at the event date's period.
template <class Path>
GS_OUTLINE BlockLanes<typename Path::Lane> value_rows(const Path& path, const EventDate& event,
                                                      const BlockRows& matrix, int quads) {
  using Lane = Path::Lane;
  const auto* rows = path.program.payoffs.rows + matrix.first;
  warm(rows, matrix.count);
  BlockLanes<Lane> values;
  GS_UNROLL
  for (int quad = 0; quad < block_quads; ++quad) {
    const auto row = rows[quad < quads ? quad : 0];
    values[quad] = {Lane(row[0]), Lane(row[1]), Lane(row[2]), Lane(row[3])};
  }
  rows += quads;
  Lane bond(1);
  GS_NO_UNROLL
  for (int group = event.period; group < matrix.last; group += group_size) {
    Group<Lane> coupons = group_weights(path, group);
    GS_UNROLL
    for (int r = 0; r < group_size; ++r)
      coupons[r] = take_coupon(bond, path.program.periods[group + r], coupons[r]);
    GS_UNROLL
    for (int quad = 0; quad < block_quads; ++quad) {
      if (group >= matrix.ends[quad]) continue;
      GS_UNROLL
      for (int r = 0; r < group_size; ++r) {
        const auto row = *rows++;
        GS_UNROLL
        for (int k = 0; k < group_size; ++k) values[quad][k] = mul_add(row[k], coupons[r], values[quad][k]);
      }
    }
  }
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
GS_OUTLINE void seed_rows(const Path& path, const EventDate& event, const Block& block,
                          const BlockLanes<Lane>& held, const Lane& value) {
  const auto* rows = path.program.payoffs.rows + block.flows.first;
  Lane of_first_bond(0);
  GS_UNROLL
  for (int quad = 0; quad < block_quads; ++quad) {
    if (quad < block.quads) of_first_bond = add_products(*rows++, held[quad], of_first_bond);
  }
  Lane to_come = value - of_first_bond;  // the value of the coupons that the loop has yet to reach
  Lane bond(1);
  GS_NO_UNROLL
  for (int group = event.period; group < block.flows.last; group += group_size) {
    const Group<Lane> weights = group_weights(path, group);
    Group<Lane> exposures{Lane(0), Lane(0), Lane(0), Lane(0)};
    GS_UNROLL
    for (int quad = 0; quad < block_quads; ++quad) {
      if (group >= block.flows.ends[quad]) continue;
      GS_UNROLL
      for (int r = 0; r < group_size; ++r) exposures[r] = add_products(*rows++, held[quad], exposures[r]);
    }
    Group<Lane> by_discount;
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) {
      to_come =
          mul_add(-exposures[r], take_coupon(bond, path.program.periods[group + r], weights[r]), to_come);
      by_discount[r] = mul_add(-exposures[r], bond, to_come);
    }
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) {
      if (group + r < block.flows.last) path.seed(event.seeds, group + r, weights[r], by_discount[r]);
    }
  }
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
  const BlockLanes<Lane> carriers = value_rows(path, event, block.carriers, block.quads);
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
  warm(quads, block.quads);
  BlockLanes<Lane> lanes = value_rows(path, event, block.flows, block.quads);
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
  seed_rows(path, event, block, lanes, value);
  if (block.carriers.count > 0) differentiate_residuals(path, event, block, lanes);
  return value;
}

}  // namespace gridstride::finance::rates
