/// Conjugate gradients in f64, preconditioned by a multigrid cycle that is usually in f32.
#include "grid/multigrid_cycle.hpp"
#include "grid/poisson_problem.hpp"

namespace gridstride::grid {
namespace {

template <class Real>
struct Turn {
  const Real* preconditioned;
  double beta;
  double* direction;

  [[nodiscard]] GS_INLINE double read(const Node& node) const {
    return preconditioned[node.index] + (beta * direction[node.index]);
  }
  GS_INLINE void write(const Node& node, double value) const { direction[node.index] = value; }
};

template <int rank>
struct Curvature {
  Laplacian<rank, double> laplacian;
  const double* direction;

  [[nodiscard]] GS_INLINE double read(const Node& node) const {
    return direction[node.index] * laplacian(direction, node);
  }
  GS_INLINE static Terms<1> write(const Node& node, double product) { return {product * node.volume}; }
};

/// Steps along the direction, and sets up the next cycle. Applying L again is cheaper than storing it.
template <int rank, class Real>
struct Step {
  PoissonProblem problem;
  Laplacian<rank, double> laplacian;
  const double* direction;
  double alpha;
  /// The mean that rounding last added to a singular problem's residual. Unless removed, it would dominate.
  double drift;
  Vectors<Real> cycle;
  Real first_weight;
  /// A factor that brings the residual into f32's range. Scaling a preconditioner does not change CG.
  double gain;
  double unscaled_alpha = alpha / problem.scale;

  [[nodiscard]] GS_INLINE std::array<double, 2> read(const Node& node) const {
    return {problem.u[node.index] + (unscaled_alpha * direction[node.index]),
            problem.residual[node.index] - (alpha * problem.free[node.index] * laplacian(direction, node)) -
                drift};
  }
  [[nodiscard]] GS_INLINE Terms<2> write(const Node& node, const std::array<double, 2>& found) const {
    const auto [value, residual] = found;
    problem.u[node.index] = value;
    problem.residual[node.index] = residual;
    cycle.right_side[node.index] = static_cast<Real>(gain * residual);
    cycle.u[node.index] = first_weight * static_cast<Real>(gain * residual);
    return {residual * residual, residual * node.volume};
  }
};

template <int rank, class Real>
Iterate prepare(Context& context, runtime::Workspace& work, const PoissonProblem& problem) {
  const View memory = work.take(Element::f64, {problem.lattice.size()});
  return [&context, &work, &problem, memory, cycle = Cycle<rank, Real>(context, work, problem)](
             double norm, double goal, int limit, const std::function<void()>& on_iteration) mutable {
    const Laplacian<rank, double> laplacian(problem);
    auto* const direction = memory.as<double>();
    double gain = 0;
    double drift = 0;
    const auto step = [&](double alpha) {
      gain = 0x1p20 / norm;
      const auto [squares, total] = sweep(context, problem.lattice,
                                          Step<rank, Real>{problem, laplacian, direction, alpha, drift,
                                                           cycle.vectors(), cycle.first_weight(), gain});
      norm = std::sqrt(squares);
      drift = total * problem.to_null_mean;
    };
    work.zero(memory);
    step(0);
    int iterations = 0;
    for (double before = HUGE_VAL; iterations < limit && norm > goal; ++iterations) {
      if (on_iteration) on_iteration();
      const double product = cycle.run() / gain;
      sweep(context, problem.lattice,
            Turn<Real>{cycle.vectors().u, product / std::exchange(before, product), direction});
      const double curvature = sweep(context, problem.lattice, Curvature<rank>{laplacian, direction})[0];
      const bool sound = product > 0 && curvature > 0;
      if (!sound) break;  // only rounding error is left
      step(product / curvature);
    }
    return iterations;
  };
}

}  // namespace

Iterate prepare_multigrid(Context& context, runtime::Workspace& work, const PoissonProblem& problem) {
  // Rounding a smooth vector to f32 adds rough noise, whose energy equals the vector's own once the domain is
  // 2^24 spacings long. Long domains therefore use a cycle in f64.
  double finest = HUGE_VAL;
  double length = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.lattice.extents[axis] == 1) continue;
    finest = std::min(finest, problem.spacing[axis]);
    length = std::max(length, problem.spacing[axis] * static_cast<double>(problem.lattice.extents[axis]));
  }
  if (length / finest > 0x1p15)
    return (problem.rank() == 3 ? prepare<3, double> : prepare<2, double>)(context, work, problem);
  return (problem.rank() == 3 ? prepare<3, float> : prepare<2, float>)(context, work, problem);
}

}  // namespace gridstride::grid
