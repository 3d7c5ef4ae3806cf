/// Reads a contract's value and Greeks from the unit put's solutions on one mesh.
#pragma once

#include <array>
#include <vector>

#include "finance/equity/grid/solver.hpp"

namespace gridstride::finance::equity::grid {

/// The Greeks of the model's inputs are forward differences on the same mesh. The solution has no noise but
/// rounding error, so the step can be small enough to leave no bias.
inline constexpr double bump_size = 1e-7;

/// A model with one input raised, and the sensitivity that the difference gives.
struct Bump {
  EquityModel model;
  int sensitivity;
};

std::vector<Bump> bumps_for(const EquityModel& model, Greeks greeks);

/// The solutions on one mesh. `bumped` has one for each bump, or none.
struct Level {
  Mesh mesh;
  Solution base;
  std::vector<Solution> bumped;
};

struct Reading {
  Sensitivities early{};
  Sensitivities european{};
  /// Whether the spot lies between two nodes at which a true American is exercised.
  bool is_exercised = false;
  /// Whether a true American is held, but so near the boundary that its place within a cell shows in the
  /// Greeks.
  bool is_near_boundary = false;
};

Reading read(const Level& level, std::span<const Bump> bumps, const ExerciseSchedule& schedule,
             const Payoff<double>& payoff);

}  // namespace gridstride::finance::equity::grid
