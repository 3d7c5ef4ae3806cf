#include <array>

#include "gridstride/convolve.hpp"
#include "gridstride/derivative.hpp"
#include "gridstride/exact_sum.hpp"
#include "gridstride/fft.hpp"
#include "gridstride/poisson.hpp"
#include "handles.hpp"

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
  return on_context(context, [&](Context& own) {
    convolve(own, view_of(x, "x"), view_of(h, "h"), view_of(y, "y"),
             {choice_of<ConvolveMode>(mode, 3, "the mode")});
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

int gridstride_poisson(gridstride_context* context, const gridstride_array* fixed,
                       const gridstride_array* source, const gridstride_array* u, const double* spacing,
                       const int* periodic, double tolerance, int* iterations, double* residual) {
  return on_context(context, [&](Context& own) {
    const View values = view_of(fixed, "fixed");
    PoissonOptions options{.sides = std::vector(values.rank(), Sides::neumann)};
    if (spacing != nullptr) options.spacing.assign(spacing, spacing + values.rank());
    for (int axis = 0; periodic != nullptr && axis < values.rank(); ++axis)
      options.sides[axis] = periodic[axis] != 0 ? Sides::periodic : Sides::neumann;
    if (tolerance != 0) options.tolerance = tolerance;
    const auto report = [&](const PoissonResult& reached) {
      if (iterations != nullptr) *iterations = reached.iterations;
      if (residual != nullptr) *residual = reached.residual;
    };
    try {
      report(poisson(own, values, source != nullptr ? view_of(source, "source") : View(), view_of(u, "u"),
                     options));
    } catch (const NotConverged& error) {
      report(error.reached());
      throw;
    }
  });
}
