/// The starts and the forcing that are given by formulas.
#include <numbers>

#include "flow/add_modes.hpp"
#include "flow/fields.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::flow {
namespace {

constexpr double turn = 2 * std::numbers::pi;

/// Returns a mode's weight in the random start's energy. It uses k / peak, so that no units overflow.
GS_INLINE double random_weight(double k_squared, double peak) {
  const double ratio = k_squared / peak / peak;
  return ratio < 400 ? ratio * std::sqrt(ratio) * std::exp(-2 * ratio) : 0;
}

/// The initial conditions and forcing that have a closed form in Fourier space.
struct Formulas {
  Modes modes;
  Dice dice{};
  const Vortex* vortices = nullptr;
  std::int64_t vortex_count = 0;
  TaylorGreen cells{0, 0};
  KolmogorovForcing shear{0, 0};
  double random_peak = 1;
  /// The squared magnitude of a random mode, divided by k² and by its weight.
  double random_scale = 0;
  Stratification vertical{};

  GS_INLINE static Complex<double> polar(double size, double angle) {
    return {size * std::cos(angle), size * std::sin(angle)};
  }

  GS_INLINE Complex<double> operator()(int plane, int mx, int my) const {
    return (modes.layer_of(plane) == 0 ? shapes(mx, my) : Complex<double>{}) + random_mode(plane, mx, my);
  }

  [[nodiscard]] GS_INLINE Complex<double> shapes(int mx, int my) const {
    const Wave<double> k(modes, mx, my);
    Complex<double> mode{};
    for (std::int64_t n = 0; n < vortex_count; ++n) {
      const auto [x, y, circulation, radius] = vortices[n];
      if (const double fall = k.squared() * radius * radius / 4; fall < 50)
        mode = mode + polar(circulation * (modes.unit_x / turn) * (modes.unit_y / turn) * std::exp(-fall),
                            -(k.x * x) - (k.y * y));
    }
    if (mx == cells.mode && std::abs(my) == cells.mode) mode.re -= cells.speed * k.squared() / k.y / 4;
    if (mx == 0 && std::abs(my) == shear.mode) mode.re -= shear.amplitude * std::abs(k.y) / 2;
    return mode;
  }

  /// With two layers, the barotropic and baroclinic modes get half of the energy each.
  [[nodiscard]] GS_INLINE Complex<double> random_mode(int plane, int mx, int my) const {
    if (random_scale == 0) return {};
    const double k_squared = Wave<double>(modes, mx, my).squared();
    const auto words = dice.words(random::Stream::flow_start, modes.member_of(plane), mx, my, 0);
    const auto wave = [&](int word, double share) {
      const double phase = turn * 0x1p-32 * words[word];
      return polar(std::sqrt(share * random_scale * k_squared * random_weight(k_squared, random_peak)),
                   Dice::mirrored(mx, my) ? -phase : phase);
    };
    const double kinetic_share = k_squared / (k_squared + vertical.stretching);
    if (modes.layers == 1) return wave(0, kinetic_share);
    const int layer = modes.layer_of(plane);
    const Complex<double> baroclinic =
        wave(1, kinetic_share / 2 * vertical.depth[1 - layer] / vertical.depth[layer]);
    return wave(0, 0.5) + (baroclinic * (layer == 0 ? 1.0 : -1.0));
  }
};

void add_formulas(Context& context, Element real, void* array, const Formulas& formulas) {
  with_real(real,
            [&]<class Real>() { add_modes<Real>(context, formulas.modes, array, vorticity, formulas); });
}

}  // namespace

void add_start(Context& context, const System& system, const FlowStart& start) {
  const Modes& modes = system.modes;
  runtime::Workspace work(context);
  Formulas formulas{modes, system.dice, work.keep(start.vortices), std::ssize(start.vortices),
                    start.taylor_green.value_or(TaylorGreen{0, 0})};
  if (start.random) {
    double weights = 0;
    for (int mx = 0; mx < modes.columns(); ++mx) {
      for (int my = -modes.reach_y(); my <= modes.reach_y(); ++my)
        weights += copies(mx) * random_weight(Wave<double>(modes, mx, my).squared(), start.random->peak);
    }
    formulas.vertical = system.vertical;
    formulas.random_peak = start.random->peak;
    formulas.random_scale = 2 * start.random->energy / weights;
  }
  add_formulas(context, system.real, system.state, formulas);
}

void add_kolmogorov(Context& context, const Modes& modes, Element real, void* steady,
                    const KolmogorovForcing& forcing) {
  add_formulas(context, real, steady, {.modes = modes, .shear = forcing});
}

}  // namespace gridstride::flow
