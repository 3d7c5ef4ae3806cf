#include "flow/stability.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/views.hpp"
#include "flow/fields.hpp"
#include "gridstride/fft.hpp"

namespace gridstride::flow {
namespace {

/// Returns a grid that keeps twice the wavenumber under which 99% of the enstrophy lies.
GridSize coarse_points(const FlowProblem& problem, const FlowQuantity& enstrophy) {
  double shells = 0;
  for (double held = 0; const double part : enstrophy.spectrum) {
    held += part;
    if (held >= 0.99 * enstrophy.value) break;
    ++shells;
  }
  GridSize points{};
  for (int axis = 0; axis < 2; ++axis) {
    const double modes = shells * problem.size[axis] / std::ranges::min(problem.size);
    auto wanted = static_cast<std::int64_t>(std::clamp(6 * modes, 32.0, 256.0));
    if (axis == 0 && problem.forcing.kolmogorov)
      wanted = std::max<std::int64_t>(wanted, 4 * problem.forcing.kolmogorov->mode);
    points[axis] = std::min(fast_length(wanted), problem.points[axis]);
  }
  return points;
}

double energy_between(Flow& one, Flow& other, const Shape& shape) {
  std::vector<double> first(count_of(shape));
  std::vector<double> second(first.size());
  double squares = 0;
  for (const FlowField component : {FlowField::u, FlowField::v}) {
    one.read(component, {first.data(), shape});
    other.read(component, {second.data(), shape});
    for (std::size_t k = 0; k < first.size(); ++k) squares += std::pow(first[k] - second[k], 2);
  }
  return squares / 2 / static_cast<double>(first.size());
}

}  // namespace

bool is_laminar(const FlowProblem& problem, const FlowDiagnostics& flow) {
  const bool is_stirred = problem.forcing.ring && problem.forcing.ring->power > 0;
  if (is_stirred || flow.time == 0 || !(flow.energy.value > 1e-200)) return false;
  const double rounding = problem.precision == Precision::f32 ? 1e-6 : 1e-10;
  return std::ranges::all_of(flow.enstrophy.flux, [&](double flux) {
    return std::abs(flux) <= rounding * std::pow(flow.enstrophy.value, 1.5);
  });
}

bool is_unstable(const FlowProblem& problem, const FlowDiagnostics& flow, const ConstView& vorticity) {
  FlowProblem coarse = problem;
  coarse.points = coarse_points(problem, flow.enstrophy);
  coarse.precision = Precision::f64;
  coarse.members = 1;
  coarse.scalar.reset();
  coarse.forcing.ring.reset();
  coarse.step.reset();
  coarse.cfl = 0.8;
  const std::int64_t layers = problem.layers ? 2 : 1;
  const auto shape_on = [&](const GridSize& points) {
    return layers > 1 ? Shape{layers, points[0], points[1]} : Shape{points[0], points[1]};
  };
  const Shape shape = shape_on(coarse.points);
  const ConstView first_member(vorticity.data, vorticity.element, shape_on(problem.points));
  // The nudge is at the largest scales, where a laminar flow first gives way.
  const RandomSpectrum nudge{2 * std::numbers::pi / std::ranges::max(problem.size),
                             1e-14 * flow.energy.value};
  Context context = Context::cpu(1);
  Flow plain(context, coarse, {.vorticity = first_member});
  Flow nudged(context, coarse, {.vorticity = first_member, .random = nudge});

  constexpr double growth = 30 * 30;
  constexpr int most_turnovers = 100;
  constexpr FlowLimit limit{.steps = 200};
  const double turnover = 2 / std::sqrt(flow.enstrophy.value);
  for (int turn = 0; turn < most_turnovers && plain.time() < flow.time; ++turn) {
    const double time = std::min(plain.time() + turnover, flow.time);
    // A turnover takes very many steps only where damping or Rossby waves are far faster than advection.
    if (!plain.advance(time, limit) || !nudged.advance(time, limit)) break;
    const double ratio = energy_between(plain, nudged, shape) / nudge.energy;
    if (ratio > growth || ratio < 1e-6) return ratio > growth;
  }
  return false;
}

}  // namespace gridstride::flow
