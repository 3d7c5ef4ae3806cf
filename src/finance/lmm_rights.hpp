/// Rights to any cash flows: dated trades and Bermudans. One walk along the curve values a block of them.
///
/// Summed by parts, flows on the grid are worth a multiple of the first bond plus, for each period, a
/// multiple of its floating coupon. Those terms are small, so little cancels in f32.
#pragma once

#include <algorithm>
#include <array>

#include "finance/exercise_rule.hpp"
#include "finance/lmm_claims.hpp"

namespace gridstride::finance {

template <class Lane>
using BlockLanes = std::array<Lane, block_size>;

template <class Lane>
struct BlockValues {
  /// The deflated bond at the block's first point.
  Lane lead;
  /// In units of that bond.
  BlockLanes<Lane> values;
};

template <class Real>
GS_INLINE Block load_block(const Program<Real>& program, const Fixture& fixture, int index) {
  constexpr int stretch = 8;
  if ((index - fixture.first_block) % stretch == 0) {
    const int count = block_size * std::min(fixture.last_block - index, +stretch);
    warm(program.holdings + (index * block_size), count);
    warm(program.links + (index * block_size), count);
  }
  const Block block = program.blocks[index];
  warm(program.block_rows + block.rows, 1 + block.last - block.first);
  if (block.choices >= 0) warm(program.choices + block.choices, block_size);
  return block;
}

template <class Path, class Lane>
GS_INLINE BlockValues<Lane> value_block(const Path& path, const Fixture& fixture, const Block& block,
                                        const Lane& deflator) {
  const auto& program = path.program;
  BlockValues<Lane> found;
  found.lead = deflator;
  for_each_weight(path.curve, fixture.period, block.first,
                  [&](int i, const Lane& weight) { take_coupon(found.lead, program.periods[i], weight); });

  const BlockRow<RealOf<Lane>>* rows = program.block_rows + block.rows;
  GS_UNROLL
  for (int k = 0; k < block_size; ++k) found.values[k] = Lane(rows[0][k]);
  Lane bond(1);
  for_each_weight(path.curve, block.first, block.last, [&](int i, const Lane& weight) {
    const auto row = rows[1 + i - block.first];
    const Lane coupon = take_coupon(bond, program.periods[i], weight);
    GS_UNROLL
    for (int k = 0; k < block_size; ++k) found.values[k] = mul_add(row[k], coupon, found.values[k]);
  });
  return found;
}

/// How much of each right is exercised, once decide() has been through a block of Bermudans.
template <class Path, class Lane>
GS_INLINE BlockLanes<Lane> exercised(const Path& path, int index, const Block& block,
                                     const BlockLanes<Lane>& values) {
  const auto& program = path.program;
  const Column<Lane> alive = path.history.from(program.alive);
  BlockLanes<Lane> taken;
  if (block.choices < 0) {
    GS_UNROLL
    for (int k = 0; k < block_size; ++k) {
      const auto holding = program.holdings[(index * block_size) + k];
      taken[k] = Lanes<Lane>::if_greater(values[k], Lane(holding.floor), Lane(holding.share));
    }
  } else {
    GS_UNROLL
    for (int k = 0; k < block_size; ++k) {
      const auto& choice = program.choices[block.choices + k];
      taken[k] = alive[choice.before] - alive[choice.after];
    }
  }
  return taken;
}

/// Applies the exercise rules of a block of Bermudans, or on a training path records what they will be fitted
/// to.
template <class Path, class Lane>
GS_INLINE void decide(const Path& path, int index, const Block& block, const BlockValues<Lane>& found) {
  const auto& program = path.program;
  const Column<Lane> alive = path.history.from(program.alive);
  const Lane short_rate = logistic2(std::array{path.curve[block.first]})[0];
  GS_UNROLL
  for (int k = 0; k < block_size; ++k) {
    const auto& choice = program.choices[block.choices + k];
    if (choice.after == 0) continue;  // padding
    if (program.sample_values > 0) {
      const Column<Lane> sample = path.history.from(program.samples + (sample_size * (choice.after - 1)));
      sample[exercise_value] = found.values[k];
      sample[other_variable] = short_rate;
      sample[value_deflator] = found.lead;
    }
    const Lane offered = alive[choice.date] * Lane(program.holdings[(index * block_size) + k].share);
    alive[choice.after] = alive[choice.before] - choice.rule.taken(found.values[k], short_rate, offered);
  }
}

/// Adds the rights that are decided at a fixture to their trades.
template <class Path, class Lane>
GS_OUTLINE void value_rights(const Path path, const Fixture fixture, const Lane& deflator) {
  for (int index = fixture.first_block; index < fixture.last_block; ++index) {
    const Block block = load_block(path.program, fixture, index);
    const BlockValues<Lane> found = value_block(path, fixture, block, deflator);
    if (block.choices >= 0) decide(path, index, block, found);
    BlockLanes<Lane> paid = exercised(path, index, block, found.values);
    GS_UNROLL
    for (int k = 0; k < block_size; ++k) paid[k] = paid[k] * found.lead * found.values[k];
    path.outputs.add(paid,
                     [links = path.program.links + (index * block_size)](int k) { return links[k].trade; });
  }
}

/// Adds their derivatives to the path's adjoint, with the decisions held fixed, and their value to `later`.
template <class Path, class Lane>
GS_OUTLINE Lane differentiate_rights(const Path path, const Fixture fixture, const Lane& deflator,
                                     Lane later) {
  const auto& program = path.program;
  for (int index = fixture.first_block; index < fixture.last_block; ++index) {
    const Block block = load_block(program, fixture, index);
    const BlockValues<Lane> found = value_block(path, fixture, block, deflator);
    const BlockRow<RealOf<Lane>>* rows = program.block_rows + block.rows;
    BlockLanes<Lane> held = exercised(path, index, block, found.values);
    Lane total(0);
    Lane to_come(0);  // the coupons that the walk has not passed
    GS_UNROLL
    for (int k = 0; k < block_size; ++k) {
      held[k] = held[k] * found.lead * Lane(program.holdings[(index * block_size) + k].weight);
      total = mul_add(held[k], found.values[k], total);
      to_come = mul_add(held[k], found.values[k] - Lane(rows[0][k]), to_come);
    }
    path.outputs.add(held,
                     [links = program.links + (index * block_size)](int k) { return links[k].residual; });
    later += total;

    for_each_weight(path.curve, fixture.period, block.first, [&](int i, const Lane& weight) {
      path.adjoint[i] = mul_add(-weight, total, path.adjoint[i]);
    });
    Lane bond(1);
    for_each_weight(path.curve, block.first, block.last, [&](int i, const Lane& weight) {
      const auto row = rows[1 + i - block.first];
      Lane exposure(0);
      GS_UNROLL
      for (int k = 0; k < block_size; ++k) exposure = mul_add(row[k], held[k], exposure);
      to_come = mul_add(-exposure, take_coupon(bond, program.periods[i], weight), to_come);
      path.adjoint[i] = mul_add(weight, mul_add(exposure, bond, -to_come), path.adjoint[i]);
    });
  }
  return later;
}

}  // namespace gridstride::finance
