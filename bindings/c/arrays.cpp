#include <array>

#include "core/views.hpp"
#include "gridstride/convolve.hpp"
#include "gridstride/derivative.hpp"
#include "gridstride/exact_sum.hpp"
#include "gridstride/fft.hpp"
#include "gridstride/poisson.hpp"
#include "result.hpp"
#include "runtime/stopwatch.hpp"

using namespace gridstride;
using namespace gridstride::c;

View c::view_of(const gridstride_array* array, std::string_view what) {
  const auto& [data, element, rank, shape, on_gpu] = given(array, what);
  constexpr std::array elements{Element::f32, Element::f64, Element::c64, Element::c128};
  require(element >= GRIDSTRIDE_F32 && element <= GRIDSTRIDE_C128,
          "{} has the element {}, which is no GRIDSTRIDE_F32, F64, C64 or C128", what, element);
  require(rank >= 0 && rank <= GRIDSTRIDE_MAX_RANK, "{} has the rank {}; it must be from 0 to {}", what, rank,
          int{GRIDSTRIDE_MAX_RANK});
  return {data, elements[element - GRIDSTRIDE_F32], Shape(shape, shape + rank), on_gpu != 0};
}

int gridstride_sum(gridstride_context* context, const gridstride_array* values, double* sum) {
  return on_context(context, [&](Context& own) {
    given(sum, "the place for the sum") = gridstride::sum(own, view_of(values, "values"));
  });
}

int gridstride_dot(gridstride_context* context, const gridstride_array* x, const gridstride_array* y,
                   double* dot) {
  return on_context(context, [&](Context& own) {
    given(dot, "the place for the sum") = gridstride::dot(own, view_of(x, "x"), view_of(y, "y"));
  });
}

int gridstride_fft(gridstride_context* context, const gridstride_array* values,
                   const gridstride_array* spectrum, int axes) {
  return on_context(context, [&](Context& own) {
    fft(own, view_of(values, "values"), view_of(spectrum, "spectrum"), axes);
  });
}

int gridstride_inverse_fft(gridstride_context* context, const gridstride_array* spectrum,
                           const gridstride_array* values, int axes) {
  return on_context(context, [&](Context& own) {
    inverse_fft(own, view_of(spectrum, "spectrum"), view_of(values, "values"), axes);
  });
}

int gridstride_convolve(gridstride_context* context, const gridstride_array* x, const gridstride_array* h,
                        const gridstride_array* y, int mode) {
  return gridstride_filter(context, x, h, y, mode, GRIDSTRIDE_ZERO, nullptr);
}

int gridstride_filter(gridstride_context* context, const gridstride_array* x, const gridstride_array* h,
                      const gridstride_array* y, int mode, int edge, const int* axis) {
  return on_context(context, [&](Context& own) {
    convolve(own, view_of(x, "x"), view_of(h, "h"), view_of(y, "y"),
             {.mode = choice_of<ConvolveMode>(mode, 3, "the mode"),
              .edge = choice_of<ConvolveEdge>(edge, 5, "the edge rule"),
              .axis = axis != nullptr ? std::optional(*axis) : std::nullopt});
  });
}

int gridstride_derivative(gridstride_context* context, const gridstride_array* f,
                          const gridstride_array* result, int axis, double spacing, const double* coordinates,
                          int order, int accuracy, int flags) {
  return on_context(context, [&](Context& own) {
    const View values = view_of(f, "f");
    const auto bits = choice_of<unsigned>(flags, 4, "flags");
    GridAxis grid{.spacing = spacing, .periodic = (bits & GRIDSTRIDE_PERIODIC) != 0};
    // The solver refuses an axis or a shape that is wrong.
    if (const int along = axis < 0 ? axis + values.rank() : axis;
        coordinates != nullptr && along >= 0 && along < values.rank() && values.size() > 0) {
      grid.coordinates.assign(coordinates, coordinates + values.shape[along]);
      if (spacing != 0) grid.period = spacing;
    }
    derivative(own, values, view_of(result, "the result"), axis, grid,
               {order, accuracy,
                (bits & GRIDSTRIDE_SPECTRAL) != 0 ? DerivativeMethod::spectral : DerivativeMethod::stencil});
  });
}

namespace {

NodeValues node_values_of(Context& context, const gridstride_array* array, std::string_view what) {
  const View values = view_of(array, what);
  if (values.rank() > 0) return values;
  require_real(what, values);
  return sum(context, values.reshaped({1}));  // which reads it on either device
}

PoissonResult solve_problem(Context& context, const gridstride_poisson_problem& problem, const View& u) {
  const View fixed = view_of(problem.fixed, "fixed");
  PoissonOptions options{.sides = std::vector(fixed.rank(), Sides::neumann),
                         .axisymmetric = problem.axisymmetric != 0,
                         .inner_radius = problem.inner_radius,
                         .report = choice_of<ElectrodeReport>(problem.report, 3, "the report")};
  if (problem.spacing != nullptr) options.spacing.assign(problem.spacing, problem.spacing + fixed.rank());
  for (int axis = 0; problem.periodic != nullptr && axis < fixed.rank(); ++axis)
    options.sides[axis] = problem.periodic[axis] != 0 ? Sides::periodic : Sides::neumann;
  if (problem.tolerance != 0) options.tolerance = problem.tolerance;
  if (problem.coefficient != nullptr)
    options.coefficient = node_values_of(context, problem.coefficient, "the coefficient");
  if (problem.helmholtz != nullptr)
    options.helmholtz = node_values_of(context, problem.helmholtz, "the Helmholtz term");
  for (int side = 0; side < 6; ++side) {
    if (const gridstride_array* const slope = problem.slopes[side / 2][side % 2])
      options.slopes.push_back({side / 2, side % 2 == 1, node_values_of(context, slope, "a slope")});
  }
  if (problem.electrodes != nullptr) options.electrodes = view_of(problem.electrodes, "the electrodes");
  return poisson(context, fixed, problem.source != nullptr ? view_of(problem.source, "source") : View(), u,
                 options);
}

}  // namespace

int gridstride_poisson(gridstride_context* context, const gridstride_array* fixed,
                       const gridstride_array* source, const gridstride_array* u, const double* spacing,
                       const int* periodic, double tolerance, int* iterations, double* residual) {
  return on_context(context, [&](Context& own) {
    const auto report = [&](const PoissonResult& reached) {
      if (iterations != nullptr) *iterations = reached.iterations;
      if (residual != nullptr) *residual = reached.residual;
    };
    try {
      report(solve_problem(
          own, {fixed, source, spacing, periodic, tolerance, nullptr, nullptr, {}, 0, 0, 0, nullptr},
          view_of(u, "u")));
    } catch (const NotConverged& error) {
      report(error.reached());
      throw;
    }
  });
}

int gridstride_poisson_solve(gridstride_context* context, const gridstride_poisson_problem* problem,
                             const gridstride_array* u, gridstride_result** result) {
  if (result != nullptr) *result = nullptr;
  return on_context(context, [&](Context& own) {
    given(result, "the place for the result");
    const View solution = view_of(u, "u");
    const runtime::Stopwatch stopwatch;
    const PoissonResult solved = solve_problem(own, given(problem, "the problem"), solution);
    const auto run = io::ArrayRun::on(own, solution.element == Element::f32 ? Precision::f32 : Precision::f64,
                                      stopwatch.seconds());
    const io::Reported reported{
        [&](io::Format format) { return io::poisson_report(format, solution.shape, solved, run); }};
    *result = std::make_unique<gridstride_result>(reported).release();
  });
}
