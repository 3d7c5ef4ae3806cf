/// Values options on arbitrary cash flows, which covers trades with calendar dates and all Bermudans, and
/// computes their pathwise adjoint. One pass along the curve values a block of exercise opportunities.
/// Bermudans follow a rule fitted by regression (finance/exercise).
///
/// Summation by parts writes cash flows on the grid as a multiple of the first bond plus a multiple of each
/// period's floating coupon. Those terms are small, so little is lost to cancellation in f32.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "finance/exercise/exercise_rule.hpp"
#include "finance/rates/kernel/grid_payoffs.hpp"
#include "finance/rates/kernel/variance.hpp"

namespace gridstride::finance::rates {

template <class Lane>
using BlockLanes = std::array<Lane, block_size>;

template <class Lane>
struct BlockValues {
  /// The deflated value of the zero-coupon bond that matures at the block's first grid point.
  Lane lead;
  /// The value of each opportunity's cash flows, in units of that bond.
  BlockLanes<Lane> values;
};

template <class Real>
GS_INLINE Block load_block(const Program<Real>& program, const EventDate& event, int index) {
  constexpr int stretch = 8;
  if ((index - event.first_block) % stretch == 0) {
    const int count = block_size * std::min(event.last_block - index, +stretch);
    warm(program.option_terms + (index * block_size), count);
    warm(program.links + (index * block_size), count);
  }
  const Block block = program.blocks[index];
  warm(program.block_rows + block.rows, 1 + block.last - block.first);

  return block;
}

/// Returns the values of the cash flows in a block's rows from `first_row` on, in units of its first bond.
template <class Path>
GS_INLINE BlockLanes<typename Path::Lane> value_rows(const Path& path, const Block& block, int first_row) {
  using Lane = Path::Lane;
  const BlockRow<RealOf<Lane>>* rows = path.program.block_rows + first_row;
  BlockLanes<Lane> values;
  GS_UNROLL
  for (int k = 0; k < block_size; ++k) values[k] = Lane(rows[0][k]);
  Lane bond(1);
  for_each_weight(path.curve, block.first, block.last, [&](int i, const Lane& weight) {
    const auto row = rows[1 + i - block.first];
    const Lane coupon = take_coupon(bond, path.program.periods[i], weight);
    GS_UNROLL
    for (int k = 0; k < block_size; ++k) values[k] = mul_add(row[k], coupon, values[k]);
  });
  return values;
}

template <class Path, class Lane>
GS_INLINE BlockValues<Lane> value_block(const Path& path, const EventDate& event, const Block& block,
                                        const Lane& deflator) {
  Lane lead = deflator;
  for_each_weight(path.curve, event.period, block.first,
                  [&](int i, const Lane& weight) { take_coupon(lead, path.program.periods[i], weight); });
  return {lead, value_rows(path, block, block.rows)};
}

/// Returns the fraction of each opportunity that is exercised. Bermudans' decisions must be made first.
template <class Path, class Lane>
GS_INLINE BlockLanes<Lane> exercised(const Path& path, int index, const Block& block,
                                     const BlockLanes<Lane>& values) {
  const auto& program = path.program;
  const Column<Lane> alive = path.history.from(program.alive);
  BlockLanes<Lane> taken;
  if (block.exercises < 0) {
    GS_UNROLL
    for (int k = 0; k < block_size; ++k) {
      const auto terms = program.option_terms[(index * block_size) + k];
      taken[k] = Lanes<Lane>::if_greater(values[k], Lane(terms.floor), Lane(terms.share));
    }
  } else {
    GS_UNROLL
    for (int k = 0; k < block_size; ++k) {
      const auto& exercise = program.exercises[block.exercises + k];
      taken[k] = alive[exercise.before] - alive[exercise.after];
    }
  }
  return taken;
}

template <class Path>
GS_INLINE bool is_recording(const Path& path) {
  return std::remove_reference_t<decltype(path.outputs)>::may_record && path.program.sample_values > 0;
}

/// Returns the third variable of a Bermudan's regression. The variance matters more than the curve's far end.
template <class Path>
GS_INLINE Path::Lane third_state(const Path& path, const EventDate& event, int far_forward) {
  if (path.program.has_random_variance()) return volatility_factor(path, event.step);
  return logistic2(std::array{path.curve[far_forward]})[0];
}

/// Applies a Bermudan's exercise rule at one decision.
template <class Path, class Lane, class Real>
GS_INLINE void decide(const Path& path, const EventDate& event, const ExerciseDecision& exercise, Real share,
                      const Lane& value, const Lane& short_rate) {
  if (exercise.after == 0) return;  // padding
  const Column<Lane> alive = path.history.from(path.program.alive);
  const Lane third = third_state(path, event, exercise.far_forward);
  alive[exercise.after] = alive[exercise.before] - (exercise.rule.taken(value, short_rate, third) *
                                                    alive[exercise.date] * Lane(share));
}

/// Records the samples of one stage of a Bermudan. The draws of its steps are still in the path's history.
template <class Path, class Lane>
GS_INLINE void record_stage(const Path& path, const EventDate& event, const StageRecord record,
                            const Lane& value, const Lane& short_rate, const Lane& deflator) {
  if (record.stage < 0) return;
  const int first = sample_size * record.stage;
  path.outputs.record(first + exercise_value, value);
  path.outputs.record(first + second_variable, short_rate);
  path.outputs.record(first + third_variable, third_state(path, event, record.far_forward));
  path.outputs.record(first + value_deflator, deflator);
  const auto* directions = path.program.directions + record.directions;
  std::array<Lane, shock_count> shocks{Lane(0), Lane(0), Lane(0)};
  GS_NO_UNROLL
  for (int index = 0; index < record.draw_count; ++index) {
    const Lane draw = path.history[record.draws + index];
    GS_UNROLL
    for (int k = 0; k < shock_count; ++k)
      shocks[k] = mul_add(directions[(k * record.draw_count) + index], draw, shocks[k]);
  }
  GS_UNROLL
  for (int k = 0; k < shock_count; ++k) path.outputs.record(first + first_shock + k, shocks[k]);
}

/// Makes the decisions of a block of Bermudans, or on a recording path records their stages.
template <class Path, class Lane>
GS_INLINE void visit_bermudans(const Path& path, const EventDate& event, int index, const Block& block,
                               const BlockValues<Lane>& found) {
  const auto& program = path.program;
  const Lane short_rate = logistic2(std::array{path.curve[block.first]})[0];
  if (!is_recording(path)) warm(program.exercises + block.exercises, block_size);
  // The values move down a place in each turn, so that they stay in registers without unrolling the loop.
  BlockLanes<Lane> values = found.values;
  GS_NO_UNROLL
  for (int k = 0; k < block_size; ++k) {
    if (is_recording(path)) {
      record_stage(path, event, program.records[block.exercises + k], values[0], short_rate, found.lead);
    } else {
      decide(path, event, program.exercises[block.exercises + k],
             program.option_terms[(index * block_size) + k].share, values[0], short_rate);
    }
    GS_UNROLL
    for (int next = 1; next < block_size; ++next) values[next - 1] = values[next];
  }
}

/// Adds the value of what is exercised on an event date to the outputs of the trades.
template <class Path, class Lane>
GS_OUTLINE void value_dated_payoffs(const Path path, const EventDate event, const Lane& deflator) {
  for (int index = event.first_block; index < event.last_block; ++index) {
    const Block block = load_block(path.program, event, index);
    const BlockValues<Lane> found = value_block(path, event, block, deflator);
    if (block.exercises >= 0) visit_bermudans(path, event, index, block, found);
    if (is_recording(path)) continue;
    BlockLanes<Lane> paid = exercised(path, index, block, found.values);
    GS_UNROLL
    for (int k = 0; k < block_size; ++k) paid[k] = paid[k] * found.lead * found.values[k];
    path.outputs.add(paid,
                     [links = path.program.links + (index * block_size)](int k) { return links[k].trade; });
  }
}

/// Adds the derivatives of what is exercised on an event date to the path's adjoint, holding the exercise
/// decisions fixed. Returns `later` plus the value of what is exercised.
template <bool smile, class Path, class Lane>
GS_OUTLINE Lane differentiate_dated_payoffs(const Path path, const EventDate event, const Lane& deflator,
                                            Lane later) {
  const auto& program = path.program;
  for (int index = event.first_block; index < event.last_block; ++index) {
    const Block block = load_block(program, event, index);
    const BlockValues<Lane> found = value_block(path, event, block, deflator);
    const BlockRow<RealOf<Lane>>* rows = program.block_rows + block.rows;
    BlockLanes<Lane> held = exercised(path, index, block, found.values);
    Lane total(0);
    Lane to_come(0);  // the value of the coupons that the loop over periods has yet to reach
    GS_UNROLL
    for (int k = 0; k < block_size; ++k) {
      held[k] = held[k] * found.lead * Lane(program.option_terms[(index * block_size) + k].weight);
      total = mul_add(held[k], found.values[k], total);
      to_come = mul_add(held[k], found.values[k] - Lane(rows[0][k]), to_come);
    }
    BlockLanes<Lane> by_residual = held;
    if (block.carriers >= 0) {
      const BlockLanes<Lane> carriers = value_rows(path, block, block.carriers);
      GS_UNROLL
      for (int k = 0; k < block_size; ++k) by_residual[k] = held[k] * carriers[k];
    }
    path.outputs.add(by_residual,
                     [links = program.links + (index * block_size)](int k) { return links[k].residual; });
    later += total;

    for_each_weight(path.curve, event.period, block.first,
                    [&](int i, const Lane& weight) { path.template seed<smile>(i, weight, total); });
    Lane bond(1);
    for_each_weight(path.curve, block.first, block.last, [&](int i, const Lane& weight) {
      const auto row = rows[1 + i - block.first];
      Lane exposure(0);
      GS_UNROLL
      for (int k = 0; k < block_size; ++k) exposure = mul_add(row[k], held[k], exposure);
      to_come = mul_add(-exposure, take_coupon(bond, program.periods[i], weight), to_come);
      path.template seed<smile>(i, weight, mul_add(-exposure, bond, to_come));
    });
  }
  return later;
}

}  // namespace gridstride::finance::rates
