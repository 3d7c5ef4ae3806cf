/// Turns the pricing equation into three-point differences along each axis of a mesh.
#pragma once

#include <vector>

#include "finance/equity/grid/mesh.hpp"

namespace gridstride::finance::equity::grid {

/// The drift and diffusion along one axis are `below` (u[k - 1] - u[k]) + `above` (u[k + 1] - u[k]).
struct Stencil {
  double below = 0;
  double above = 0;
  /// The mixed derivative is the product of both axes' `mixed` and the difference over the four corners.
  double mixed = 0;
};

/// Returns one stencil for each node, with the variance running fastest. The differences are in the spot
/// itself, not its logarithm, so they are exact for a forward.
std::vector<Stencil> spot_stencils(const UnitPut& put, const Mesh& mesh);

/// Returns one stencil for each variance.
std::vector<Stencil> variance_stencils(const UnitPut& put, const Mesh& mesh);

}  // namespace gridstride::finance::equity::grid
