/// Weighs the paths that went on near a boundary of exercise, whose hindsight shows how the market moves it.
///
/// A boundary moves by the change in the true margin, over that margin's slope across the boundary. With
/// yearly dates the slope is about the same on all the near paths, and the fitted margin has it too. With
/// frequent dates it falls to nearly zero at the boundary, by smooth pasting. So where it can, a pilot
/// measures the slopes.
#pragma once

#include "finance/exercise/regression.hpp"
#include "finance/exposure/spline_fit.hpp"

namespace gridstride::finance::exposure {

/// Each quarter of the pilot's paths gives its own weights. A run takes their mean, and their scatter gives
/// its error.
template <class Weight>
using ByQuarter = std::array<Weight, quarter_count>;

/// A path's nearness falls from 1 on the boundary to 0 where its margin is `reach` below zero. A path that is
/// near at all has a weight that is linear in that.
struct DecisionWeights {
  double reach = 1;
  ByQuarter<double> constant{};
  ByQuarter<double> by_nearness{};
  /// This is the fitted margin's slope over the true one's.
  ByQuarter<double> slope_ratio{1, 1, 1, 1};
};

/// What the pilot's paths did at one decision.
struct PilotDecision {
  /// A path that did not have the choice and go on has this for its margin.
  static constexpr float far = -1e30F;

  Samples margins;
  /// These are the paths that picked the decision, and what each adds to the CVA's derivative by its margin.
  std::vector<std::pair<int, float>> seeds;
};

/// It takes the slopes to be the same. `scale` is that of the margins.
DecisionWeights extrapolated_weights(const PilotDecision& decision, double scale);

/// It has the changes that a NudgedPath makes in the two margins.
DecisionWeights measured_weights(const PilotDecision& decision, const Samples& fitted,
                                 const Samples& in_hindsight);

}  // namespace gridstride::finance::exposure
