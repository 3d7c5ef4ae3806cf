/// The equation as the solvers see it: L u = b on the free nodes, where L is −∇² divided by its diagonal. L
/// is symmetric in the inner product that weighs a node by its volume.
#pragma once

#include <array>
#include <cstdint>

#include "grid/lattice.hpp"
#include "gridstride/array.hpp"

namespace gridstride::grid {

/// On the device. An axis of one node comes before the others.
struct PoissonProblem {
  Lattice lattice;
  std::array<double, 3> spacing{};
  /// To each of an axis's two neighbours. They add up to a half.
  std::array<double, 3> couplings{};
  /// 1 or 0. The solvers' vectors are zero at fixed nodes.
  std::uint8_t* free = nullptr;
  /// With the fixed values.
  double* u = nullptr;
  /// −f over the diagonal, or null.
  double* source = nullptr;
  /// b − L u, times `scale`.
  double* residual = nullptr;
  /// A power of two that keeps squares from overflow and underflow.
  double scale = 1;
  /// With no fixed node, one over the whole volume, and otherwise zero. It takes a total to the mean that no
  /// `u` changes.
  double to_null_mean = 0;

  [[nodiscard]] int rank() const { return lattice.extents[0] > 1 ? 3 : 2; }
};

/// L, for vectors of one precision.
template <int rank, class Real>
struct Laplacian {
  std::array<Real, 3> couplings;

  explicit Laplacian(const PoissonProblem& problem) {
    for (int axis = 0; axis < 3; ++axis) couplings[axis] = static_cast<Real>(problem.couplings[axis]);
  }

  /// By differences, which rounding spares where `u` is smooth.
  GS_INLINE Real operator()(const Real* u, const Node& node) const {
    const Real* own = u + node.index;
    Real sum = 0;
    GS_UNROLL
    for (int axis = 3 - rank; axis < 3; ++axis)
      sum += couplings[axis] * ((*own - own[node.below[axis]]) + (*own - own[node.above[axis]]));
    return sum;
  }
};

/// Whether the low and the high side of each axis is fixed.
using FixedSides = std::array<std::array<bool, 2>, 3>;

struct Survey {
  double fixed_nodes;
  /// Nodes that keep it from being a plain box with the sides given.
  double strays;
  /// Sums of magnitudes.
  double fixed_size;
  double source_size;
};

/// Fills `free`, `u` and `source` from the caller's arrays.
Survey load(Context& context, const PoissonProblem& problem, const ConstView& fixed, const ConstView& source,
            double source_factor, const FixedSides& sides);

/// Scaled as the residual is.
struct Misfit {
  double norm;
  /// Of the residual, by volume.
  double total;
  /// Of `u` at the free nodes.
  double solution_norm;
};

/// Fills `residual`, less `shift`.
Misfit measure(Context& context, const PoissonProblem& problem, double shift);

/// From zero at the free nodes, and its residual: the constant there that leaves the least residual, and the
/// norm of what that takes away.
std::array<double, 2> best_constant(Context& context, const PoissonProblem& problem);
/// At the free nodes.
void add_constant(Context& context, const PoissonProblem& problem, double* vector, double constant);

/// Writes u − offset to `result`, and leaves in `u` what that now holds.
void store(Context& context, const PoissonProblem& problem, double offset, const View& result);

/// Adds the exact correction to `u`, and spoils `residual`.
void correct_by_transforms(Context& context, const PoissonProblem& problem, const FixedSides& sides);

}  // namespace gridstride::grid
