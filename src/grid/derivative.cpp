#include "gridstride/derivative.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "core/views.hpp"
#include "fft/transform.hpp"
#include "grid/stencil.hpp"
#include "gridstride/parallel.hpp"
#include "runtime/lru_cache.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

using grid::Stencil;

/// Validates an axis and returns its mean spacing, which is negative if the coordinates decrease.
double checked_spacing(const GridAxis& axis, std::int64_t points) {
  const std::vector<double>& x = axis.coordinates;
  if (x.empty()) {
    require(std::isnormal(axis.spacing), "the spacing must be finite and not zero, but it is {}",
            axis.spacing);
    require(!axis.period,
            "a period goes with coordinates; with a spacing it is that times the number of points");
    return axis.spacing;
  }
  require(std::ssize(x) == points, "there are {} coordinates for {} points", x.size(), points);
  require(points > 1, "one coordinate gives no spacing");
  for (std::size_t k = 1; k < x.size(); ++k) {
    require(std::isnormal(x[k] - x[k - 1]) && (x[k] > x[k - 1]) == (x[1] > x[0]),
            "coordinates must be finite and strictly rise or fall, but number {} is {} and number {} is {}",
            k - 1, x[k - 1], k, x[k]);
  }
  const double span = x.back() - x.front();
  require(std::isfinite(span), "the coordinates span more than f64 holds");
  if (axis.period) {
    require(*axis.period > std::abs(span) && std::isfinite(*axis.period),
            "the period, {}, must be longer than the coordinates' span of {}; leave out a last point that "
            "repeats the first",
            *axis.period, std::abs(span));
  }
  return span / static_cast<double>(points - 1);
}

/// Returns how far evenly spaced coordinates may be off, after rounding to text or, if they fit it, to f32.
double slack_in(const std::vector<double>& x, double spacing) {
  const bool single = std::ranges::all_of(x, [](double value) { return static_cast<float>(value) == value; });
  const double rounding = std::max(std::abs(x.front()), std::abs(x.back())) * (single ? 0x1p-21 : 0x1p-44);
  return std::clamp(rounding, 1e-5 * std::abs(spacing), std::abs(spacing) / 16);
}

bool is_even(const GridAxis& axis, double spacing) {
  const std::vector<double>& x = axis.coordinates;
  if (x.size() < 2) return true;
  if (!even_spacing(x)) return false;
  const double slack = slack_in(x, spacing);
  const double period = static_cast<double>(x.size()) * std::abs(spacing);
  require(std::abs(axis.period.value_or(period) - period) <= 2 * slack,
          "these evenly spaced points have the period {}, not {}", period, axis.period.value_or(0));
  return true;
}

void apply_on_cpu(const runtime::Resources& cpu, const Stencil& stencil, const void* f, void* result) {
  // Pieces are sized so that the rows under a stencil stay in the cache from one point to the next.
  const std::int64_t columns = std::min<std::int64_t>(stencil.inner, 2048);
  const std::int64_t points =
      std::min(std::max<std::int64_t>(runtime::light_grain / columns, 128), stencil.points);
  const std::int64_t lines = std::max<std::int64_t>(2048 / (points * stencil.inner), 1);
  const std::int64_t across = divide_up(stencil.inner, columns);
  const std::int64_t along = divide_up(stencil.points, points);
  const auto apply = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) {
      const std::int64_t line = k / along / across * lines;
      const std::int64_t point = k % along * points;
      const std::int64_t column = k / along % across * columns;
      const grid::StencilPiece piece{line,   std::min(line + lines, stencil.outer),
                                     point,  std::min(point + points, stencil.points),
                                     column, std::min(column + columns, stencil.inner)};
      runtime::dispatch(cpu.instruction_set, [&]<runtime::InstructionSet set>() {
        grid::simd_entry_stencil<set>(stencil, piece, f, result);
      });
    }
  };
  runtime::share_out(cpu.threads, divide_up(stencil.outer, lines) * across * along,
                     divide_up(runtime::light_grain, lines * points * columns), apply);
}

/// A validated derivative along one axis, for arrays of one shape and type.
class Derivative {
 public:
  Derivative(const ConstView& f, int axis, const GridAxis& grid, const DerivativeOptions& options)
      : grid_(grid), options_(options) {
    require(options.order >= 1 && options.order <= grid::most_order, "the order must be from 1 to 4, not {}",
            options.order);
    require(options.accuracy == 0 || (options.accuracy >= 2 && options.accuracy <= 12),
            "the accuracy must be from 2 to 12, not {}", options.accuracy);
    const std::int64_t points = f.shape[axis];
    const bool spectral = options.method == DerivativeMethod::spectral;
    const bool periodic = grid.periodic || spectral;
    require(periodic || !grid.period, "a period needs a periodic axis");
    spacing_ = checked_spacing(grid, points);
    const bool stretched = !grid.coordinates.empty() && !spectral && (!periodic || grid.period);
    require(stretched || is_even(grid, spacing_), "{}",
            spectral ? "the spectral method needs evenly spaced points"
                     : "periodic coordinates that are not evenly spaced need a period");

    const int accuracy = options.accuracy == 0 ? grid::usual_accuracy : round_up(options.accuracy, 2);
    const int needed = options.order + accuracy;
    require(periodic || points >= needed, "axis {} has {} points, and order {} at accuracy {} needs {}{}",
            axis, points, options.order, accuracy, needed,
            points >= options.order + 2 ? "; lower the accuracy" : "");
    // On a uniform grid, symmetry gives an even-order derivative one extra order of accuracy.
    const int reach = (stretched ? needed : needed - 1) / 2;
    stencil_ = {.element = real_of(f.element),
                .outer = count_of({f.shape.begin(), f.shape.begin() + axis}),
                .points = points,
                .inner = count_of({f.shape.begin() + axis + 1, f.shape.end()}) * (is_real(f.element) ? 1 : 2),
                .reach = reach,
                .end_width = periodic ? (2 * reach) + 1 : needed,
                .periodic = periodic,
                .stretched = stretched};
  }

  /// Differentiates `f`. Both arrays must be on the device.
  void apply(Context& context, const ConstView& f, const View& result, bool accumulate) const {
    if (f.size() == 0) return;
    options_.method == DerivativeMethod::spectral
        ? by_spectrum(context, as_reals(f), as_reals(result), accumulate)
        : by_stencil(context, f, result, accumulate);
  }

 private:
  void by_stencil(Context& context, const ConstView& f, const View& result, bool accumulate) const {
    runtime::Workspace work(context);
    const int half_power = std::ilogb(spacing_) / 2;
    const double period = std::copysign(grid_.period.value_or(0), spacing_);
    Stencil stencil = stencil_;
    stencil.root_scale = std::ldexp(1, -half_power * options_.order);
    stencil.accumulate = accumulate;
    const std::int64_t centred_size = stencil.taps() * stencil.columns();
    const std::int64_t weights_size = centred_size + (2 * stencil.reach * grid::most_width);
    const bool refits = options_.accuracy == 0 && !stencil.periodic;
    const std::int64_t size = weights_size + (refits ? grid::end_table_size() : 0);
    void* end_tables = nullptr;
    const auto use = [&](void* tables) {
      stencil.weights = tables;
      stencil.end_weights = static_cast<std::byte*>(tables) + (centred_size * size_of(stencil.element));
      end_tables = static_cast<std::byte*>(tables) + (weights_size * size_of(stencil.element));
    };
    const auto fill = [&](void* tables) {
      use(tables);
      const grid::Abscissas abscissas{work.keep(grid_.coordinates), spacing_, period,
                                      std::ldexp(1, -2 * half_power)};
      compute_weights(context, stencil, abscissas, options_.order);
      if (refits) compute_end_tables(context, stencil, abscissas, options_.order, end_tables);
    };
    // Making weights costs a GPU an upload and a launch, so the context keeps small tables.
    if (size <= 1 << 18) {
      using Key = std::tuple<Stencil, int, bool, double, double, std::vector<double>>;
      auto& cache = context.resources().attached.get<runtime::LruCache<Key, std::shared_ptr<void>, 16>>();
      use(cache
              .get({stencil_, options_.order, refits, spacing_, period, grid_.coordinates},
                   [&] {
                     auto tables = detail::allocate(context, size, size_of(stencil.element));
                     fill(tables.get());
                     return tables;
                   })
              .get());
    } else {
      fill(work.take(stencil.element, {size}).data);
    }
    work.choose([&](auto& gpu) { apply_on_gpu(gpu, stencil, f.data, result.data); },
                [&](auto& cpu) { apply_on_cpu(cpu, stencil, f.data, result.data); });
    if (refits) refit_ends(context, stencil, options_.order, end_tables, f.data, result.data);
  }

  void by_spectrum(Context& context, const ConstView& f, const View& result, bool accumulate) const {
    runtime::Workspace work(context);
    const Shape given{stencil_.outer, stencil_.points, stencil_.inner};
    const std::int64_t points = stencil_.points;
    const std::int64_t lines = f.size() / points;
    const View turned = work.take(f.element, {stencil_.outer, stencil_.inner, points});
    transpose(context, f.reshaped(given), turned, {0, 2, 1});

    // A multiple of four lines keeps every batch aligned.
    const auto line_bytes = static_cast<std::int64_t>(points * size_of(f.element));
    const std::int64_t batch =
        std::min(round_up<std::int64_t>(divide_up(fourier::batch_bytes(context), line_bytes), 4), lines);
    const View spectra = work.take(complex_of(f.element), {batch, (points / 2) + 1});
    for (std::int64_t first = 0; first < lines; first += batch) {
      const std::int64_t count = std::min(batch, lines - first);
      const View values = turned.part(first * points, count * points).reshaped({count, points});
      const View modes(spectra.data, spectra.element, fourier::spectrum_shape(values));
      fourier::transform(context, fourier::Direction::forward, values, modes, 1);
      grid::differentiate_spectra(context, modes, points, spacing_, options_.order);
      fourier::transform(context, fourier::Direction::inverse, modes, values, 1);
    }
    const View term = accumulate ? work.take(f.element, given) : result.reshaped(given);
    transpose(context, turned, term, {0, 2, 1});
    if (accumulate) add(context, result, term, result);
  }

  const GridAxis& grid_;
  DerivativeOptions options_;
  double spacing_;
  Stencil stencil_{};
};

void check_arrays(const ConstView& f, const View& result, const Shape& shape) {
  require_real_or_complex("f", f);
  require(f.rank() > 0, "a single number has no axis to differentiate along");
  require_array("the result", result, f.element, shape);
  require_apart("the result", result, f);
}

/// Stacks the first derivatives along each axis, or adds up the second ones.
void along_every_axis(Context& context, const ConstView& f, const View& result,
                      const std::vector<GridAxis>& grid, const DerivativeOptions& options) {
  require(grid.size() == 1 || grid.size() == f.shape.size(), "the grid has {} axes, and f has {}",
          grid.size(), f.rank());
  std::vector<Derivative> derivatives;
  derivatives.reserve(f.rank());
  for (int axis = 0; axis < f.rank(); ++axis)
    derivatives.emplace_back(f, axis, grid[axis % grid.size()], options);

  runtime::Workspace work(context);
  const ConstView in = work.in(f);
  const View out = work.out(result);
  const bool adds = options.order == 2;
  for (int axis = 0; axis < f.rank(); ++axis)
    derivatives[axis].apply(context, in, adds ? out : out.part(axis * f.size(), f.size()), adds && axis > 0);
  work.finish();
}

}  // namespace

void derivative(Context& context, const ConstView& f, const View& result, int axis, const GridAxis& grid,
                const DerivativeOptions& options) {
  check_arrays(f, result, f.shape);
  require(axis >= -f.rank() && axis < f.rank(), "the shape {} has no axis {}", shape_text(f.shape), axis);
  const Derivative checked(f, axis < 0 ? axis + f.rank() : axis, grid, options);
  runtime::Workspace work(context);
  checked.apply(context, work.in(f), work.out(result), false);
  work.finish();
}

void gradient(Context& context, const ConstView& f, const View& result, const std::vector<GridAxis>& grid,
              int accuracy, DerivativeMethod method) {
  Shape shape = f.shape;
  shape.insert(shape.begin(), f.rank());
  check_arrays(f, result, shape);
  along_every_axis(context, f, result, grid, {1, accuracy, method});
}

void laplacian(Context& context, const ConstView& f, const View& result, const std::vector<GridAxis>& grid,
               int accuracy, DerivativeMethod method) {
  check_arrays(f, result, f.shape);
  along_every_axis(context, f, result, grid, {2, accuracy, method});
}

std::optional<double> even_spacing(const std::vector<double>& coordinates) {
  if (coordinates.size() < 2) return std::nullopt;
  const double spacing =
      (coordinates.back() - coordinates.front()) / static_cast<double>(coordinates.size() - 1);
  if (!std::isnormal(spacing)) return std::nullopt;
  const double slack = slack_in(coordinates, spacing);
  for (std::size_t k = 0; k < coordinates.size(); ++k) {
    if (!(std::abs(coordinates[k] - coordinates[0] - (static_cast<double>(k) * spacing)) <= slack))
      return std::nullopt;
  }
  return spacing;
}

}  // namespace gridstride
