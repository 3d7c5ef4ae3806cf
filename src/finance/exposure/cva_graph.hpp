/// The graph of one whole path: the model, every netting set, and the adjoint of the total CVA.
#pragma once

#include "finance/exposure/boundary_weights.hpp"

namespace gridstride::finance::exposure {

struct CvaGraph {
  std::unique_ptr<Scenario> scenario;
  /// Whether a script's condition makes a payment jump, so that the Greeks have a bias from smoothing.
  bool smooths_payments = false;
};

/// `weights` has one for each set, or else none.
CvaGraph write_cva_graph(const Portfolio& portfolio, std::span<const TrainedSet> sets,
                         std::span<const BoundaryWeights> weights, const Simulation& simulation,
                         const RunOptions& options, const TrainingWatch& watch);

}  // namespace gridstride::finance::exposure
