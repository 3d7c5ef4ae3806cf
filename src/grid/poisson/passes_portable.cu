/// The passes over a problem that do not depend on how it is solved.
#include <cmath>

#include "core/views.hpp"
#include "grid/poisson/operators.hpp"
#include "grid/sweep.hpp"
#include "gridstride/parallel.hpp"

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
    if (problem.source != nullptr) problem.source[node.index] = forcing;
    bool on_side = false;
    GS_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      on_side = on_side || (sides[axis][0] && node.at[axis] == 0) ||
                (sides[axis][1] && node.at[axis] == problem.lattice.extents[axis] - 1);
    return {free ? 0.0 : 1.0, on_side == free ? 1.0 : 0.0, std::abs(value), std::abs(forcing)};
  }
};

/// Reads reals of either precision, or one number. It serves the passes that run only once.
struct AnyReals {
  const void* values;
  bool is_f32;
  double uniform;

  explicit AnyReals(const ConstView& view, double uniform = 0)
      : values(view.size() > 0 ? view.data : nullptr),
        is_f32(view.element == Element::f32),
        uniform(uniform) {}

  GS_INLINE double operator[](std::int64_t k) const {
    if (values == nullptr) return uniform;
    return is_f32 ? static_cast<const float*>(values)[k] : static_cast<const double*>(values)[k];
  }
};

struct LoadCoefficient {
  /// An exponent is stored with this added. A value that is out of range gets 0.
  static constexpr int bias = 128;
  AnyReals coefficient;
  double* resistivity;
  std::uint8_t* exponents;

  [[nodiscard]] GS_INLINE double read(const Node& node) const { return coefficient[node.index]; }
  GS_INLINE void write(const Node& node, double c) const {
    resistivity[node.index] = 1 / c;
    exponents[node.index] = c >= least_coefficient && c <= most_coefficient ? ilogb(c) + bias : 0;
  }
};

struct LoadShifts {
  PoissonProblem problem;
  AnyReals helmholtz;
  double factor;

  [[nodiscard]] GS_INLINE double read(const Node& node) const {
    return problem.free[node.index] != 0 ? factor * helmholtz[node.index] : 0;
  }
  [[nodiscard]] GS_INLINE Terms<2> write(const Node& node, double shift) const {
    problem.shifts[node.index] = shift;
    return {std::abs(shift), shift < 0 ? -shift : 0};
  }
};

/// It sweeps the nodes of one side, as a lattice that is one node thick.
struct AddSlopes {
  PoissonProblem problem;
  int axis;
  std::int64_t place;
  AnyReals slopes;
  double factor;

  [[nodiscard]] GS_INLINE double read(const Node& node) const { return factor * slopes[node.index]; }
  [[nodiscard]] GS_INLINE Terms<1> write(const Node& node, double flux) const {
    std::int64_t index = 0;
    for (int k = 0; k < 3; ++k)
      index = (index * problem.lattice.extents[k]) + (k == axis ? place : node.at[k]);
    if (problem.free[index] == 0) return {0};
    if (problem.resistivity != nullptr) flux /= problem.resistivity[index];
    problem.source[index] += flux;
    return {std::abs(flux)};
  }
};

template <class Operator>
struct Measure {
  PoissonProblem problem;
  Operator apply;
  double offset;
  /// Without a source, `u` stands in with a scale of zero, so that the loop needs no branch.
  const double* source = problem.source != nullptr ? problem.source : problem.u;
  double source_scale = problem.source != nullptr ? problem.scale : 0;

  [[nodiscard]] GS_INLINE std::array<double, 3> read(const Node& node) const {
    const double free = problem.free[node.index];
    const Applied applied = apply(problem.u, node);
    return {free * ((source[node.index] * source_scale) - (applied.value * problem.scale) - offset),
            free * problem.u[node.index] * problem.scale, applied.inverse_diagonal};
  }

  [[nodiscard]] GS_INLINE auto write(const Node& node, const std::array<double, 3>& found) const {
    const auto [residual, value, inverse_diagonal] = found;
    problem.residual[node.index] = residual;
    const double square = residual * residual;
    if constexpr (std::is_same_v<Operator, UniformOperator<3>>) {
      return Terms<3>{square, residual * apply.volume(node), value * value};
    } else {
      return Terms<5>{square, residual * apply.volume(node), value * value, square * inverse_diagonal,
                      square * inverse_diagonal * inverse_diagonal};
    }
  }
};

template <class Operator>
struct FindOutflow {
  PoissonProblem problem;
  Operator apply;

  [[nodiscard]] GS_INLINE double read(const Node& node) const {
    return apply(problem.u, node).outflow * apply.volume(node);
  }
  GS_INLINE void write(const Node& node, double outflow) const { problem.residual[node.index] = outflow; }
};

template <class Operator>
struct FitConstant {
  PoissonProblem problem;
  Operator apply;

  /// Returns L applied to the vector that is 1 at the free nodes, and the residual, both over the diagonal.
  [[nodiscard]] GS_INLINE std::array<double, 2> read(const Node& node) const {
    const Applied response = apply(problem.free, node);
    return {problem.free[node.index] * response.value * response.inverse_diagonal,
            problem.residual[node.index] * response.inverse_diagonal};
  }
  GS_INLINE static Terms<2> write(const Node& /*node*/, const std::array<double, 2>& found) {
    return {found[0] * found[0], found[0] * found[1]};
  }
};

template <template <class> class Pass>
auto sweep_with_operator(Context& context, const PoissonProblem& problem) {
  if (problem.is_uniform())
    return sweep(context, problem.lattice, Pass<UniformOperator<3>>{problem, UniformOperator<3>(problem)});
  return sweep(context, problem.lattice, Pass<VaryingOperator<3>>{problem, VaryingOperator<3>(problem)});
}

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

std::array<double, 2> load_coefficient(Context& context, const PoissonProblem& problem,
                                       const ConstView& coefficient) {
  runtime::Workspace work(context);
  const View exponents = work.take(Element::u8, {problem.lattice.size()});
  sweep(context, problem.lattice,
        LoadCoefficient{AnyReals(coefficient, 1), problem.resistivity, exponents.as<std::uint8_t>()});
  std::vector<std::int64_t> counts(256);
  histogram(context, exponents, 0, 256, counts);
  std::vector<double> powers;
  for (int k = 0; k < 256; ++k) {
    if (counts[k] > 0) powers.push_back(k == 0 ? 0 : std::ldexp(1, k - LoadCoefficient::bias));
  }
  return {powers.front(), powers.back()};
}

std::array<double, 2> load_shifts(Context& context, const PoissonProblem& problem, const ConstView& helmholtz,
                                  double factor) {
  return sweep(context, problem.lattice, LoadShifts{problem, AnyReals(helmholtz), factor});
}

double add_slopes(Context& context, const PoissonProblem& problem, int axis, bool at_end, double uniform,
                  const ConstView& slopes, double factor) {
  Lattice side = problem.lattice;
  const std::int64_t last = std::exchange(side.extents[axis], 1) - 1;
  return sweep(context, side,
               AddSlopes{problem, axis, at_end ? last : 0, AnyReals(slopes, uniform), factor})[0];
}

Misfit measure(Context& context, const PoissonProblem& problem, double offset) {
  if (problem.is_uniform()) {
    const auto [squares, total, solution] = sweep(
        context, problem.lattice, Measure<UniformOperator<3>>{problem, UniformOperator<3>(problem), offset});
    const double norm = std::sqrt(squares);
    return {norm, norm, norm, total, std::sqrt(solution)};
  }
  const auto [squares, total, solution, energy, scaled] = sweep(
      context, problem.lattice, Measure<VaryingOperator<3>>{problem, VaryingOperator<3>(problem), offset});
  return {std::sqrt(scaled), std::sqrt(energy), std::sqrt(squares), total, std::sqrt(solution)};
}

void find_outflow(Context& context, const PoissonProblem& problem) {
  sweep_with_operator<FindOutflow>(context, problem);
}

std::array<double, 2> best_constant(Context& context, const PoissonProblem& problem) {
  const auto [squares, products] = sweep_with_operator<FitConstant>(context, problem);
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
