/// Follows a Bermudan's rule along a path, or records the samples that its regression and bounds need
/// (finance/exercise).
#pragma once

#include <algorithm>

#include "finance/rates/kernel/path.hpp"
#include "finance/rates/kernel/variance.hpp"

namespace gridstride::finance::rates {

/// Returns the regression's third variable. The variance matters more than the curve's far end.
template <class Path>
GS_INLINE Path::Lane third_state(const Path& path, const EventDate& event, int far_forward) {
  if (path.program.has_random_variance()) return volatility_factor(path, event.step);
  return path.weight(far_forward);
}

/// Makes the decisions of a quad of Bermudans, and returns the fraction of each that is exercised.
template <class Path, class Lane, class Real>
GS_OUTLINE Group<Lane> decide(const Path& path, const EventDate& event, const OptionQuad<Real>& quad,
                              const Group<Lane>& values) {
  const ExerciseDecision* exercises = path.exercises + quad.first_decision;
  const Column<Lane> alive = path.history.from(path.program.alive);
  warm(exercises, quad.decisions);
  // All four are loaded and decided before any is stored, so that a GPU waits for them together. Padding
  // repeats the first, and has a share of zero.
  Group<Lane> before;
  Group<Lane> taken;
  GS_UNROLL
  for (int k = 0; k < group_size; ++k) {
    const ExerciseDecision& exercise = exercises[k < quad.decisions ? k : 0];
    before[k] = alive[exercise.before];
    taken[k] = alive[exercise.date] * Lane(quad.shares[k]);
  }
  GS_UNROLL
  for (int k = 0; k < group_size; ++k) {
    const ExerciseDecision& exercise = exercises[k < quad.decisions ? k : 0];
    taken[k] = taken[k] *
               exercise.rule.taken(Lanes<Lane>::if_greater(Lanes<Lane>::abs(taken[k]), Lane(0), values[k]),
                                   path.weight(exercise.near_forward),
                                   third_state(path, event, exercise.far_forward));
  }
  GS_UNROLL
  for (int k = 0; k < group_size; ++k) {
    if (k < quad.decisions) alive[exercises[k].after] = before[k] - taken[k];
  }
  return taken;
}

/// Records the samples of one stage of a Bermudan. The draws of its steps are still in the path's history.
template <class Path, class Lane>
GS_INLINE void record_stage(const Path& path, const EventDate& event, const StageRecord record,
                            const Lane& value, const Lane& deflator) {
  const int first = sample_size * record.stage;
  path.outputs.record(first + exercise_value, value);
  path.outputs.record(first + second_variable, path.weight(record.near_forward));
  path.outputs.record(first + third_variable, third_state(path, event, record.far_forward));
  path.outputs.record(first + value_deflator, deflator);
  std::array<Lane, shock_count> shocks{Lane(0), Lane(0), Lane(0)};
  // The directions are padded with zeros, so that a GPU can wait for a group of draws at once.
  GS_NO_UNROLL
  for (int group = 0; group < record.draw_count; group += group_size) {
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) {
      const Lane draw = path.history[record.draws + std::min(group + r, record.draw_count - 1)];
      const auto direction = path.program.payoffs.directions[record.directions + group + r];
      GS_UNROLL
      for (int k = 0; k < shock_count; ++k) shocks[k] = mul_add(direction[k], draw, shocks[k]);
    }
  }
  GS_UNROLL
  for (int k = 0; k < shock_count; ++k) path.outputs.record(first + first_shock + k, shocks[k]);
}

template <class Path, class Lane, class Real>
GS_INLINE void record_stages(const Path& path, const EventDate& event, const OptionQuad<Real>& quad,
                             Group<Lane> values, const Lane& deflator) {
  // The values move down a place in each turn, so that they stay in registers without unrolling the loop.
  GS_NO_UNROLL
  for (int k = 0; k < quad.decisions; ++k) {
    record_stage(path, event, path.program.payoffs.records[quad.first_decision + k], values[0], deflator);
    values = {values[1], values[2], values[3], values[0]};
  }
}

}  // namespace gridstride::finance::rates
