/// The passes over a problem that do not depend on how it is solved.
#include <cmath>

#include "core/views.hpp"
#include "grid/poisson_problem.hpp"
#include "grid/sweep.hpp"

namespace gridstride::grid {
namespace {

template <class Real>
struct Load {
  PoissonProblem problem;
  const Real* fixed;
  const Real* source;
  double source_factor;
  FixedSides sides;

  [[nodiscard]] GS_INLINE std::array<Real, 2> read(const Node& node) const {
    return {fixed[node.index], source != nullptr ? source[node.index] : 0};
  }

  [[nodiscard]] GS_INLINE Terms<4> write(const Node& node, const std::array<Real, 2>& given) const {
    const bool free = std::isnan(given[0]);
    const double value = free ? 0 : given[0];
    const double forcing = free ? source_factor * given[1] : 0;
    problem.free[node.index] = free ? 1 : 0;
    problem.u[node.index] = value;
    if (source != nullptr) problem.source[node.index] = forcing;
    bool on_side = false;
    GS_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      on_side = on_side || (sides[axis][0] && node.at[axis] == 0) ||
                (sides[axis][1] && node.at[axis] == problem.lattice.extents[axis] - 1);
    return {free ? 0.0 : 1.0, on_side == free ? 1.0 : 0.0, std::abs(value), std::abs(forcing)};
  }
};

struct Measure {
  PoissonProblem problem;
  double shift;
  Laplacian<3, double> laplacian{problem};
  /// Without a source, `u` stands in with a scale of zero, so that the loop needs no branch.
  const double* source = problem.source != nullptr ? problem.source : problem.u;
  double source_scale = problem.source != nullptr ? problem.scale : 0;

  [[nodiscard]] GS_INLINE std::array<double, 2> read(const Node& node) const {
    const double free = problem.free[node.index];
    return {
        free * ((source[node.index] * source_scale) - (laplacian(problem.u, node) * problem.scale) - shift),
        free * problem.u[node.index] * problem.scale};
  }

  [[nodiscard]] GS_INLINE Terms<3> write(const Node& node, const std::array<double, 2>& found) const {
    const auto [residual, value] = found;
    problem.residual[node.index] = residual;
    return {residual * residual, residual * node.volume, value * value};
  }
};

struct FitConstant {
  PoissonProblem problem;

  /// Returns L applied to the vector that is 1 at the free nodes, and the residual.
  [[nodiscard]] GS_INLINE std::array<double, 2> read(const Node& node) const {
    const std::uint8_t* free = problem.free + node.index;
    double response = 0;
    GS_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      response += problem.couplings[axis] * (2 - free[node.below[axis]] - free[node.above[axis]]);
    return {*free * response, problem.residual[node.index]};
  }
  GS_INLINE static Terms<2> write(const Node& /*node*/, const std::array<double, 2>& found) {
    return {found[0] * found[0], found[0] * found[1]};
  }
};

struct AddConstant {
  const std::uint8_t* free;
  double* vector;
  double constant;

  [[nodiscard]] GS_INLINE double read(const Node& node) const {
    return vector[node.index] + (free[node.index] * constant);
  }
  GS_INLINE void write(const Node& node, double value) const { vector[node.index] = value; }
};

template <class Real>
struct Store {
  double* u;
  double offset;
  Real* result;

  [[nodiscard]] GS_INLINE Real read(const Node& node) const {
    return static_cast<Real>(u[node.index] - offset);
  }
  GS_INLINE void write(const Node& node, Real value) const { u[node.index] = result[node.index] = value; }
};

}  // namespace

Survey load(Context& context, const PoissonProblem& problem, const ConstView& fixed, const ConstView& source,
            double source_factor, const FixedSides& sides) {
  const Terms<4> totals = with_real(fixed.element, [&]<class Real>() {
    return sweep(context, problem.lattice,
                 Load<Real>{problem, fixed.as<Real>(), source.size() > 0 ? source.as<Real>() : nullptr,
                            source_factor, sides});
  });
  return {totals[0], totals[1], totals[2], totals[3]};
}

Misfit measure(Context& context, const PoissonProblem& problem, double shift) {
  const Terms<3> totals = sweep(context, problem.lattice, Measure{problem, shift});
  return {std::sqrt(totals[0]), totals[1], std::sqrt(totals[2])};
}

std::array<double, 2> best_constant(Context& context, const PoissonProblem& problem) {
  const auto [squares, products] = sweep(context, problem.lattice, FitConstant{problem});
  return {products / squares / problem.scale, std::abs(products) / std::sqrt(squares)};
}

// NOLINTNEXTLINE(readability-non-const-parameter): the sweep writes it
void add_constant(Context& context, const PoissonProblem& problem, double* vector, double constant) {
  sweep(context, problem.lattice, AddConstant{problem.free, vector, constant});
}

void store(Context& context, const PoissonProblem& problem, double offset, const View& result) {
  with_real(result.element, [&]<class Real>() {
    sweep(context, problem.lattice, Store<Real>{problem.u, offset, result.as<Real>()});
  });
}

}  // namespace gridstride::grid
