/// The operator L of problem.hpp. It is applied as a sum of differences, which suffer little rounding where
/// `u` is smooth.
#pragma once

#include "grid/poisson/problem.hpp"
#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::grid {

template <int rank, class Real>
struct Laplacian {
  std::array<Real, 3> couplings;

  explicit Laplacian(const PoissonProblem& problem) {
    for (int axis = 0; axis < 3; ++axis) couplings[axis] = static_cast<Real>(problem.couplings[axis]);
  }

  template <class Value>
  GS_INLINE Real operator()(const Value* u, const Node& node) const {
    const Value* own = u + node.index;
    Real sum = 0;
    GS_UNROLL
    for (int axis = 3 - rank; axis < 3; ++axis)
      sum += couplings[axis] * ((*own - own[node.below[axis]]) + (*own - own[node.above[axis]]));
    return sum;
  }
};

/// L u at one node.
struct Applied {
  /// The part that is not the Helmholtz term, and the whole.
  double outflow;
  double value;
  double inverse_diagonal;
};

/// L with the same stencil at every node. The diagonal counts as 1, since a common factor changes nothing.
template <int rank>
struct UniformOperator {
  Laplacian<rank, double> laplacian;
  double shift;

  explicit UniformOperator(const PoissonProblem& problem) : laplacian(problem), shift(problem.shift) {}

  template <class Value>
  GS_INLINE Applied operator()(const Value* u, const Node& node) const {
    const double outflow = laplacian(u, node);
    return {outflow, outflow + (shift * u[node.index]), 1};
  }
  GS_INLINE static double volume(const Node& node) { return node.volume; }
};

/// L with a coefficient, a Helmholtz term or a radius that varies.
template <int rank>
struct VaryingOperator {
  std::array<double, 3> couplings;
  const double* resistivity;
  RadialFactors radial;
  double uniform_shift;
  /// Without an array of shifts, the resistivity stands in with a scale of zero, so that loops need no
  /// branch.
  const double* shifts;
  double shift_scale;

  explicit VaryingOperator(const PoissonProblem& problem)
      : couplings(problem.couplings),
        resistivity(problem.resistivity),
        radial(problem.radial),
        uniform_shift(problem.shift),
        shifts(problem.shifts != nullptr ? problem.shifts : resistivity),
        shift_scale(problem.shifts != nullptr ? 1 : 0) {}

  /// Returns the weights of a node's two neighbours along an axis.
  [[nodiscard]] GS_INLINE std::array<double, 2> faces(const Node& node, int axis) const {
    const double* own = resistivity + node.index;
    const double below = *own + own[node.below[axis]];
    const double above = *own + own[node.above[axis]];
    // One division gives both harmonic means.
    const double both = 2 * couplings[axis] * Lanes<double>::reciprocal(below * above);
    if (axis < 2) return {both * above, both * below};
    return {both * above * radial.below[node.at[2]], both * below * radial.above[node.at[2]]};
  }
  [[nodiscard]] GS_INLINE double shift(const Node& node) const {
    return uniform_shift + (shift_scale * shifts[node.index]);
  }

  template <class Value>
  GS_INLINE Applied operator()(const Value* u, const Node& node) const {
    const Value* own = u + node.index;
    double outflow = 0;
    double diagonal = std::abs(shift(node));
    GS_UNROLL
    for (int axis = 3 - rank; axis < 3; ++axis) {
      const auto [below, above] = faces(node, axis);
      outflow += (below * (*own - own[node.below[axis]])) + (above * (*own - own[node.above[axis]]));
      diagonal += below + above;
    }
    return {outflow, outflow + (shift(node) * *own), Lanes<double>::reciprocal(diagonal)};
  }
  [[nodiscard]] GS_INLINE double volume(const Node& node) const {
    return node.volume * radial.volume[node.at[2]];
  }
};

}  // namespace gridstride::grid
