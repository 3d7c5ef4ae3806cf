/// Takes fields from grids into modes and back.
#include "fft/transform.hpp"
#include "flow/add_modes.hpp"
#include "flow/fields.hpp"
#include "gridstride/device/for_each.hpp"
#include "gridstride/parallel.hpp"
#include "parallel/distributed/transposer.hpp"

namespace gridstride::flow {
namespace {

/// Returns how many of the kept columns a grid can hold. Its Nyquist modes are left out.
int columns_on(const Modes& modes, const GridSize& points) {
  return static_cast<int>(std::min<std::int64_t>(modes.columns(), (points[1] + 1) / 2));
}

/// Reads modes from the spectrum of a field, which is laid out as [own column][plane][y].
template <class Real>
struct FromSpectrum {
  Modes modes;
  const Complex<Real>* spectrum;
  std::int64_t planes;
  GridSize points;
  FlowField field;

  GS_INLINE Complex<double> operator()(int plane, int mx, int my) const {
    const auto [ny, nx] = points;
    if (2 * std::abs(my) >= ny) return {};
    const std::int64_t line = ((mx - modes.first_column) * planes) + (plane % planes);
    const Complex<double> mode = cast<double>(spectrum[(line * ny) + (my < 0 ? my + ny : my)]) *
                                 (1 / static_cast<double>(nx) / static_cast<double>(ny));
    const Wave<double> k(modes, mx, my);
    if (field == FlowField::u) return times_i(mode) * -k.y;
    return field == FlowField::v ? times_i(mode) * k.x : mode;
  }
};

/// Writes a field's modes, cut or padded with zeros, to a spectrum laid out as [own column][plane][y].
template <class Real>
struct ToSpectrum {
  System system;
  FlowField field;
  int ny;
  Complex<Real>* spectrum;

  [[nodiscard]] GS_INLINE Complex<double> of_field(const ModeReader<Real>& mode, int plane) const {
    switch (field) {
      case FlowField::vorticity:
        return mode.omega(plane);
      case FlowField::u:
        return mode.k.velocity(mode.omega(plane), 1, 0);
      case FlowField::v:
        return mode.k.velocity(mode.omega(plane), 0, 1);
      case FlowField::streamfunction:
        return mode.omega(plane) * -mode.k.inverse_squared();
      case FlowField::potential_vorticity:
        return mode.q(plane) + mode.eta(plane);
      default:
        return mode.at(system.state, plane, scalar);
    }
  }

  GRIDSTRIDE_HOST_DEVICE void operator()(int mx, int plane, int place) const {
    const Modes& modes = system.modes;
    const int my = 2 * place < ny ? place : place - ny;
    spectrum[(((std::int64_t{mx - modes.first_column} * modes.planes()) + plane) * ny) + place] =
        modes.keeps_y(my) && 2 * place != ny ? cast<Real>(of_field({system, mx, my}, plane))
                                             : Complex<Real>{};
  }
};

template <class From, class To>
struct ConvertReals {
  const From* from;
  To* to;

  GRIDSTRIDE_HOST_DEVICE void operator()(std::int64_t k) const { to[k] = static_cast<To>(from[k]); }
};

void convert(Context& context, const ConstView& from, const View& to) {
  if (from.element == Element::f32) {
    for_each(context, from.size(), ConvertReals<float, double>{from.as<float>(), to.as<double>()});
  } else {
    for_each(context, from.size(), ConvertReals<double, float>{from.as<double>(), to.as<float>()});
  }
}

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

/// Returns the transposer between [own column][plane][y] and [column][plane][own y].
parallel::Transposer turner(Context& context, const Modes& modes, const ConstView& spectrum,
                            std::int64_t planes, std::int64_t ny) {
  runtime::Ranks& ranks = *context.resources().ranks;
  return {ranks,
          context.resources().gpu.get(),
          {ranks.split(modes.columns()), ranks.split(ny),
           static_cast<std::int64_t>(size_of(spectrum.element)), planes}};
}

}  // namespace

Shape dense_shape(const Modes& modes) {
  return {std::int64_t{modes.planes()} * modes.fields, modes.columns(), modes.height()};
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

void add_field(Context& context, const System& system, FlowField field, const ConstView& values) {
  const Modes& modes = system.modes;
  runtime::Workspace work(context);
  const GridSize points{values.shape.end()[-2], values.shape.back()};
  const auto [ny, nx] = points;
  const std::int64_t planes = values.size() / ny / nx;
  const std::int64_t rows = slab_of(context, ny).count;
  const Element complex = complex_of(system.real);
  View columns = work.take(complex, {modes.columns(), planes, rows});
  work.zero(columns);
  {
    runtime::Workspace along_x(context);
    ConstView own = parallel::scatter(context, along_x, values.reshaped({planes, ny, nx}),
                                      context.resources().ranks->split(ny));
    if (own.element != system.real) {
      const View converted = along_x.take(system.real, own.shape);
      convert(context, own, converted);
      own = converted;
    }
    const View spectrum = along_x.take(complex, fourier::spectrum_shape(own));
    fft(context, own, spectrum, 1);
    copy_strided(context, spectrum, {1, rows * spectrum.shape[2], spectrum.shape[2]},
                 {columns.data, complex, {columns_on(modes, points), planes, rows}, columns.on_gpu});
    along_x.finish();
  }
  if (context.ranks() > 1) {
    const View own = work.take(complex, {modes.own_columns, planes, ny});
    turner(context, modes, own, planes, ny).to_rows(columns.data, own.data);
    columns = own;
  }
  fourier::transform(context, fourier::Direction::forward, columns, columns, 1);
  with_real(system.real, [&]<class Real>() {
    add_modes<Real>(context, modes, system.state, field == FlowField::scalar ? scalar : vorticity,
                    FromSpectrum<Real>{modes, columns.as<Complex<Real>>(), planes, points, field});
  });
}

void read_field(Context& context, const System& system, FlowField field, const GridSize& points,
                const View& values) {
  const Modes& modes = system.modes;
  runtime::Workspace work(context);
  const Element complex = complex_of(system.real);
  const std::int64_t planes = modes.planes();
  const std::int64_t ny = points[0];
  const std::int64_t rows = slab_of(context, ny).count;
  View columns = work.take(complex, {modes.own_columns, planes, ny});
  const View grid = work.take(system.real, {planes, rows, points[1]});
  const View spectrum = work.take(complex, fourier::spectrum_shape(grid));
  with_real(system.real, [&]<class Real>() {
    using Mode = Complex<Real>;
    for_each(context, {modes.first_column, modes.end_column()}, planes, ny,
             ToSpectrum<Real>{system, field, static_cast<int>(ny), columns.as<Mode>()});
    fourier::transform(context, fourier::Direction::inverse, columns, columns, 1);
    if (context.ranks() > 1) {
      const View all = work.take(complex, {modes.columns(), planes, rows});
      turner(context, modes, all, planes, ny).to_columns(columns.data, all.data);
      columns = all;
    }
    for_each(context, planes * rows, spectrum.shape[2],
             PadRows<Real>{columns.as<Mode>(), columns_on(modes, points), planes * rows, spectrum.as<Mode>(),
                           spectrum.shape[2]});
  });
  fourier::transform(context, fourier::Direction::inverse, spectrum, grid, 1);
  const bool converts = context.rank() == 0 && values.element != system.real;
  const Shape shape{planes, ny, points[1]};
  const View whole =
      converts ? work.take(system.real, shape) : View(values.data, system.real, shape, values.on_gpu);
  parallel::gather(context, grid, whole, context.resources().ranks->split(ny));
  if (!converts) return;
  convert(context, whole, work.out(values));
  work.finish();
}

}  // namespace gridstride::flow
