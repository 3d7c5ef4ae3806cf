#pragma once

#include <numbers>
#include <vector>

#include "gridstride/flow.hpp"

namespace gridstride::testing {

/// formula(x, y) on a problem's grid.
template <class Formula>
std::vector<double> on_grid(const FlowProblem& problem, const Formula& formula) {
  const auto [ny, nx] = problem.points;
  std::vector<double> values;
  for (std::int64_t row = 0; row < ny; ++row) {
    for (std::int64_t column = 0; column < nx; ++column)
      values.push_back(formula(problem.size[1] * static_cast<double>(column) / static_cast<double>(nx),
                               problem.size[0] * static_cast<double>(row) / static_cast<double>(ny)));
  }
  return values;
}

template <class Real>
ConstView as_field(const FlowProblem& problem, const std::vector<Real>& values) {
  return {values.data(), {problem.points[0], problem.points[1]}};
}

/// Of every member, in f64 whatever the run's precision.
inline std::vector<double> field_of(Flow& flow, const FlowProblem& problem,
                                    FlowField field = FlowField::vorticity) {
  Shape shape{problem.members, problem.points[0], problem.points[1]};
  if (problem.layers) shape.insert(shape.begin() + 1, 2);
  std::vector<double> values(count_of(shape));
  flow.read(field, {values.data(), shape});
  return values;
}

inline std::vector<double> evolved(Context& context, const FlowProblem& problem, const FlowStart& start,
                                   double time, FlowField field = FlowField::vorticity) {
  Flow flow(context, problem, start);
  flow.advance(time);
  return field_of(flow, problem, field);
}

/// Every term at once, under CFL control.
inline FlowProblem stirred(std::int64_t ny, std::int64_t nx) {
  return {
      .points = {ny, nx},
      .viscosity = 0.01,
      .hyperviscosity = 1e-4,
      .drag = 0.1,
      .beta = 2,
      .forcing = {.kolmogorov = KolmogorovForcing{0.5, 2},
                  .ring = RingForcing{.wavenumber = 4, .power = 0.3}},
      .scalar =
          PassiveScalar{.diffusivity = 0.02, .hyperdiffusivity = 1e-4, .gradient_x = 0.5, .gradient_y = 1},
      .cfl = 0.7};
}

inline const FlowStart eddies{.random = RandomSpectrum{.peak = 3}};

}  // namespace gridstride::testing
