/// Lets the Greeks move the boundaries that a regression draws: those of exercise, and of a minimum transfer.
///
/// A price is flat in its exercise rule, but a CVA is not. A rise in volatility moves the boundary of
/// exercise, and with it the exposure afterwards, though the rule's coefficients are constants of the graph.
/// As in set_path.hpp, the cure is to add the regression's residual, weighted by the mean of the CVA's
/// derivative by the regression's value. A pilot run finds those weights.
#pragma once

#include "finance/exposure/decision_weights.hpp"
#include "finance/exposure/results.hpp"
#include "finance/exposure/set_jumps.hpp"

namespace gridstride::finance::exposure {

struct BoundaryWeights {
  /// There is one for each of the set's jumps that a rule decides, and one for each of SetPath::calls.
  std::vector<DecisionWeights> of_decisions;
  std::vector<ByQuarter<SplineFit>> of_calls;
};

/// Whether the noise of the weights can show in a Greek.
bool has_noisy_boundaries(std::span<const TrainedSet> sets);

/// Returns one for each set, or none if no set has such a boundary.
std::vector<BoundaryWeights> find_boundary_weights(const runtime::Resources& resources,
                                                   const Portfolio& portfolio,
                                                   std::span<const TrainedSet> sets,
                                                   const Simulation& simulation, const TrainingWatch& watch);

/// Returns something whose mean is about zero, and whose derivatives are those that the CVA lacks.
Value boundary_term(script::Graph& graph, const BoundaryWeights& weights, const SetPath& path,
                    const SetJumps& choices);

}  // namespace gridstride::finance::exposure
