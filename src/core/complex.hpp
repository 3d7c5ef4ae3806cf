/// Complex numbers for both devices, with std::complex's layout but without its slow checks for NaN.
#pragma once

#include <cmath>
#include <type_traits>

#include "core/views.hpp"
#include "gridstride/device/detail/portable.hpp"

namespace gridstride {

/// Returns a · b + c, fused only on a GPU, because the CPU's base instruction set has no FMA.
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

template <class Real>
GS_INLINE Complex<Real> times_i(Complex<Real> z) {
  return {-z.im, z.re};
}

/// Returns the real part of conjugate(a) · b.
template <class Real>
GS_INLINE Real inner(Complex<Real> a, Complex<Real> b) {
  return multiply_add(a.re, b.re, a.im * b.im);
}

template <class Real>
GS_INLINE Real norm(Complex<Real> z) {
  return inner(z, z);
}

template <class To, class Real>
GS_INLINE Complex<To> cast(Complex<Real> z) {
  return {static_cast<To>(z.re), static_cast<To>(z.im)};
}

/// A complex number aligned to its own size, so that a GPU loads or stores it in one instruction.
template <class Real>
struct alignas(2 * sizeof(Real)) AlignedComplex : Complex<Real> {};

template <class Real>
GS_INLINE Complex<Real> load(const Complex<Real>* from) {
  return AlignedComplex<Real>(*static_cast<const AlignedComplex<Real>*>(from));
}

template <class Real>
GS_INLINE void store(Complex<Real>* to, Complex<Real> z) {
  *static_cast<AlignedComplex<Real>*>(to) = {z};
}

#ifdef __CUDACC__
/// Loads through the read-only cache. The kernel must not write this memory.
template <class Real>
__device__ __forceinline__ Complex<Real> load_constant(const Complex<Real>* from) {
  const auto z = __ldg(reinterpret_cast<const std::conditional_t<sizeof(Real) == 4, float2, double2>*>(from));
  return {z.x, z.y};
}
#endif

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
