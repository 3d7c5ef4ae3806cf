/// Vectors and colours for code on both devices.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/complex.hpp"
#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::tracing {

inline constexpr float pi = std::numbers::pi_v<float>;

/// On the host, fmin and fmax are library calls that handle NaNs, which never occur here.
template <class Real>
GS_INLINE Real least(Real a, Real b) {
  if constexpr (on_gpu) return std::fmin(a, b);
  return a < b ? a : b;
}
template <class Real>
GS_INLINE Real most(Real a, Real b) {
  if constexpr (on_gpu) return std::fmax(a, b);
  return a > b ? a : b;
}
template <class Real>
GS_INLINE Real over(Real a) {
  return Lanes<Real>::reciprocal(a);
}
/// Returns the square root, or 0 if rounding has made the argument negative.
template <class Real>
GS_INLINE Real root(Real a) {
  return Lanes<Real>::sqrt(most(a, Real{0}));
}

template <class Real>
struct Vector {
  Real x;
  Real y;
  Real z;

  friend GS_INLINE Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend GS_INLINE Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend GS_INLINE Vector operator-(Vector a) { return {-a.x, -a.y, -a.z}; }
  friend GS_INLINE Vector operator*(Vector a, Vector b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
  friend GS_INLINE Vector operator*(Vector a, Real b) { return {a.x * b, a.y * b, a.z * b}; }
  /// Returns a + b c.
  friend GS_INLINE Vector along(Vector a, Vector b, Real c) {
    return {multiply_add(b.x, c, a.x), multiply_add(b.y, c, a.y), multiply_add(b.z, c, a.z)};
  }
  friend GS_INLINE Real dot(Vector a, Vector b) {
    return multiply_add(a.x, b.x, multiply_add(a.y, b.y, a.z * b.z));
  }
  friend GS_INLINE Vector cross(Vector a, Vector b) {
    return {(a.y * b.z) - (a.z * b.y), (a.z * b.x) - (a.x * b.z), (a.x * b.y) - (a.y * b.x)};
  }
  friend GS_INLINE Real length(Vector a) { return Lanes<Real>::sqrt(dot(a, a)); }
  friend GS_INLINE Vector unit(Vector a) { return a * over(length(a)); }
  friend GS_INLINE Vector sizes(Vector a) { return {std::abs(a.x), std::abs(a.y), std::abs(a.z)}; }
  friend GS_INLINE Vector lower(Vector a, Vector b) {
    return {least(a.x, b.x), least(a.y, b.y), least(a.z, b.z)};
  }
  friend GS_INLINE Vector upper(Vector a, Vector b) {
    return {most(a.x, b.x), most(a.y, b.y), most(a.z, b.z)};
  }
  friend GS_INLINE Real largest(Vector a) { return most(a.x, most(a.y, a.z)); }
  friend GS_INLINE Real luminance(Vector a) {
    return dot(a, Vector{Real(0.2126), Real(0.7152), Real(0.0722)});
  }
  friend GS_INLINE Vector mixed(Vector a, Vector b, Real share) { return along(a, b - a, share); }

  GS_INLINE Real operator[](unsigned axis) const {
    if constexpr (!on_gpu) {  // a GPU would put this array in memory
      const std::array<Real, 3> parts{x, y, z};
      return parts[axis];
    }
    if (axis == 0) return x;
    return axis == 1 ? y : z;
  }
  template <class To>
  [[nodiscard]] GS_INLINE Vector<To> as() const {
    return {static_cast<To>(x), static_cast<To>(y), static_cast<To>(z)};
  }
};

using Vec = Vector<float>;
using Exact = Vector<double>;

GS_INLINE Vec grey(float value) {
  return {value, value, value};
}

template <class Real>
Vector<Real> vector_of(const std::array<Real, 3>& values) {
  return {values[0], values[1], values[2]};
}

/// Normalises `a`, or returns `fallback` if its length is too small or too large for that.
GS_INLINE Vec unit_or(Vec a, Vec fallback) {
  return dot(a, a) > 1e-30F && dot(a, a) < 1e30F ? unit(a) : fallback;
}

/// Returns the point at height `z` on a circle about the z axis, at an angle given in whole turns.
GS_INLINE Vec on_circle(float turn, float radius, float z) {
  const float angle = multiply_add(turn, 2 * pi, -pi);
#ifdef __CUDA_ARCH__
  return {radius * __cosf(angle), radius * __sinf(angle), z};
#else
  return {radius * std::cos(angle), radius * std::sin(angle), z};
#endif
}

template <class Real>
struct Matrix {
  Vector<Real> x;
  Vector<Real> y;
  Vector<Real> z;

  /// Multiplies `a` by the matrix whose rows are x, y and z.
  GS_INLINE Vector<Real> operator()(Vector<Real> a) const { return {dot(x, a), dot(y, a), dot(z, a)}; }
  [[nodiscard]] GS_INLINE Vector<Real> transposed(Vector<Real> a) const {
    return along(along(x * a.x, y, a.y), z, a.z);
  }
};

/// Returns an orthonormal basis whose last row is the unit vector `z` (Duff et al., 2017).
GS_INLINE Matrix<float> frame_about(Vec z) {
  const float sign = std::copysign(1.0F, z.z);
  const float a = -over(sign + z.z);
  const float b = z.x * z.y * a;
  return {{1 + (sign * z.x * z.x * a), sign * b, -sign * z.x}, {b, sign + (z.y * z.y * a), -z.y}, z};
}

/// Maps random bits to a uniform number in (0, 1).
GS_INLINE float uniform(std::uint32_t word) {
  return multiply_add(static_cast<float>(word >> 9U), 0x1p-23F, 0x1p-24F);
}

}  // namespace gridstride::tracing
