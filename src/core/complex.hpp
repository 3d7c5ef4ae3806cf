/// Complex numbers for code on both devices. They have std::complex's layout, without its slow checks for
/// NaN.
#pragma once

#include <cmath>
#include <type_traits>

#include "core/views.hpp"
#include "gridstride/device/detail/portable.hpp"

namespace gridstride {

/// Fused on a GPU. A CPU's base instruction set has no such instruction.
template <class Real>
  requires std::is_floating_point_v<Real>
GS_INLINE Real multiply_add(Real a, Real b, Real c) {
  return on_gpu ? std::fma(a, b, c) : (a * b) + c;
}

template <class Real>
struct Complex {
  Real re;
  Real im;

  friend GS_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend GS_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend GS_INLINE Complex operator*(Complex a, Real b) { return {a.re * b, a.im * b}; }
  friend GS_INLINE Complex operator*(Complex a, Complex b) {
    return {multiply_add(a.re, b.re, -a.im * b.im), multiply_add(a.re, b.im, a.im * b.re)};
  }
};

template <class Real>
GS_INLINE Complex<Real> multiply_add(Complex<Real> a, Complex<Real> b, Complex<Real> c) {
  return {multiply_add(a.re, b.re, multiply_add(-a.im, b.im, c.re)),
          multiply_add(a.re, b.im, multiply_add(a.im, b.re, c.im))};
}

template <class Real>
GS_INLINE Complex<Real> conjugate(Complex<Real> z) {
  return {z.re, -z.im};
}

template <class T>
GS_INLINE bool is_finite(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isfinite(value);
  } else {
    return std::isfinite(value.re) && std::isfinite(value.im);
  }
}

/// Calls body<T, Real>(), where T is Real or Complex<Real>.
template <class Body>
void with_real_or_complex(Element element, const Body& body) {
  with_real(real_of(element), [&]<class Real>() {
    is_real(element) ? body.template operator()<Real, Real>()
                     : body.template operator()<Complex<Real>, Real>();
  });
}

}  // namespace gridstride
