#include "finance/assets/grid/solver.hpp"

#include "finance/assets/grid/stepper.hpp"

namespace gridstride::finance::assets::grid {
namespace {

/// With this many stages between checkpoints, memory grows as the root of their number (Griewank 1992).
std::size_t segment_length(const Mesh& mesh) {
  return static_cast<std::size_t>(std::ceil(std::sqrt(mesh.stages.size())));
}

/// A row's weights in the value at today's variance, and in its derivative by that.
struct RowWeight {
  int row;
  double value;
  double slope;
};

/// Under Heston these are Lagrange's weights of the three nearest variances.
std::vector<RowWeight> todays_rows(const Problem& problem, const Mesh& mesh) {
  if (problem.heston == nullptr) return {{0, 1, 0}};
  const std::vector<double>& v = mesh.variances;
  const double v0 = problem.heston->v0;
  const int first = std::clamp(equity::grid::nearest(v, v0) - 1, 0, static_cast<int>(v.size()) - 3);
  std::vector<RowWeight> rows;
  for (int k = 0; k < 3; ++k) {
    const double a = v[first + ((k + 1) % 3)];
    const double b = v[first + ((k + 2) % 3)];
    const double scale = 1 / ((v[first + k] - a) * (v[first + k] - b));
    rows.push_back({first + k, scale * (v0 - a) * (v0 - b), scale * ((2 * v0) - a - b)});
  }
  return rows;
}

template <bool is_heston>
void read_today(const Problem& problem, const Generator<is_heston>& generator, const double* u,
                Solution& found) {
  const int i = equity::grid::nearest(found.mesh.log_states, 0);
  const int line = generator.rows();
  const double below = generator.state(i) - generator.state(i - 1);
  const double above = generator.state(i + 1) - generator.state(i);
  std::vector<double> diffusion(generator.nodes());
  generator.apply({1, 1, 1}, u, [&](int n, double rate) { diffusion[n] = rate; });
  for (const auto& [row, weight, by_v0] : todays_rows(problem, found.mesh)) {
    const int n = (i * line) + row;
    const double slope_below = (u[n] - u[n - line]) / below;
    const double bend = ((u[n + line] - u[n]) / above) - slope_below;
    const double rounding = 1e-14 * (std::abs(u[n]) + (std::abs(slope_below) * generator.state(i))) / below;
    found.price += weight * u[n];
    found.delta += weight * (slope_below + (bend * below / (below + above)));
    if (std::abs(bend) > rounding) found.gamma += weight * 2 * bend / (below + above);
    found.diffusion += weight * diffusion[n];
    found.by_v0 += by_v0 * u[n];
  }
}

template <bool is_heston>
void sweep_backwards(const Problem& problem, Solution& found) {
  const Mesh& mesh = found.mesh;
  Stepper<is_heston> stepper(problem, mesh);
  Values values = stepper.zeros();
  Tape tape = stepper.blank_tape();
  const std::size_t segment = segment_length(mesh);
  for (std::size_t k = 0; k < mesh.stages.size(); ++k) {
    if (k % segment == 0) found.checkpoints.push_back(values);
    stepper.take(mesh.stages[k], values, tape);
  }
  read_today(problem, stepper.generator(), values.data(), found);
  const int row = is_heston ? equity::grid::nearest(mesh.variances, problem.heston->v0) : 0;
  found.is_exercised = stepper.is_exercised(
      tape, (equity::grid::nearest(mesh.log_states, 0) * stepper.generator().rows()) + row);
}

template <bool is_heston>
Slopes sweep_forwards(const Problem& problem, const Solution& solution) {
  const Mesh& mesh = solution.mesh;
  Slopes slopes{.by_offset = std::vector<double>(problem.asset.dividends.size() + 1),
                .by_parameter = std::vector<double>(problem.parameter_count())};
  Stepper<is_heston> replay(problem, mesh);
  Stepper<is_heston> stepper(problem, mesh);
  Generator<is_heston>& generator = stepper.generator();
  Values adjoint = stepper.zeros();
  for (const RowWeight& weight : todays_rows(problem, mesh))
    adjoint.data()[(equity::grid::nearest(mesh.log_states, 0) * generator.rows()) + weight.row] =
        weight.value;

  const std::size_t segment = segment_length(mesh);
  std::vector tapes(segment, stepper.blank_tape());
  for (std::size_t checkpoint = solution.checkpoints.size(); checkpoint-- > 0;) {
    const std::size_t first = checkpoint * segment;
    const std::size_t count = std::min(segment, mesh.stages.size() - first);
    Values values = solution.checkpoints[checkpoint];
    for (std::size_t k = 0; k < count; ++k) replay.take(mesh.stages[first + k], values, tapes[k]);
    for (std::size_t k = count; k-- > 0;)
      stepper.take_adjoint(mesh.stages[first + k], tapes[k], adjoint, slopes);
  }
  generator.hand_over_notes(slopes);
  if constexpr (is_heston) {
    using Variance = HestonVariance;
    slopes.by_parameter = {solution.by_v0, generator.slope_by(&Variance::kappa),
                           generator.slope_by(&Variance::theta), generator.slope_by(&Variance::xi),
                           generator.slope_by(&Variance::rho)};
  }
  return slopes;
}

}  // namespace

Solution solve(const Problem& problem, Mesh mesh) {
  Solution found{std::move(mesh)};
  problem.heston != nullptr ? sweep_backwards<true>(problem, found) : sweep_backwards<false>(problem, found);
  return found;
}

Slopes slopes_of(const Problem& problem, const Solution& solution) {
  return problem.heston != nullptr ? sweep_forwards<true>(problem, solution)
                                   : sweep_forwards<false>(problem, solution);
}

}  // namespace gridstride::finance::assets::grid
