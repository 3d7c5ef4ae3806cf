/// Solves a problem on one mesh: backwards for the price, and forwards for its derivatives.
#pragma once

#include "finance/assets/grid/generator.hpp"

namespace gridstride::finance::assets::grid {

/// Today's value of holding on, and its derivatives by the state.
struct Solution {
  Mesh mesh;
  double price = 0;
  double delta = 0;
  double gamma = 0;
  /// The rate at which the noise adds to the value.
  double diffusion = 0;
  double by_v0 = 0;
  /// Whether an American is exercised at once.
  bool is_exercised = false;
  /// The values before every so many stages, from which the adjoint takes the stages again.
  std::vector<Values> checkpoints{};
};

Solution solve(const Problem& problem, Mesh mesh);

/// Returns the derivatives of the solution's price, with the mesh and the nodes that are exercised fixed.
Slopes slopes_of(const Problem& problem, const Solution& solution);

}  // namespace gridstride::finance::assets::grid
