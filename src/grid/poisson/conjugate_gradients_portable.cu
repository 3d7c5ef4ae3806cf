/// Conjugate gradients in f64, and the choice of its preconditioner.
#include <numeric>
#include <optional>

#include "grid/poisson/black_box_levels.hpp"
#include "grid/poisson/elimination.hpp"
#include "grid/poisson/linear_levels.hpp"
#include "gridstride/error.hpp"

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

template <class Operator>
struct Curvature {
  Operator apply;
  const double* direction;

  [[nodiscard]] GS_INLINE double read(const Node& node) const {
    return direction[node.index] * apply(direction, node).value * apply.volume(node);
  }
  GS_INLINE static Terms<1> write(const Node& /*node*/, double product) { return {product}; }
};

/// Steps along the direction, and hands the residual to the preconditioner. Applying L again is cheaper than
/// storing it.
template <class Operator, class Inlet>
struct Step {
  PoissonProblem problem;
  Operator apply;
  const double* direction;
  double alpha;
  /// The mean that rounding last added to a singular problem's residual. Unless removed, it would dominate.
  double drift;
  Inlet inlet;
  /// A factor that brings the residual into f32's range. Scaling a preconditioner does not change CG.
  double gain;
  double unscaled_alpha = alpha / problem.scale;

  struct Found {
    double value;
    double residual;
    double inverse_diagonal;
    Inlet::Real factor;
  };

  [[nodiscard]] GS_INLINE Found read(const Node& node) const {
    const Applied applied = apply(direction, node);
    return {problem.u[node.index] + (unscaled_alpha * direction[node.index]),
            problem.residual[node.index] - (alpha * problem.free[node.index] * applied.value) - drift,
            applied.inverse_diagonal, inlet.read(node)};
  }
  [[nodiscard]] GS_INLINE Terms<2> write(const Node& node, const Found& found) const {
    const double volume = apply.volume(node);
    problem.u[node.index] = found.value;
    problem.residual[node.index] = found.residual;
    inlet.write(node, found.factor, gain * found.residual, volume);
    return {found.residual * found.residual * found.inverse_diagonal, found.residual * volume};
  }
};

/// One call of an Iterate. It may go through several preconditioners.
struct Descent {
  Context& context;
  const PoissonProblem& problem;
  View direction;
  double norm;
  double goal;
  int limit;
  const std::function<void()>& on_iteration;
  int iterations = 0;

  [[nodiscard]] bool goes_on() const { return iterations < limit && norm > goal; }

  /// Stops early once its pace shows that it would take more than `patience` iterations.
  template <class Operator, class Preconditioner>
  void run(const Operator& apply, Preconditioner& preconditioner, double patience = HUGE_VAL) {
    using Inlet = decltype(preconditioner.inlet());
    double gain = 0;
    double drift = 0;
    const auto step = [&](double alpha) {
      gain = 0x1p20 / norm;
      const auto [squares, total] = sweep(context, problem.lattice,
                                          Step<Operator, Inlet>{problem, apply, direction.as<double>(), alpha,
                                                                drift, preconditioner.inlet(), gain});
      norm = std::sqrt(squares);
      drift = total * problem.to_null_mean;
    };
    runtime::Workspace(context).zero(direction);
    step(0);
    const double start = norm;
    double least = norm;
    double before = HUGE_VAL;
    for (int done = 0; goes_on(); ++done, ++iterations) {
      least = std::min(least, norm);
      if (done > patience / 4 && done * std::log(start / goal) > patience * std::log(start / least)) break;
      if (on_iteration) on_iteration();
      const double product = preconditioner.run() / gain;
      if (product <= 0 || !std::isfinite(product)) break;  // only rounding error is left
      sweep(context, problem.lattice,
            Turn<std::decay_t<decltype(*preconditioner.result())>>{
                preconditioner.result(), product / std::exchange(before, product), direction.as<double>()});
      const double curvature =
          sweep(context, problem.lattice, Curvature<Operator>{apply, direction.as<double>()})[0];
      if (!((problem.indefinite ? std::abs(curvature) : curvature) > 0)) break;
      step(product / curvature);
    }
  }
};

/// The preconditioner of elimination.hpp. The residual goes to the host and back.
class Elimination {
 public:
  struct Inlet {
    using Real = double;
    double* values;

    GS_INLINE static double read(const Node& /*node*/) { return 0; }
    GS_INLINE void write(const Node& node, double /*factor*/, double residual, double volume) const {
      values[node.index] = residual * volume;
    }
  };

  template <int rank>
  Elimination(Context& context, runtime::Workspace& work, const LinkLevel<rank, true>& level)
      : context_(context),
        factors_(nodes_of(level.lattice), links_of(context, level)),
        values_(work.take(Element::f64, Shape{level.lattice.size()})),
        right_side_(values_.size()) {}

  [[nodiscard]] Inlet inlet() const { return {values_.as<double>()}; }
  [[nodiscard]] const double* result() const { return values_.as<double>(); }

  /// Returns the inner product of the right side and the result.
  double run() {
    copy(context_, values_, right_side_);
    solution_.assign(right_side_.begin(), right_side_.end());
    solution_.push_back(0);
    factors_.solve(solution_);
    solution_.pop_back();
    copy(context_, solution_, values_);
    return std::inner_product(solution_.begin(), solution_.end(), right_side_.begin(), 0.0);
  }

 private:
  static std::int32_t nodes_of(const Lattice& lattice) {
    if (lattice.size() >= INT32_MAX)
      throw RunError("a coefficient this rough needs a grid of under 2^31 nodes");
    return static_cast<std::int32_t>(lattice.size());
  }

  template <int rank>
  static std::vector<Link> links_of(Context& context, LinkLevel<rank, true> level) {
    const Lattice& lattice = level.lattice;
    const std::int32_t ground = nodes_of(lattice);
    std::vector<float> entries((rank + 1) * level.pitch);
    copy(context, {level.entries, {std::ssize(entries)}}, entries);
    level.entries = entries.data();
    std::vector<Link> links;
    for (std::int32_t index = 0; index < ground; ++index) {
      const auto [line, column] = std::div(std::int64_t{index}, lattice.extents[2]);
      const Node node =
          lattice.along<2>(lattice.row_start(line / lattice.extents[1], line % lattice.extents[1]), column);
      for (int link = 0; link <= rank; ++link) {
        if (level.at(link, index) == 0) continue;
        links.push_back(
            {index,
             link == level.to_ground ? ground : static_cast<std::int32_t>(index + node.above[2 - link]),
             level.at(link, index)});
      }
    }
    return links;
  }

  Context& context_;
  ApproximateCholesky factors_;
  View values_;
  std::vector<double> right_side_;
  std::vector<double> solution_;
};

/// Returns the length of the domain in units of its finest spacing.
///
/// Rounding a smooth vector to f32 adds rough noise, whose energy equals the vector's own once that length is
/// 2^24. Long domains therefore use a cycle in f64.
double length_in_spacings(const PoissonProblem& problem) {
  double finest = HUGE_VAL;
  double length = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.lattice.extents[axis] == 1) continue;
    finest = std::min(finest, problem.spacing[axis]);
    length = std::max(length, problem.spacing[axis] * static_cast<double>(problem.lattice.extents[axis]));
  }
  return length / finest;
}

using Method = std::function<void(Descent&)>;

template <int rank, class Real>
Method for_uniform(Context& context, runtime::Workspace& work, const PoissonProblem& problem) {
  return [cycle = linear_cycle<rank, Real>(context, work, problem)](Descent& descent) mutable {
    descent.run(UniformOperator<rank>(descent.problem), cycle);
  };
}

/// Multigrid fails on a coefficient with many islands finer than its grids, and in f32 on an extreme
/// contrast. Elimination then takes over. One core does it, so a GPU gives multigrid longer.
template <int rank>
Method for_varying(Context& context, runtime::Workspace& work, const PoissonProblem& problem) {
  const LinkLevel<rank, true> finest = finest_links<rank>(context, work, problem);
  const bool on_gpu = context.resources().gpu != nullptr;
  double patience = on_gpu && problem.lattice.size() > 1 << 20 ? 500 : 80;
  if (problem.indefinite) patience = HUGE_VAL;  // waves are slow with either
  return [&work, finest, patience, cycle = black_box_cycle<rank>(context, work, problem, finest),
          elimination = std::optional<Elimination>()](Descent& descent) mutable {
    if (!elimination) descent.run(VaryingOperator<rank>(descent.problem), cycle, patience);
    if (!descent.goes_on()) return;
    if (!elimination) elimination.emplace(descent.context, work, finest);
    descent.run(VaryingOperator<3>(descent.problem), *elimination);
  };
}

Method method_for(Context& context, runtime::Workspace& work, const PoissonProblem& problem) {
  const bool solid = problem.rank() == 3;
  if (!problem.is_uniform()) return (solid ? for_varying<3> : for_varying<2>)(context, work, problem);
  if (length_in_spacings(problem) > 0x1p15)
    return (solid ? for_uniform<3, double> : for_uniform<2, double>)(context, work, problem);
  return (solid ? for_uniform<3, float> : for_uniform<2, float>)(context, work, problem);
}

}  // namespace

Iterate prepare_multigrid(Context& context, runtime::Workspace& work, const PoissonProblem& problem) {
  return [&context, &problem, direction = work.take(Element::f64, Shape{problem.lattice.size()}),
          method = method_for(context, work, problem)](double norm, double goal, int limit,
                                                       const std::function<void()>& on_iteration) {
    Descent descent{context, problem, direction, norm, goal, limit, on_iteration};
    method(descent);
    return descent.iterations;
  };
}

}  // namespace gridstride::grid
