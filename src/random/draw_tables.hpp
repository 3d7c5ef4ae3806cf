#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gridstride/simulation.hpp"
#include "random/draws.hpp"

namespace gridstride::random {

/// Returns the number of paths that `simulation` asks for or, with a target error, the most that it allows.
/// Throws InputError if its settings cannot give draws for these numbers of steps and factors.
std::int64_t checked_paths(const Simulation& simulation, int steps, int factors);

/// Returns the number of independent groups that the simulation's paths fall into, for BatchSums.
int replications(const Simulation& simulation);

/// The host tables that a Draws points to.
template <class Real>
class DrawTables {
 public:
  /// Builds the tables for steps of these `lengths` and factors with these `variances`, largest first.
  /// Sobol's best dimensions go to the draws that matter most. `simulation` must have passed checked_paths().
  /// Draws::merged explains the last argument.
  DrawTables(const Simulation& simulation, std::int64_t paths, std::span<const double> lengths,
             std::span<const double> variances, bool merged = false);

  /// The number of values that fill_normals() needs room for.
  [[nodiscard]] int stored() const { return round_up(shape_.steps * shape_.factors, 4); }
  [[nodiscard]] bool streamed() const { return shape_.streamed(); }

  /// `place` turns each vector into a pointer that the back end can read.
  template <class Place>
  [[nodiscard]] Draws<Real> view(const Place& place) const {
    Draws<Real> draws = shape_;
    draws.bridge = place(bridge_);
    draws.inverse_root_length = place(inverse_root_length_);
    draws.dimension_of = place(dimension_of_);
    draws.dimensions = place(dimensions_);
    draws.scrambles = place(scrambles_);
    draws.replay = place(replay_);
    return draws;
  }

 private:
  void build_bridge(std::span<const double> lengths);
  void assign_dimensions(std::span<const double> variances);
  void copy_replay(const Normals& normals);

  Draws<Real> shape_{};
  std::vector<BridgePoint<Real>> bridge_;
  std::vector<Real> inverse_root_length_;
  std::vector<int> dimension_of_;
  std::vector<SobolDimension> dimensions_;
  std::vector<Scramble> scrambles_;
  std::vector<Real> replay_;
};

}  // namespace gridstride::random
