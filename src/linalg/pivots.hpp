/// The libraries report only a pivot that is exactly zero, or for Cholesky negative. A singular matrix
/// usually leaves one that is rounding error instead. These tests do not change when rows or columns are
/// scaled.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "gridstride/device/detail/portable.hpp"

namespace gridstride::linalg {

/// `cancelled` is the size of the terms whose difference gave the pivot. NaN and infinity fail.
template <class Real>
GS_INLINE bool is_sound(Real pivot, Real cancelled) {
  return pivot > 4 * std::numeric_limits<Real>::epsilon() * cancelled &&
         pivot <= std::numeric_limits<Real>::max();
}

template <class Real>
GS_INLINE bool has_sound_pivot(bool cholesky, const Real* matrix, const Real* factors, std::int64_t n,
                               std::int64_t k) {
  const Real pivot = factors[(k * n) + k];
  if (cholesky) return is_sound(pivot * pivot, matrix[(k * n) + k]);
  Real cancelled = 0;
  for (std::int64_t j = 0; j < k; ++j) cancelled += std::abs(factors[(j * n) + k] * factors[(k * n) + j]);
  return is_sound(std::abs(pivot), cancelled);
}

}  // namespace gridstride::linalg
