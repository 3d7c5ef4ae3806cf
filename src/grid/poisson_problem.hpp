/// The equation as the solvers see it: L u = b on the free nodes, where L is −∇² divided by its diagonal. L
/// is symmetric in the inner product that weighs a node by its volume.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "grid/lattice.hpp"
#include "gridstride/array.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::grid {

/// The problem's arrays, on the device. Axes of a single node come first.
struct PoissonProblem {
  Lattice lattice;
  std::array<double, 3> spacing{};
  /// For each axis, the weight of either neighbour in L. The three add up to a half.
  std::array<double, 3> couplings{};
  /// A mask that is 1 at free nodes and 0 at fixed ones, where the solvers' vectors are zero.
  std::uint8_t* free = nullptr;
  /// The solution, including the fixed values.
  double* u = nullptr;
  /// The source −f divided by the diagonal, or null if there is none.
  double* source = nullptr;
  /// The residual b − L u, times `scale`.
  double* residual = nullptr;
  /// A power of two that keeps squares from overflow and underflow.
  double scale = 1;
  /// One over the total volume if no node is fixed, and otherwise zero. It turns the residual's total into
  /// its mean, the null-space component that no `u` can change.
  double to_null_mean = 0;

  [[nodiscard]] int rank() const { return lattice.extents[0] > 1 ? 3 : 2; }
};

template <int rank, class Real>
struct Laplacian {
  std::array<Real, 3> couplings;

  explicit Laplacian(const PoissonProblem& problem) {
    for (int axis = 0; axis < 3; ++axis) couplings[axis] = static_cast<Real>(problem.couplings[axis]);
  }

  /// Applies L as a sum of differences, which suffer little rounding where `u` is smooth.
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
  /// The number of nodes that differ from a plain box, in which just the given sides are fixed.
  double strays;
  /// The sums of the magnitudes of the fixed values and of the source.
  double fixed_size;
  double source_size;
};

/// Fills `free`, `u` and `source` from the caller's arrays.
Survey load(Context& context, const PoissonProblem& problem, const ConstView& fixed, const ConstView& source,
            double source_factor, const FixedSides& sides);

/// Measures of the current solution, all multiplied by the problem's `scale`.
struct Misfit {
  double norm;
  /// The sum of the residual, weighted by volume.
  double total;
  /// The norm of `u` over the free nodes.
  double solution_norm;
};

/// Sets `residual` to the true residual minus `shift`, and measures it.
Misfit measure(Context& context, const PoissonProblem& problem, double shift);

/// Given `u` = 0 at the free nodes and its residual, returns the constant for those nodes that minimises the
/// residual, and the norm of the part of the residual that it removes.
std::array<double, 2> best_constant(Context& context, const PoissonProblem& problem);
void add_constant(Context& context, const PoissonProblem& problem, double* vector, double constant);

/// Writes u − offset to `result`, and copies the values back to `u` as they were rounded.
void store(Context& context, const PoissonProblem& problem, double offset, const View& result);

/// Solves for the exact correction by FFTs and adds it to `u`. It overwrites `residual`.
void correct_by_transforms(Context& context, const PoissonProblem& problem, const FixedSides& sides);

/// Runs conjugate gradients from the problem's `u` and `residual`, whose norm is given, until the recursively
/// updated norm falls to `goal`. Returns the number of iterations, which is at most `limit`.
using Iterate =
    std::function<int(double norm, double goal, int limit, const std::function<void()>& on_iteration)>;

/// Builds the multigrid hierarchy in memory taken from `work`, and returns the solver that uses it.
Iterate prepare_multigrid(Context& context, runtime::Workspace& work, const PoissonProblem& problem);

}  // namespace gridstride::grid
