/// Judges the bias of a simulation's time steps, from a pilot run with those steps and with their halves.
#pragma once

#include <optional>
#include <vector>

#include "montecarlo/stopping_rule.hpp"

namespace gridstride::finance {

/// The prices of the book and of each trade, as in PassSums::prices, on common Brownian paths.
struct StepPilot {
  montecarlo::BatchSums whole_steps;
  montecarlo::BatchSums half_steps;
};

/// What the pilot cannot tell of a trade.
struct PilotTrade {
  double notional;
  /// The trade's error in the real run, over that of its stand-in on as many paths.
  double error_ratio;
};

/// Returns the power of two by which the steps should be divided, which is 1 if they are short enough. It
/// returns nothing if a longer pilot is needed, and is worth its cost.
///
/// Each price's bias must be under half its error in the run that `rule` describes, or under 0.05% of the
/// price if that is larger. With a target error, the book's must be under half the target.
std::optional<int> judge_steps(const StepPilot& pilot, std::span<const PilotTrade> trades,
                               const montecarlo::StoppingRule& rule);

}  // namespace gridstride::finance
