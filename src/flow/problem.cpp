/// Checks a problem and its start, and works out what the kernels need of them.
#include <algorithm>
#include <numbers>

#include "core/require.hpp"
#include "flow/solver.hpp"

namespace gridstride::flow {
namespace {

constexpr std::int64_t max_points = 65'536;
constexpr std::int64_t max_members = 65'535;
constexpr std::int64_t max_member_number = (1 << 24) - 1;
constexpr std::size_t max_vortices = 100'000;

void require_size(std::string_view what, double value) {
  require(value >= 0 && std::isfinite(value), "{} must be zero or more, not {}", what, value);
}

void require_positive(std::string_view what, double value) {
  require(value > 0 && std::isfinite(value), "{} must be above zero, not {}", what, value);
}

void require_finite(std::string_view what, double value) {
  require(std::isfinite(value), "{} must be finite, not {}", what, value);
}

/// Returns the largest |k| that dealiasing keeps in every direction.
double kept_radius(const Modes& modes) {
  return std::min(modes.unit_x * modes.reach_x(), modes.unit_y * modes.reach_y());
}

/// Returns 1 / dx + 1 / dy.
double cells_per_length(const Modes& modes) {
  return ((modes.unit_x * modes.nx) + (modes.unit_y * modes.ny)) / (2 * std::numbers::pi);
}

Modes modes_of(const FlowProblem& problem) {
  const auto [ny, nx] = problem.points;
  check_points(problem.points);
  for (const double length : problem.size)  // k² must fit in f32
    require(length >= 1e-12 && length <= 1e12, "size must be from 1e-12 to 1e12 on each axis, not {}",
            length);
  const int layers = problem.layers ? 2 : 1;
  require(problem.members >= 1 && problem.members <= max_members / layers,
          "members must be from 1 to {}, not {}", max_members / layers, problem.members);
  require(problem.first_member >= 0 && problem.first_member <= max_member_number + 1 - problem.members,
          "first_member must keep the members' numbers from 0 to {}", max_member_number);
  return {static_cast<int>(nx),
          static_cast<int>(ny),
          static_cast<int>(problem.members),
          problem.scalar ? 2 : 1,
          2 * std::numbers::pi / problem.size[1],
          2 * std::numbers::pi / problem.size[0],
          layers,
          layers > 1 || problem.topography.size() > 0};
}

Stratification stratification_of(const FlowProblem& problem) {
  Stratification vertical{.beta = problem.beta};
  if (const auto& radius = problem.deformation_radius) {
    require(*radius >= 1e-12 && *radius <= 1e12,
            "deformation_radius must be from 1e-12 to 1e12, not {}; leave it out for none", *radius);
    vertical.stretching = 1 / (*radius * *radius);
  }
  if (!problem.layers) return vertical;
  const auto [ratio, shear] = *problem.layers;
  require(problem.deformation_radius.has_value(), "two layers need a deformation_radius");
  require(ratio >= 1e-6 && ratio <= 1e6, "depth_ratio must be from 1e-6 to 1e6, not {}", ratio);
  require_finite("shear", shear);
  vertical.depth = {ratio / (1 + ratio), 1 / (1 + ratio)};
  vertical.coupling = {vertical.stretching * vertical.depth[1], vertical.stretching * vertical.depth[0]};
  vertical.shear = shear;
  return vertical;
}

/// Returns the frequency of the fastest Rossby wave, or the rate at which the mean shear crosses a cell.
double fastest_linear_rate(const System& system) {
  const Modes& modes = system.modes;
  const Stratification& vertical = system.vertical;
  // Two layers have a barotropic wave, which feels no deformation radius.
  const double stretching = modes.layers == 1 ? vertical.stretching : 0;
  const double k = std::max(modes.unit_x, std::sqrt(stretching));
  return std::max(std::abs(vertical.beta) / (k + (stretching / k)),
                  std::abs(vertical.shear) * modes.unit_x * modes.nx / (2 * std::numbers::pi));
}

Shape leading_axes(const Modes& modes) {
  return modes.layers > 1 ? Shape{modes.members, modes.layers} : Shape{modes.members};
}

/// Checks a field that comes in: it may be on any grid, and may lack its leading axes.
void check_input(const Modes& modes, std::string_view what, const ConstView& field, bool by_planes) {
  if (field.size() == 0) return;
  require_real(what, field);
  require(field.rank() >= 2 && std::max(field.shape.end()[-2], field.shape.back()) <= max_points,
          "{} must be [y, x], of up to {} points along each, not of shape {}", what, max_points,
          shape_text(field.shape));
  const Shape leading(field.shape.begin(), field.shape.end() - 2);
  const Shape layers = modes.layers > 1 ? Shape{modes.layers} : Shape{};
  require(leading.empty() || (by_planes && (leading == layers || leading == leading_axes(modes))),
          "{} has the shape {}, and must be [y, x]{}", what, shape_text(field.shape),
          by_planes ? fmt::format(", alone or after the axes {} of members and layers",
                                  shape_text(leading_axes(modes)))
                    : "");
}

Ring ring_of(const System& system, const RingForcing& forcing) {
  const Modes& modes = system.modes;
  require_positive("the ring's wavenumber", forcing.wavenumber);
  require_size("the ring's power", forcing.power);
  const double width = forcing.width.value_or(2 * modes.shell_width());
  require_positive("the ring's width", width);
  const double inner = std::max(forcing.wavenumber - (width / 2), 0.0);
  const double outer = forcing.wavenumber + (width / 2);
  // A mode on either rim is inside, however it rounds.
  Ring ring{inner * inner * (1 - 1e-12), outer * outer * (1 + 1e-12)};
  require(outer <= kept_radius(modes) * (1 + 1e-12),
          "the ring reaches |k| = {:g}, and this grid keeps all directions only to {:g}; add points", outer,
          kept_radius(modes));
  const auto reach = [&](double unit) { return static_cast<int>((outer / unit) + 1e-6); };
  double energy_of_unit_parts = 0;
  for (int mx = 0; mx <= reach(modes.unit_x); ++mx) {
    for (int my = -reach(modes.unit_y); my <= reach(modes.unit_y); ++my) {
      if (const Wave<double> k(modes, mx, my); ring.holds(k.squared()))
        energy_of_unit_parts +=
            copies(mx) * system.vertical.depth[0] * system.vertical.response(0, 0, k.squared()) / k.squared();
    }
  }
  require(energy_of_unit_parts > 0, "the ring from |k| = {:g} to {:g} holds no mode; they are {:g} apart",
          inner, outer, modes.shell_width());
  ring.deviation = std::sqrt(forcing.power / energy_of_unit_parts);
  return ring;
}

Control control_of(const FlowProblem& problem, const System& system) {
  if (problem.step) require_positive("step", *problem.step);
  const double cfl = problem.cfl.value_or(problem.step ? 0 : 0.5);
  require(!problem.cfl || (cfl > 0 && cfl <= stable_courant),
          "cfl must be above 0 and at most {}, the limit of stability, not {}", stable_courant, cfl);
  double rate = fastest_linear_rate(system);
  if (const auto& ring = problem.forcing.ring; ring && cfl > 0) {
    // From rest, a kick's peak speed is about 3 √(power · step).
    const double cells = 3 * std::sqrt(ring->power) * cells_per_length(system.modes);
    rate = std::max(
        {rate, std::cbrt(cells * cells * cfl), 8 * system.damping[vorticity].rate(system.ring.most_squared)});
  }
  return {.longest_step = problem.step.value_or(HUGE_VAL),
          .cfl = cfl,
          .least_rate = rate,
          .drag = problem.drag,
          .forcing_size = 0,
          .gradient_size = std::hypot(system.gradient_x, system.gradient_y),
          .diffusion = system.damping[scalar],
          .exchanges = system.modes.carries_more};
}

}  // namespace

System system_of(const FlowProblem& problem) {
  const PassiveScalar carried = problem.scalar.value_or(PassiveScalar{});
  require_size("viscosity", problem.viscosity);
  require_size("hyperviscosity", problem.hyperviscosity);
  require_size("drag", problem.drag);
  require_size("diffusivity", carried.diffusivity);
  require_size("hyperdiffusivity", carried.hyperdiffusivity);
  require_finite("beta", problem.beta);
  require_finite("the scalar's gradient", std::hypot(carried.gradient_x, carried.gradient_y));
  const int order = problem.hyperviscosity_order;
  require(order >= 1 && order <= 16, "hyperviscosity_order must be from 1 to 16, not {}", order);

  System system{};
  system.modes = modes_of(problem);
  system.real = problem.precision == Precision::f32 ? Element::f32 : Element::f64;
  system.damping = {Damping{problem.viscosity, problem.hyperviscosity, order, problem.drag},
                    Damping{carried.diffusivity, carried.hyperdiffusivity, order, 0}};
  system.vertical = stratification_of(problem);
  system.gradient_x = carried.gradient_x;
  system.gradient_y = carried.gradient_y;
  system.dice = {random::PhiloxKey(problem.seed), problem.first_member};
  const auto& [field, kolmogorov, ring] = problem.forcing;
  check_input(system.modes, "the forcing", field, false);
  check_input(system.modes, "the topography", problem.topography, false);
  if (kolmogorov) {
    require_finite("the Kolmogorov amplitude", kolmogorov->amplitude);
    require(kolmogorov->mode >= 1 && kolmogorov->mode <= system.modes.reach_y(),
            "the Kolmogorov mode must be from 1 to {} on this grid, not {}", system.modes.reach_y(),
            kolmogorov->mode);
  }
  if (ring) system.ring = ring_of(system, *ring);
  system.control = control_of(problem, system);
  return system;
}

void check_output(const Modes& modes, const GridSize& points, const ConstView& field) {
  Shape shape = leading_axes(modes);
  if (modes.members == 1 && field.shape.size() != shape.size() + 2) shape.erase(shape.begin());
  shape.insert(shape.end(), points.begin(), points.end());
  require_real("the field", field);
  require_array("the field", field, field.element, shape);
}

void check_points(const GridSize& points) {
  require(std::ranges::min(points) >= 4 && std::ranges::max(points) <= max_points,
          "points must be from 4 to {} on each axis, not {} by {}", max_points, points[0], points[1]);
}

void check_start(const System& system, const FlowStart& start) {
  const Modes& modes = system.modes;
  check_input(modes, "the initial vorticity", start.vorticity, true);
  check_input(modes, "the initial scalar", start.scalar, true);
  check_input(modes, "the initial u", start.u, true);
  check_input(modes, "the initial v", start.v, true);
  require(start.scalar.size() == 0 || modes.fields > 1,
          "there is an initial scalar, and the problem has no scalar");
  require(start.u.shape == start.v.shape, "the initial u and v must both be given, with one shape");
  require(start.u.size() == 0 || start.vorticity.size() == 0,
          "give the initial vorticity or u and v, not both");
  require(start.vortices.size() <= max_vortices, "there are {} vortices, and the limit is {}",
          start.vortices.size(), max_vortices);
  for (const auto& [x, y, circulation, radius] : start.vortices) {
    require_positive("a vortex's radius", radius);
    for (const double value : {x, y, circulation}) require_finite("a vortex's place and circulation", value);
  }
  if (const auto& cells = start.taylor_green) {
    const int most = std::min(modes.reach_x(), modes.reach_y());
    require_finite("the Taylor-Green speed", cells->speed);
    require(cells->mode >= 1 && cells->mode <= most,
            "the Taylor-Green mode must be from 1 to {} on this grid, not {}", most, cells->mode);
  }
  if (const auto& random = start.random) {
    const double least = std::min(modes.unit_x, modes.unit_y) / 2;
    require_size("the random start's energy", random->energy);
    require(random->peak >= least && random->peak <= kept_radius(modes),
            "the random start's peak must be a wavenumber from {:g} to {:g} on this grid, not {}", least,
            kept_radius(modes), random->peak);
  }
}

void allow_for_forcing(System& system, const Sums& forcing) {
  require(std::isfinite(forcing(enstrophy, amount)), "the forcing is not finite, or is too large");
  Control& control = system.control;
  control.forcing_size = std::sqrt(2 * forcing(enstrophy, amount));
  // From rest, the speed that a step gains must itself keep to the Courant number.
  const double acceleration = 3 * std::sqrt(forcing(energy, amount));
  control.least_rate =
      std::max(control.least_rate, std::sqrt(acceleration * cells_per_length(system.modes) * control.cfl));
}

}  // namespace gridstride::flow
