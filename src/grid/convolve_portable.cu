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
  unsigned across;
  unsigned first;

  /// Returns the position in `y` of a node of the batch.
  [[nodiscard]] GS_INLINE Extents place(const Node& node) const {
    const unsigned number = first + static_cast<unsigned>(node.at[0]);
    return {(number / across * step[0]) + node.at[1], (number % across * step[1]) + node.at[2]};
  }
};

GS_INLINE bool within(const Extents& place, const Extents& extents) {
  return static_cast<std::uint64_t>(place[0]) < static_cast<std::uint64_t>(extents[0]) &&
         static_cast<std::uint64_t>(place[1]) < static_cast<std::uint64_t>(extents[1]);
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
    const auto [row, column] = tiling.place(node);
    return within({row + shift[0], column + shift[1]}, size)
               ? from[((row + shift[0]) * size[1]) + column + shift[1]]
               : T{};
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
    return tiles[(((node.at[0] * tiling.tile[0]) + node.at[1] + tiling.skip[0]) * tiling.tile[1]) +
                 node.at[2] + tiling.skip[1]];
  }
  GS_INLINE void write(const Node& node, T value) const {
    if (const Extents place = tiling.place(node); within(place, size))
      y[(place[0] * size[1]) + place[1]] = value;
  }
};

template <class T, class Real>
void filter_tiles(Context& context, const Convolution& problem, const Extents& tile) {
  Tiling tiling{tile, {}, {}, 0, 0};
  Extents shift{};
  for (int axis = 0; axis < 2; ++axis) {
    tiling.step[axis] = tile_step(problem, axis, tile[axis]);
    tiling.skip[axis] =
        holds_whole(problem, axis, tile[axis]) ? problem.origin[axis] : problem.h_size[axis] - 1;
    shift[axis] = problem.origin[axis] - tiling.skip[axis];
  }
  tiling.across = static_cast<unsigned>(divide_up(problem.y_size[1], tiling.step[1]));
  const std::int64_t count = tiling.across * divide_up(problem.y_size[0], tiling.step[0]);
  const std::int64_t area = tile[0] * tile[1];
  const std::int64_t batch =
      divide_up(count, divide_up<std::int64_t>(count * area * sizeof(T), fourier::batch_bytes(context)));

  runtime::Workspace work(context);
  const int axes = tile[0] > 1 ? 2 : 1;
  const View tiles = work.take(problem.element, {batch, tile[0], tile[1]});
  const View spectra = work.take(complex_of(problem.element), fourier::spectrum_shape(tiles));
  const View padded = tiles.part(0, area).reshaped({tile[0], tile[1]});
  const View response = work.take(spectra.element, fourier::spectrum_shape(padded));
  sweep(context, {{1, tile[0], tile[1]}},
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
    sweep(context, {{batch, tile[0], tile[1]}},
          Gather<T, Real>{tiling, static_cast<const T*>(problem.x), problem.x_size, shift, 1, tiles.as<T>()});
    fourier::transform(context, fourier::Direction::forward, tiles, spectra, axes);
    sweep(context, {{1, batch, response.size()}},
          Filter<Real>{response.as<Complex<Real>>(), spectra.as<Complex<Real>>()});
    fourier::transform(context, fourier::Direction::inverse, spectra, tiles, axes);
    sweep(context, {{batch, tiling.step[0], tiling.step[1]}},
          Scatter<T>{tiling, tiles.as<T>(), static_cast<T*>(problem.y), problem.y_size});
  }
}

/// Mark, Spread and Spoil track non-finite inputs in a mask that has the shape of the full result.
template <class T>
struct Mark {
  const T* values;
  std::int64_t columns;
  std::uint8_t* marks;
  std::int64_t pitch;

  GS_INLINE void operator()(std::int64_t row, std::int64_t column) const {
    marks[(row * pitch) + column] = is_finite(values[(row * columns) + column]) ? 0 : 1;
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
  std::int64_t pitch;

  GS_INLINE void operator()(std::int64_t row, std::int64_t column) const {
    if (marks[((row + problem.origin[0]) * pitch) + column + problem.origin[1]] == 0) return;
    T& result = static_cast<T*>(problem.y)[(row * problem.y_size[1]) + column];
    result = result * std::numeric_limits<Real>::quiet_NaN();
  }
};

/// Sets to NaN each result whose sum includes a non-finite element of `values`. `reach` is the size of the
/// other operand.
template <class T, class Real>
void spoil(Context& context, const Convolution& problem, const void* values, const Extents& size,
           const Extents& reach) {
  runtime::Workspace work(context);
  const Shape full{size[0] + reach[0] - 1, size[1] + reach[1] - 1};
  View marks = work.take(Element::u8, full);
  View spare = work.take(Element::u8, full);
  work.zero(marks);
  for_each(context, size[0], size[1],
           Mark<T>{static_cast<const T*>(values), size[1], marks.as<std::uint8_t>(), full[1]});
  for (int axis = 0; axis < 2; ++axis) {
    for (std::int64_t covered = 1; covered < reach[axis]; covered *= 2) {
      const std::int64_t distance = std::min(covered, reach[axis] - covered) * (axis == 0 ? full[1] : 1);
      for_each(context, marks.size(), Spread{marks.as<std::uint8_t>(), spare.as<std::uint8_t>(), distance});
      std::swap(marks, spare);
    }
  }
  for_each(context, problem.y_size[0], problem.y_size[1],
           Spoil<T, Real>{problem, marks.as<std::uint8_t>(), full[1]});
}

}  // namespace

bool convolve_by_tiles(Context& context, const Convolution& problem, const Extents& tile) {
  const auto all_finite = [&](const void* values, const Extents& size) {
    return exact_sum(context, as_reals(ConstView(values, problem.element, {size[0], size[1]}))).is_finite();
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
