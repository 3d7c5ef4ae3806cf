/// Spectra and fluxes, by shells of wavenumber.
#include "flow/fields.hpp"
#include "gridstride/device/for_each.hpp"
#include "runtime/ranks.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::flow {
namespace {

template <class Real>
struct SumShell {
  System system;
  int count;
  Shell* shells;

  /// Returns the least m_y ≥ 0 of a column that lies in `shell` or beyond.
  [[nodiscard]] GS_INLINE int first_in(int shell, int mx) const {
    const Modes& modes = system.modes;
    const double radius = (shell - 0.5) * modes.shell_width();
    const double kx = mx * modes.unit_x;
    if (radius <= kx) return 0;
    return static_cast<int>(
        std::fmin(std::ceil(std::sqrt((radius - kx) * (radius + kx)) / modes.unit_y), modes.reach_y() + 1.0));
  }

  GS_INLINE void add(Shell& sums, int member, int mx, int my) const {
    const ModeReader<Real> mode{system, mx, my};
    for (int plane = member * system.modes.layers; system.modes.member_of(plane) == member; ++plane) {
      // A quantity is half the product of `field` and `dual`.
      const auto add_to = [&](int quantity, Complex<double> dual, Complex<double> field,
                              Complex<double> tendency) {
        sums[quantity][0] += mode.weight(plane) * inner(dual, field) / 2;
        sums[quantity][1] += mode.weight(plane) * inner(dual, tendency);
      };
      const Complex<double> omega = mode.omega(plane);
      const Complex<double> potential_vorticity = mode.q(plane) + mode.eta(plane);
      const Complex<double> advection = mode.at(system.stage, plane, vorticity);
      add_to(energy, omega * mode.k.inverse_squared(), mode.q(plane), advection);
      add_to(enstrophy, potential_vorticity, potential_vorticity, advection);
      if (system.modes.fields == 1 || mode.k.squared() == 0) continue;
      // The mean gradient is a source, not a flux.
      const Complex<double> theta = mode.at(system.state, plane, scalar);
      add_to(variance, theta, theta,
             mode.at(system.stage, plane, scalar) +
                 mode.k.velocity(omega, system.gradient_x, system.gradient_y));
    }
  }

  GRIDSTRIDE_HOST_DEVICE void operator()(int member, int shell) const {
    Shell sums{};
    for (int mx = system.modes.first_column; mx < system.modes.end_column(); ++mx) {
      const int end = first_in(shell + 1, mx);
      if (end == 0) break;
      for (int my = first_in(shell, mx); my < end; ++my) {
        add(sums, member, mx, my);
        if (my > 0) add(sums, member, mx, -my);
      }
    }
    shells[(std::int64_t{member} * count) + shell] = sums;
  }
};

}  // namespace

int shell_count(const Modes& modes) {
  const double corner = std::sqrt(Wave<double>(modes, modes.reach_x(), modes.reach_y()).squared());
  return static_cast<int>((corner / modes.shell_width()) + 0.5001) + 1;
}

std::vector<Shell> sum_shells(Context& context, const System& system) {
  const int count = shell_count(system.modes);
  std::vector<Shell> shells(std::int64_t{system.modes.members} * count);
  runtime::Workspace work(context);
  const View sums =
      work.out({shells.data(), Element::u8, {std::ssize(shells) * std::int64_t{sizeof(Shell)}}});
  with_real(system.real, [&]<class Real>() {
    for_each(context, system.modes.members, count, SumShell<Real>{system, count, sums.as<Shell>()});
  });
  work.finish();
  context.resources().ranks->reduce({shells[0][0].data(), shells.size() * sizeof(Shell) / sizeof(double)},
                                    runtime::Reduction::sum);
  return shells;
}

}  // namespace gridstride::flow
