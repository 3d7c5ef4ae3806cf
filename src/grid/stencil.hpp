/// A finite difference along the middle axis of an array of reals, seen as (outer, points, inner).
///
/// The weights multiply differences from the point's own value, so a constant gives exactly zero.
#pragma once

#include <algorithm>
#include <cstdint>

#include "gridstride/array.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "runtime/resources.hpp"

namespace gridstride::grid {

inline constexpr int most_order = 4;
inline constexpr int usual_accuracy = 8;
inline constexpr int most_reach = 8;
inline constexpr int most_width = (2 * most_reach) + 1;

struct Stencil {
  Element element;
  std::int64_t outer;
  std::int64_t points;
  std::int64_t inner;
  /// The half-width of the centred stencil. That many points at each end have stencils of their own.
  int reach;
  int end_width;
  bool periodic;
  bool stretched;
  /// The weights of the centred stencils: taps() for each of columns().
  void* weights = nullptr;
  /// The weights of the stencils at the ends, of shape (2 reach, most_width).
  void* end_weights = nullptr;
  /// A power of two whose square is factored out of the weights, to keep them in the range of f32.
  double root_scale = 1;
  bool accumulate = false;

  bool operator==(const Stencil&) const = default;

  [[nodiscard]] GS_INLINE int taps() const { return std::max((2 * reach) + 1, end_width); }
  /// On a uniform grid the weights are repeated four times, to fill a GPU's widest load.
  [[nodiscard]] GS_INLINE std::int64_t columns() const { return stretched ? points : 4; }
  /// When neighbouring points are adjacent in memory (inner = 1), their weights are adjacent too.
  [[nodiscard]] GS_INLINE std::int64_t tap_step() const { return inner == 1 ? columns() : 1; }
  [[nodiscard]] GS_INLINE int column_step() const { return inner == 1 ? 1 : taps(); }
  [[nodiscard]] GS_INLINE int point_step() const { return stretched ? column_step() : 0; }
  [[nodiscard]] GS_INLINE bool is_end(std::int64_t point) const {
    return point < reach || point >= points - reach;
  }
  [[nodiscard]] GS_INLINE std::int64_t end_row(std::int64_t point) const {
    return point < reach ? point : point - points + (2 * reach);
  }
  /// Returns the first point of an end's stencil. On a periodic axis it may be negative.
  [[nodiscard]] GS_INLINE std::int64_t end_start(std::int64_t point) const {
    if (periodic) return point - reach;
    return point < reach ? 0 : points - end_width;
  }
  /// Wraps an index that lies at most a stencil's reach outside the axis.
  [[nodiscard]] GS_INLINE std::int64_t wrapped(std::int64_t place) const {
    while (place < 0) place += points;
    while (place >= points) place -= points;
    return place;
  }
};

/// The positions of the points. `per_unit` scales them by a power of four near their mean spacing.
struct Abscissas {
  /// The coordinates on the device. Only a stretched grid uses them.
  const double* coordinates;
  double spacing;
  double period;
  double per_unit;
};

/// Fills the stencil's two tables of weights, on the device.
void compute_weights(Context& context, const Stencil& stencil, const Abscissas& abscissas, int order);

/// Returns the number of reals in the tables of refit_ends().
std::int64_t end_table_size();
void compute_end_tables(Context& context, const Stencil& stencil, const Abscissas& abscissas, int order,
                        void* tables);
/// Follows a stencil of the usual accuracy on an axis that is not periodic. Near each end of each line, it
/// lowers the accuracy to what the values there support.
void refit_ends(Context& context, const Stencil& stencil, int order, const void* tables, const void* f,
                void* result);

struct StencilPiece {
  std::int64_t first_line;
  std::int64_t end_line;
  std::int64_t first_point;
  std::int64_t end_point;
  std::int64_t first_column;
  std::int64_t end_column;
};

template <runtime::InstructionSet set>
void simd_entry_stencil(const Stencil& stencil, const StencilPiece& piece, const void* f, void* result);
void apply_on_gpu(runtime::Gpu& gpu, const Stencil& stencil, const void* f, void* result);

/// Multiplies the half spectra of lines of `points` reals by (i k)^order / points.
void differentiate_spectra(Context& context, const View& spectra, std::int64_t points, double spacing,
                           int order);

}  // namespace gridstride::grid
