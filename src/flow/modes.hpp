/// The modes that dealiasing keeps, and where they lie in an array of them.
#pragma once

#include <cstdint>

#include "core/complex.hpp"
#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::flow {

enum Field { vorticity, scalar };

/// A field is Σ c exp(i k·x), and only m_x ≥ 0 is stored. An array is [plane][field][m_x][m_y], where a plane
/// is one layer of one member. Each of its columns is padded, so that m_y = 0 starts a sector of memory. A
/// rank holds only its own columns.
struct Modes {
  int nx;
  int ny;
  int members;
  int fields;
  /// The wavenumbers of m_x = 1 and of m_y = 1.
  double unit_x;
  double unit_y;
  int layers = 1;
  /// Whether the flow carries more than its own vorticity: another layer's stretching, or topography.
  bool carries_more = false;
  int first_column = 0;
  int own_columns = columns();

  [[nodiscard]] GS_INLINE int planes() const { return members * layers; }
  /// These two rely on there being one layer or two.
  [[nodiscard]] GS_INLINE int member_of(int plane) const { return plane >> (layers - 1); }
  [[nodiscard]] GS_INLINE int layer_of(int plane) const { return plane & (layers - 1); }

  [[nodiscard]] GS_INLINE int reach_x() const { return (nx - 1) / 3; }
  [[nodiscard]] GS_INLINE int reach_y() const { return (ny - 1) / 3; }
  [[nodiscard]] GS_INLINE int columns() const { return reach_x() + 1; }
  [[nodiscard]] GS_INLINE int end_column() const { return first_column + own_columns; }
  [[nodiscard]] GS_INLINE int height() const { return (2 * reach_y()) + 1; }
  [[nodiscard]] GS_INLINE int origin() const { return round_up(reach_y(), 4); }
  [[nodiscard]] GS_INLINE int pitch() const { return origin() + round_up(reach_y() + 1, 4); }
  /// Returns the index of a column's mode m_y = 0.
  [[nodiscard]] GS_INLINE std::int64_t index(int plane, int field, int mx) const {
    return ((((std::int64_t{plane} * fields) + field) * own_columns) + mx - first_column) * pitch() +
           origin();
  }
  [[nodiscard]] GS_INLINE std::int64_t count() const { return index(planes(), 0, first_column) - origin(); }

  /// Returns the m_y of an index in an FFT along y.
  [[nodiscard]] GS_INLINE int my_at(int place) const { return 2 * place < ny ? place : place - ny; }
  [[nodiscard]] GS_INLINE bool keeps_y(int my) const { return my >= -reach_y() && my <= reach_y(); }

  [[nodiscard]] GS_INLINE double shell_width() const { return unit_x > unit_y ? unit_x : unit_y; }
};

template <class Real>
struct Wave {
  Real x;
  Real y;

  GS_INLINE Wave(const Modes& modes, int mx, int my)
      : x(static_cast<Real>(modes.unit_x) * static_cast<Real>(mx)),
        y(static_cast<Real>(modes.unit_y) * static_cast<Real>(my)) {}

  [[nodiscard]] GS_INLINE Real squared() const { return multiply_add(x, x, y * y); }
  /// Returns 1 / k², kept finite at k = 0 (where ω is zero) without a branch, so that loops vectorise.
  [[nodiscard]] GS_INLINE Real inverse_squared() const {
    return Lanes<Real>::reciprocal(squared() + static_cast<Real>(sizeof(Real) == 4 ? 1e-36 : 1e-100));
  }
  /// Returns a û + b v̂, from ∇²ψ = ω, u = −∂ψ/∂y and v = ∂ψ/∂x.
  [[nodiscard]] GS_INLINE Complex<Real> velocity(Complex<Real> omega, Real a, Real b) const {
    return times_i(omega) * (multiply_add(a, y, -b * x) * inverse_squared());
  }
};

/// Returns a mode's weight in sums: 2 if it also stands for its conjugate, and 1 if that is stored too.
GS_INLINE double copies(int mx) {
  return mx == 0 ? 1 : 2;
}

}  // namespace gridstride::flow
