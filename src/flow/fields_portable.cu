#include <numbers>

#include "fft/transform.hpp"
#include "flow/fields.hpp"
#include "gridstride/device/for_each.hpp"
#include "gridstride/parallel.hpp"
#include "parallel/distributed/transposer.hpp"

namespace gridstride::flow {
namespace {

constexpr double turn = 2 * std::numbers::pi;

/// Adds make(member, mx, my) to each mode of a field.
template <class Real, class Make>
struct AddModes {
  Modes modes;
  Complex<Real>* array;
  int field;
  Make make;

  GRIDSTRIDE_HOST_DEVICE void operator()(int member, int mx, int my) const {
    if (field == vorticity && mx == 0 && my == 0) return;
    Complex<Real>& mode = array[modes.index(member, field, mx) + my];
    mode = cast<Real>(cast<double>(mode) + make(member, mx, my));
  }
};

template <class Real, class Make>
void add_modes(Context& context, const Modes& modes, void* array, int field, const Make& make) {
  for_each(context, modes.members, {modes.first_column, modes.end_column()},
           {-modes.reach_y(), modes.reach_y() + 1},
           AddModes<Real, Make>{modes, static_cast<Complex<Real>*>(array), field, make});
}

/// Reads modes from a spectrum laid out as [own column][member][y]. One member may stand for all.
template <class Real>
struct FromSpectrum {
  Modes modes;
  const Complex<Real>* spectrum;
  std::int64_t members;

  GS_INLINE Complex<double> operator()(int member, int mx, int my) const {
    const std::int64_t line = ((mx - modes.first_column) * members) + (member % members);
    return cast<double>(spectrum[(line * modes.ny) + modes.place_of(my)]) * (1.0 / modes.nx / modes.ny);
  }
};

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

  GS_INLINE Complex<double> operator()(int member, int mx, int my) const {
    const Wave<double> k(modes, mx, my);
    const auto polar = [](double size, double angle) {
      return Complex<double>{size * std::cos(angle), size * std::sin(angle)};
    };
    Complex<double> mode{};
    for (std::int64_t n = 0; n < vortex_count; ++n) {
      const auto [x, y, circulation, radius] = vortices[n];
      if (const double fall = k.squared() * radius * radius / 4; fall < 50)
        mode = mode + polar(circulation * (modes.unit_x / turn) * (modes.unit_y / turn) * std::exp(-fall),
                            -(k.x * x) - (k.y * y));
    }
    if (mx == cells.mode && std::abs(my) == cells.mode) mode.re -= cells.speed * k.squared() / k.y / 4;
    if (mx == 0 && std::abs(my) == shear.mode) mode.re -= shear.amplitude * std::abs(k.y) / 2;
    if (random_scale == 0) return mode;
    const double phase = turn * 0x1p-32 * dice.words(random::Stream::flow_start, member, mx, my, 0)[0];
    return mode + polar(std::sqrt(random_scale * k.squared() * random_weight(k.squared(), random_peak)),
                        Dice::mirrored(mx, my) ? -phase : phase);
  }
};

void add_formulas(Context& context, Element real, void* array, const Formulas& formulas) {
  with_real(real,
            [&]<class Real>() { add_modes<Real>(context, formulas.modes, array, vorticity, formulas); });
}

/// Writes a field's modes, padded with zeros, to a spectrum laid out as [own column][member][y].
template <class Real>
struct ToSpectrum {
  Modes modes;
  const Complex<Real>* state;
  FlowField field;
  Complex<Real>* spectrum;

  GRIDSTRIDE_HOST_DEVICE void operator()(int mx, int member, int slot) const {
    Complex<Real> mode{};
    if (const int my = modes.my_at(slot); modes.keeps_y(my)) {
      mode = state[modes.index(member, field == FlowField::scalar ? scalar : vorticity, mx) + my];
      if (field == FlowField::u) mode = Wave<Real>(modes, mx, my).velocity(mode, 1, 0);
      if (field == FlowField::v) mode = Wave<Real>(modes, mx, my).velocity(mode, 0, 1);
    }
    spectrum[(((std::int64_t{mx - modes.first_column} * modes.members) + member) * modes.ny) + slot] = mode;
  }
};

/// Transposes [kept column][line] to [line][every column], with zeros for the dropped columns.
template <class Real>
struct PadRows {
  const Complex<Real>* columns;
  std::int64_t kept;
  std::int64_t lines;
  Complex<Real>* rows;
  std::int64_t width;

  GRIDSTRIDE_HOST_DEVICE void operator()(std::int64_t line, std::int64_t mx) const {
    rows[(line * width) + mx] = mx < kept ? columns[(mx * lines) + line] : Complex<Real>{};
  }
};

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
    const Wave<double> k(system.modes, mx, my);
    const auto at = [&](const void* array, int field) {
      return cast<double>(
          static_cast<const Complex<Real>*>(array)[system.modes.index(member, field, mx) + my]);
    };
    const auto add_to = [&](int quantity, double weight, Complex<double> mode, Complex<double> tendency) {
      sums[quantity][0] += weight * norm(mode) / 2;
      sums[quantity][1] += weight * inner(mode, tendency);
    };
    const Complex<double> omega = at(system.state, vorticity);
    add_to(enstrophy, copies(mx), omega, at(system.stage, vorticity));
    add_to(energy, copies(mx) * k.inverse_squared(), omega, at(system.stage, vorticity));
    if (system.modes.fields > 1 && k.squared() > 0)  // the mean gradient is a source, not a flux
      add_to(variance, copies(mx), at(system.state, scalar),
             at(system.stage, scalar) + k.velocity(omega, system.gradient_x, system.gradient_y));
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

template <class Real>
struct CopyColumns {
  const Complex<Real>* from;
  std::int64_t from_pitch;
  Complex<Real>* to;
  std::int64_t to_pitch;

  GRIDSTRIDE_HOST_DEVICE void operator()(std::int64_t column, std::int64_t k) const {
    to[(column * to_pitch) + k] = from[(column * from_pitch) + k];
  }
};

/// Copies between the padded state and a dense array. Either `from` or `to` must be `system.state`.
void copy_columns(Context& context, const System& system, const void* from, void* to) {
  const Modes& modes = system.modes;
  const auto start = [&](const void* array) {
    return array == system.state ? modes.origin() - modes.reach_y() : 0;
  };
  const auto pitch = [&](const void* array) {
    return array == system.state ? modes.pitch() : modes.height();
  };
  with_real(system.real, [&]<class Real>() {
    for_each(context, modes.count() / modes.pitch(), modes.height(),
             CopyColumns<Real>{static_cast<const Complex<Real>*>(from) + start(from), pitch(from),
                               static_cast<Complex<Real>*>(to) + start(to), pitch(to)});
  });
}

/// Returns the transposer between [own column][member][y] and [column][member][own y].
parallel::Transposer turner(Context& context, const Modes& modes, const ConstView& spectrum,
                            std::int64_t members) {
  runtime::Ranks& ranks = *context.resources().ranks;
  return {ranks,
          context.resources().gpu.get(),
          {ranks.split(modes.columns()), ranks.split(modes.ny),
           static_cast<std::int64_t>(size_of(spectrum.element)), members}};
}

}  // namespace

Shape dense_shape(const Modes& modes) {
  return {std::int64_t{modes.members} * modes.fields, modes.columns(), modes.height()};
}

void set_modes(Context& context, const System& system, const ConstView& dense) {
  runtime::Workspace work(context);
  const ConstView own =
      parallel::scatter(context, work, dense, context.resources().ranks->split(dense.shape[1]));
  copy_columns(context, system, own.data, system.state);
  work.finish();
}

void get_modes(Context& context, const System& system, const View& dense) {
  runtime::Workspace work(context);
  const bool in_place = context.ranks() == 1 && work.holds(dense);
  const View own =
      in_place ? dense : work.take(dense.element, {dense.shape[0], system.modes.own_columns, dense.shape[2]});
  copy_columns(context, system, system.state, own.data);
  parallel::gather(context, own, dense, context.resources().ranks->split(dense.shape[1]));
}

void set_field(Context& context, const Modes& modes, void* array, Field field, const ConstView& values) {
  runtime::Workspace work(context);
  const std::int64_t members = values.rank() == 2 ? 1 : modes.members;
  const std::int64_t rows = slab_of(context, modes.ny).count;
  const Element complex = complex_of(values.element);
  View columns = work.take(complex, {modes.columns(), members, rows});
  {
    runtime::Workspace along_x(context);
    const ConstView own = parallel::scatter(context, along_x, values.reshaped({members, modes.ny, modes.nx}),
                                            context.resources().ranks->split(modes.ny));
    const View spectrum = along_x.take(complex, fourier::spectrum_shape(own));
    fft(context, own, spectrum, 1);
    copy_strided(context, spectrum, {1, rows * spectrum.shape[2], spectrum.shape[2]}, columns);
    along_x.finish();
  }
  if (context.ranks() > 1) {
    const View own = work.take(complex, {modes.own_columns, members, modes.ny});
    turner(context, modes, own, members).to_rows(columns.data, own.data);
    columns = own;
  }
  fourier::transform(context, fourier::Direction::forward, columns, columns, 1);
  with_real(values.element, [&]<class Real>() {
    add_modes<Real>(context, modes, array, field,
                    FromSpectrum<Real>{modes, columns.as<Complex<Real>>(), members});
  });
}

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
    formulas.random_peak = start.random->peak;
    formulas.random_scale = 2 * start.random->energy / weights;
  }
  add_formulas(context, system.real, system.state, formulas);
}

void add_kolmogorov(Context& context, const Modes& modes, Element real, void* steady,
                    const KolmogorovForcing& forcing) {
  add_formulas(context, real, steady, {.modes = modes, .shear = forcing});
}

void read_field(Context& context, const System& system, FlowField field, const View& values) {
  const Modes& modes = system.modes;
  runtime::Workspace work(context);
  const Element complex = complex_of(system.real);
  const std::int64_t rows = slab_of(context, modes.ny).count;
  View columns = work.take(complex, {modes.own_columns, modes.members, modes.ny});
  const View grid = work.take(system.real, {modes.members, rows, modes.nx});
  const View spectrum = work.take(complex, fourier::spectrum_shape(grid));
  with_real(system.real, [&]<class Real>() {
    using Mode = Complex<Real>;
    for_each(context, {modes.first_column, modes.end_column()}, modes.members, modes.ny,
             ToSpectrum<Real>{modes, static_cast<const Mode*>(system.state), field, columns.as<Mode>()});
    fourier::transform(context, fourier::Direction::inverse, columns, columns, 1);
    if (context.ranks() > 1) {
      const View all = work.take(complex, {modes.columns(), modes.members, rows});
      turner(context, modes, all, modes.members).to_columns(columns.data, all.data);
      columns = all;
    }
    for_each(context, modes.members * rows, spectrum.shape[2],
             PadRows<Real>{columns.as<Mode>(), modes.columns(), modes.members * rows, spectrum.as<Mode>(),
                           spectrum.shape[2]});
  });
  fourier::transform(context, fourier::Direction::inverse, spectrum, grid, 1);
  parallel::gather(context, grid,
                   {values.data, system.real, {modes.members, modes.ny, modes.nx}, values.on_gpu},
                   context.resources().ranks->split(modes.ny));
}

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
