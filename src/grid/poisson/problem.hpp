/// The equation as the solvers see it: L u = b on the free nodes, where L is −(∇·c∇ + λ) divided by the
/// diagonal that −∇·c∇ has where c is largest. L is symmetric in the inner product that weighs a node by its
/// volume.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "grid/lattice.hpp"
#include "gridstride/array.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::grid {

/// For each column of an axisymmetric grid, the radii of its cell's two faces over the cell's mean radius,
/// and that mean over the grid's largest radius. On a Cartesian grid all are 1.
struct RadialFactors {
  const double* below = nullptr;
  const double* above = nullptr;
  const double* volume = nullptr;
};

/// The problem's arrays, on the device. Axes of a single node come first.
struct PoissonProblem {
  Lattice lattice;
  std::array<double, 3> spacing{};
  /// For each axis, the weight in L of either neighbour where the resistivity is 1.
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
  /// One over the total volume if no node is fixed and there is no Helmholtz term, and otherwise zero. It
  /// turns the residual's total into its mean, the null-space component that no `u` can change.
  double to_null_mean = 0;

  /// The Helmholtz term adds `shift` to L's diagonal, and so does `shifts` unless it is null.
  double shift = 0;
  double* shifts = nullptr;
  /// Whether λ is positive somewhere, so that L may have eigenvalues of both signs.
  bool indefinite = false;
  /// The values of 1 / c. If this is null, L has the same stencil at every node, and `radial` is unset.
  double* resistivity = nullptr;
  RadialFactors radial;
  /// The ratio of the largest c to the least, to a factor of two.
  double contrast = 1;

  [[nodiscard]] int rank() const { return lattice.extents[0] > 1 ? 3 : 2; }
  [[nodiscard]] bool is_uniform() const { return resistivity == nullptr; }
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

/// The range of the coefficient that a problem may have.
inline constexpr double least_coefficient = 1e-30;
inline constexpr double most_coefficient = 1e30;
/// Fills `resistivity`, with ones if `coefficient` is empty. Returns its least and largest values, rounded
/// down to powers of two. The least is zero if a value is out of range.
std::array<double, 2> load_coefficient(Context& context, const PoissonProblem& problem,
                                       const ConstView& coefficient);
/// Fills `shifts` with `factor` times λ at the free nodes. Returns the sums of their magnitudes, and of those
/// of the negative ones.
std::array<double, 2> load_shifts(Context& context, const PoissonProblem& problem, const ConstView& helmholtz,
                                  double factor);
/// Adds `factor` times the flux through one side to the source at its free nodes. The slopes are `uniform` if
/// `slopes` is empty. Returns the sum of the magnitudes added.
double add_slopes(Context& context, const PoissonProblem& problem, int axis, bool at_end, double uniform,
                  const ConstView& slopes, double factor);

/// Measures of the current solution, all multiplied by the problem's `scale`. D is L's diagonal.
struct Misfit {
  /// The norms of D⁻¹ r, of D^−½ r and of the residual r itself.
  double norm;
  double energy_norm;
  double plain_norm;
  /// The sum of the residual, weighted by volume.
  double total;
  /// The norm of `u` over the free nodes.
  double solution_norm;
};

/// Sets `residual` to the true residual minus `offset`, and measures it.
Misfit measure(Context& context, const PoissonProblem& problem, double offset);
/// Sets `residual` to what flows out of each node's cell: L u without the Helmholtz term, times the volume.
void find_outflow(Context& context, const PoissonProblem& problem);

/// Given `u` = 0 at the free nodes and its residual, returns the constant for those nodes that minimises the
/// residual, and the norm of the part of the residual that it removes.
std::array<double, 2> best_constant(Context& context, const PoissonProblem& problem);
void add_constant(Context& context, const PoissonProblem& problem, double* vector, double constant);

/// Writes u − offset to `result`, and copies the values back to `u` as they were rounded.
void store(Context& context, const PoissonProblem& problem, double offset, const View& result);

/// Solves a plain box directly for the correction, and adds it to `u`. It overwrites `residual`.
void correct_by_transforms(Context& context, const PoissonProblem& problem, const FixedSides& sides);

/// Runs conjugate gradients from the problem's `u` and `residual`, whose energy norm is given, until the
/// recursively updated one falls to `goal`. Returns the number of iterations, which is at most `limit`.
using Iterate =
    std::function<int(double norm, double goal, int limit, const std::function<void()>& on_iteration)>;

/// Builds the multigrid hierarchy in memory taken from `work`, and returns the solver that uses it.
Iterate prepare_multigrid(Context& context, runtime::Workspace& work, const PoissonProblem& problem);

}  // namespace gridstride::grid
