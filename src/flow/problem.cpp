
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
  require(std::min(nx, ny) >= 4 && std::max(nx, ny) <= max_points,
          "points must be from 4 to {} on each axis, not {} by {}", max_points, ny, nx);
  for (const double length : problem.size)  // k² must fit in f32
    require(length >= 1e-12 && length <= 1e12, "size must be from 1e-12 to 1e12 on each axis, not {}",
            length);
  require(problem.members >= 1 && problem.members <= max_members, "members must be from 1 to {}, not {}",
          max_members, problem.members);
  require(problem.first_member >= 0 && problem.first_member <= max_member_number + 1 - problem.members,
          "first_member must keep the members' numbers from 0 to {}", max_member_number);
  return {static_cast<int>(nx),
          static_cast<int>(ny),
          static_cast<int>(problem.members),
          problem.scalar ? 2 : 1,
          2 * std::numbers::pi / problem.size[1],
          2 * std::numbers::pi / problem.size[0]};
}

Ring ring_of(const Modes& modes, const RingForcing& forcing) {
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
        energy_of_unit_parts += copies(mx) / k.squared();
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
  double rate = std::abs(problem.beta) / system.modes.unit_x;  // the fastest Rossby wave's frequency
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
          .diffusion = system.damping[scalar]};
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
  system.damping = {Damping{problem.viscosity, problem.hyperviscosity, order, problem.drag, problem.beta},
                    Damping{carried.diffusivity, carried.hyperdiffusivity, order, 0, 0}};
  system.gradient_x = carried.gradient_x;
  system.gradient_y = carried.gradient_y;
  system.dice = {random::PhiloxKey(problem.seed), problem.first_member};
  const auto& [field, kolmogorov, ring] = problem.forcing;
  if (field.size() > 0) require_array("the forcing", field, system.real, {system.modes.ny, system.modes.nx});
  if (kolmogorov) {
    require_finite("the Kolmogorov amplitude", kolmogorov->amplitude);
    require(kolmogorov->mode >= 1 && kolmogorov->mode <= system.modes.reach_y(),
            "the Kolmogorov mode must be from 1 to {} on this grid, not {}", system.modes.reach_y(),
            kolmogorov->mode);
  }
  if (ring) system.ring = ring_of(system.modes, *ring);
  system.control = control_of(problem, system);
  return system;
}

void check_field(const System& system, std::string_view what, const ConstView& field, bool may_share) {
  Shape shape{system.modes.members, system.modes.ny, system.modes.nx};
  if (may_share && field.rank() != 3) shape.erase(shape.begin());
  require_array(what, field, system.real, shape);
}

void check_start(const System& system, const FlowStart& start) {
  const Modes& modes = system.modes;
  if (start.vorticity.size() > 0) check_field(system, "the initial vorticity", start.vorticity, true);
  if (start.scalar.size() > 0) {
    require(modes.fields > 1, "there is an initial scalar, and the problem has no scalar");
    check_field(system, "the initial scalar", start.scalar, true);
  }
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
