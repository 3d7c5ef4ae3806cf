/// The grids of a multigrid hierarchy, as tables for each axis. The weights are those of linear
/// interpolation.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "grid/lattice.hpp"

namespace gridstride::grid {

/// The two coarse nodes that a fine one lies between.
struct alignas(16) Parents {
  std::int32_t low;
  std::int32_t high;
  /// The interpolation weight of `high`.
  float weight;
};

/// The fine nodes that a coarse node interpolates to: the one at its own position and one on each side.
struct Children {
  std::array<std::int32_t, 3> places;
  std::array<float, 3> weights;
};

/// For the five fine nodes around a coarse node, the interpolation weights of it and its two neighbours.
using Shares = std::array<std::array<float, 3>, 5>;

struct AxisTransfer {
  std::vector<Parents> parents;
  std::vector<Children> children;
  std::vector<Shares> shares;
};

/// Returns the transfer tables from each grid to the next, down to a single node. Only axes with about the
/// finest spacing are halved (semi-coarsening), since the smoother works only along those.
std::vector<std::array<AxisTransfer, 3>> coarsen(const Lattice& lattice, std::array<double, 3> spacing);

}  // namespace gridstride::grid
