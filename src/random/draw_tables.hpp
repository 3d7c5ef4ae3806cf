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
  /// Whether a NormalStream does without that room, and the number of values in its stack.
  [[nodiscard]] bool streamed() const { return shape_.streaming != Streaming::none; }
  [[nodiscard]] int stack_size() const { return stack_size_; }

  /// `place` turns each vector into a pointer that the back end can read.
  template <class Place>
  [[nodiscard]] Draws<Real> view(const Place& place) const {
    Draws<Real> draws = shape_;
    draws.bridge = place(bridge_);
    draws.sobol.nibbles = place(nibbles_);
    draws.sobol.slot_words = place(slot_words_);
    draws.sobol.scrambles = place(scrambles_);
    draws.from_philox = place(from_philox_);
    draws.replay = place(replay_);
    return draws;
  }

 private:
  void prepare_sobol(std::uint64_t seed, std::span<const double> lengths, std::span<const double> variances);
  /// `dimensions` has the Sobol dimension of each coordinate.
  void arrange_coordinates(std::uint64_t seed, std::span<const int> dimensions);
  void copy_replay(const Normals& normals);

  Draws<Real> shape_{};
  int stack_size_ = 0;
  std::vector<BridgeSplit<Real>> bridge_;
  std::vector<std::uint32_t> nibbles_;
  std::vector<std::uint8_t> slot_words_;
  std::vector<Scramble> scrambles_;
  std::vector<std::uint8_t> from_philox_;
  std::vector<Real> replay_;
};

}  // namespace gridstride::random
