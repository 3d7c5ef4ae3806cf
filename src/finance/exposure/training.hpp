/// Fits all that a path needs to know its netting sets' values, on paths of its own.
#pragma once

#include "finance/exposure/fits.hpp"

namespace gridstride::finance::exposure {

/// A GPU compiles a graph once interpreting it would take this many seconds, which is about what compiling
/// takes.
inline constexpr double compiling_patience = 2;

/// Returns the settings for paths that are independent of the run's. A short run trains on as little as a
/// sixteenth of Simulation::training_paths, since its own noise is then the greater.
Simulation training_for(const Simulation& run);

/// Records each value of a graph once, and then runs the graph.
class Recorder {
 public:
  explicit Recorder(script::Draft& draft) : draft_(draft) {}

  /// Returns the number of the value's sample.
  int operator()(const Value& value);
  /// Returns the samples of each Brownian motion's move between two times, as a standard normal. The draft
  /// must store its draws.
  const std::vector<int>& shocks(double from, double to);
  /// It takes fewer paths than the simulation has if their samples would need too much memory.
  [[nodiscard]] script::SampleTable run(const runtime::Resources& resources, const Simulation& training,
                                        const TrainingWatch& watch) const;

 private:
  script::Draft& draft_;
  std::unordered_map<int, int> samples_;
  std::vector<double> step_ends_;
  /// These are the Brownian motions, as [step][factor] at the start of each step.
  std::vector<Value> motions_;
  /// The key has the first step of a move, and the one after its last.
  std::map<std::pair<int, int>, std::vector<int>> shocks_;
};

/// Each rank does all of it. The bits of the result do not depend on the threads.
std::vector<SetFits> train(const runtime::Resources& resources, const Portfolio& portfolio,
                           const Pooling& pooling, double quantile, const Simulation& simulation,
                           const TrainingWatch& watch);

}  // namespace gridstride::finance::exposure
