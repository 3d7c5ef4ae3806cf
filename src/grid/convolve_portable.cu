/// Overlap-save through the FFT library, with tiles of any size. One tile may hold the whole problem.
#include <limits>

#include "fft/transform.hpp"
#include "grid/convolution.hpp"
#include "grid/sweep.hpp"
#include "gridstride/device/for_each.hpp"

namespace gridstride::grid {
namespace {

struct Tiling {
  Extents tile;
  Extents step;
  /// The offset within a tile at which its valid results start.
  Extents skip;
  /// The number of tiles along the rows and along the columns.
  unsigned down;
  unsigned across;
  unsigned first;

  /// Returns the position in `y` of a node of the batch, whose planes are `depth` for each tile.
  [[nodiscard]] GS_INLINE Extents place(const Node& node, std::int64_t depth) const {
    const auto plane = static_cast<unsigned>(node.at[0]);
    const unsigned number = first + (plane / static_cast<unsigned>(depth));
    return {(number / across / down * step[0]) + (plane % static_cast<unsigned>(depth)),
            (number / across % down * step[1]) + node.at[1], (number % across * step[2]) + node.at[2]};
  }
};

GS_INLINE bool within(const Extents& place, const Extents& extents) {
  const auto along = [&](int axis) {
    return static_cast<std::uint64_t>(place[axis]) < static_cast<std::uint64_t>(extents[axis]);
  };
  return along(0) && along(1) && along(2);
}

GS_INLINE Extents shifted(const Extents& place, const Extents& shift) {
  return {place[0] + shift[0], place[1] + shift[1], place[2] + shift[2]};
}

/// Copies the input into tiles, with zero in place of any value that is not finite.
template <class T, class Real>
struct Gather {
  Tiling tiling;
  const T* from;
  Extents size;
  /// The offset from a position in `y` to the position in `from`.
  Extents shift;
  Real scale;
  T* tiles;

  [[nodiscard]] GS_INLINE T read(const Node& node) const {
    const Extents place = shifted(tiling.place(node, tiling.tile[0]), shift);
    return within(place, size) ? from[index_in(size, place)] : T{};
  }
  GS_INLINE void write(const Node& node, T value) const {
    tiles[node.index] = is_finite(value) ? value * scale : T{};
  }
};

template <class Real>
struct Filter {
  const Complex<Real>* response;
  Complex<Real>* spectra;

  [[nodiscard]] GS_INLINE Complex<Real> read(const Node& node) const {
    return spectra[node.index] * response[node.at[2]];
  }
  GS_INLINE void write(const Node& node, Complex<Real> value) const { spectra[node.index] = value; }
};

template <class T>
struct Scatter {
  Tiling tiling;
  const T* tiles;
  T* y;
  Extents size;

  [[nodiscard]] GS_INLINE T read(const Node& node) const {
    const unsigned number = static_cast<unsigned>(node.at[0]) / static_cast<unsigned>(tiling.step[0]);
    return tiles[index_in(tiling.tile, shifted(node.at, tiling.skip)) +
                 index_in(tiling.tile, {number * (tiling.tile[0] - tiling.step[0]), 0, 0})];
  }
  GS_INLINE void write(const Node& node, T value) const {
    if (const Extents place = tiling.place(node, tiling.step[0]); within(place, size))
      y[index_in(size, place)] = value;
  }
};

template <class T, class Real>
void filter_tiles(Context& context, const Convolution& problem, const Extents& tile) {
  Tiling tiling{tile, {}, {}, 0, 0, 0};
  Extents shift{};
  for (int axis = 0; axis < 3; ++axis) {
    tiling.step[axis] = tile_step(problem, axis, tile[axis]);
    tiling.skip[axis] =
        holds_whole(problem, axis, tile[axis]) ? problem.origin[axis] : problem.h_size[axis] - 1;
    shift[axis] = problem.origin[axis] - tiling.skip[axis];
  }
  tiling.down = static_cast<unsigned>(divide_up(problem.y_size[1], tiling.step[1]));
  tiling.across = static_cast<unsigned>(divide_up(problem.y_size[2], tiling.step[2]));
  const std::int64_t count = divide_up(problem.y_size[0], tiling.step[0]) * tiling.down * tiling.across;
  const std::int64_t area = tile[0] * tile[1] * tile[2];
  const std::int64_t batch =
      divide_up(count, divide_up<std::int64_t>(count * area * sizeof(T), fourier::batch_bytes(context)));

  runtime::Workspace work(context);
  const int axes = tile[0] > 1 ? 3 : 1 + static_cast<int>(tile[1] > 1);
  const View tiles = work.take(problem.element, {batch, tile[0], tile[1], tile[2]});
  const View spectra = work.take(complex_of(problem.element), fourier::spectrum_shape(tiles));
  const View padded = tiles.part(0, area).reshaped({tile[0], tile[1], tile[2]});
  const View response = work.take(spectra.element, fourier::spectrum_shape(padded));
  sweep(context, {tile},
        Gather<T, Real>{tiling,
                        static_cast<const T*>(problem.h),
                        problem.h_size,
                        {},
                        static_cast<Real>(1 / static_cast<double>(area)),
                        padded.as<T>()});
  fourier::transform(context, fourier::Direction::forward, padded, response, axes);

  // Tiles past the last lie outside `y`, so every batch can use the same plans.
  for (std::int64_t first = 0; first < count; first += batch) {
    tiling.first = static_cast<unsigned>(first);
    sweep(context, {{batch * tile[0], tile[1], tile[2]}},
          Gather<T, Real>{tiling, static_cast<const T*>(problem.x), problem.x_size, shift, 1, tiles.as<T>()});
    fourier::transform(context, fourier::Direction::forward, tiles, spectra, axes);
    sweep(context, {{1, batch, response.size()}},
          Filter<Real>{response.as<Complex<Real>>(), spectra.as<Complex<Real>>()});
    fourier::transform(context, fourier::Direction::inverse, spectra, tiles, axes);
    sweep(context, {{batch * tiling.step[0], tiling.step[1], tiling.step[2]}},
          Scatter<T>{tiling, tiles.as<T>(), static_cast<T*>(problem.y), problem.y_size});
  }
}

/// Mark, Spread and Spoil track non-finite inputs in a mask that has the shape of the full result.
template <class T>
struct Mark {
  const T* values;
  Extents size;
  std::uint8_t* marks;
  Extents full;

  GS_INLINE void operator()(std::int64_t plane, std::int64_t row, std::int64_t column) const {
    marks[index_in(full, {plane, row, column})] =
        is_finite(values[index_in(size, {plane, row, column})]) ? 0 : 1;
  }
};

struct Spread {
  const std::uint8_t* from;
  std::uint8_t* to;
  std::int64_t distance;

  GS_INLINE void operator()(std::int64_t k) const {
    to[k] = from[k] | (k >= distance ? from[k - distance] : 0);
  }
};

template <class T, class Real>
struct Spoil {
  Convolution problem;
  const std::uint8_t* marks;
  Extents full;

  GS_INLINE void operator()(std::int64_t plane, std::int64_t row, std::int64_t column) const {
    if (marks[index_in(full, shifted({plane, row, column}, problem.origin))] == 0) return;
    T& result = static_cast<T*>(problem.y)[index_in(problem.y_size, {plane, row, column})];
    result = result * std::numeric_limits<Real>::quiet_NaN();
  }
};

/// Sets to NaN each result whose sum includes a non-finite element of `values`. `reach` is the size of the
/// other operand.
template <class T, class Real>
void spoil(Context& context, const Convolution& problem, const void* values, const Extents& size,
           const Extents& reach) {
  runtime::Workspace work(context);
  const Extents full = shifted(shifted(size, reach), {-1, -1, -1});
  const Shape shape(full.begin(), full.end());
  View marks = work.take(Element::u8, shape);
  View spare = work.take(Element::u8, shape);
  work.zero(marks);
  for_each(context, size[0], size[1], size[2],
           Mark<T>{static_cast<const T*>(values), size, marks.as<std::uint8_t>(), full});
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t covered = 1; covered < reach[axis]; covered *= 2) {
      const std::int64_t distance = std::min(covered, reach[axis] - covered) * strides_of(shape)[axis];
      for_each(context, marks.size(), Spread{marks.as<std::uint8_t>(), spare.as<std::uint8_t>(), distance});
      std::swap(marks, spare);
    }
  }
  for_each(context, problem.y_size[0], problem.y_size[1], problem.y_size[2],
           Spoil<T, Real>{problem, marks.as<std::uint8_t>(), full});
}

}  // namespace

bool convolve_by_tiles(Context& context, const Convolution& problem, const Extents& tile) {
  const auto all_finite = [&](const void* values, const Extents& size) {
    return exact_sum(context, as_reals(ConstView(values, problem.element, {size[0], size[1], size[2]})))
        .is_finite();
  };
  with_real_or_complex(problem.element,
                       [&]<class T, class Real>() { filter_tiles<T, Real>(context, problem, tile); });
  if (!all_finite(problem.y, problem.y_size)) return false;
  with_real_or_complex(problem.element, [&]<class T, class Real>() {
    if (!all_finite(problem.x, problem.x_size))
      spoil<T, Real>(context, problem, problem.x, problem.x_size, problem.h_size);
    if (!all_finite(problem.h, problem.h_size))
      spoil<T, Real>(context, problem, problem.h, problem.h_size, problem.x_size);
  });
  return true;
}

}  // namespace gridstride::grid
