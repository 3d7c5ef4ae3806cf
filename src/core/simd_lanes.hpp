/// The operations of lanes.hpp for the widest SIMD batch that the including file is compiled for.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <xsimd/xsimd.hpp>

#include "gridstride/device/detail/lanes.hpp"

namespace gridstride {

/// Returns a · b + c. With AVX-512, xsimd 8 would multiply and then add, which takes twice the time.
template <class Real>
GS_INLINE xsimd::batch<Real> fused(const xsimd::batch<Real>& a, const xsimd::batch<Real>& b,
                                   const xsimd::batch<Real>& c) {
#ifdef __AVX512F__
  if constexpr (sizeof(Real) == 4) {
    return _mm512_fmadd_ps(a, b, c);
  } else {
    return _mm512_fmadd_pd(a, b, c);
  }
#else
  return xsimd::fma(a, b, c);
#endif
}

/// Two SIMD batches processed together. With only one, a core would wait on chains of dependent operations.
template <class Real>
struct Simd {
  using Batch = xsimd::batch<Real>;
  static constexpr int size = 2 * Batch::size;

  Simd() = default;
  GS_INLINE explicit Simd(Real value) : low(value), high(low) {}
  GS_INLINE Simd(const Batch& low, const Batch& high) : low(low), high(high) {}
  // These are written out because GCC's trivial copy goes through memory in halves, which stalls loads.
  // NOLINTBEGIN(*-use-equals-default,*-self-assignment,cert-oop54-cpp)
  GS_INLINE Simd(const Simd& other) : low(other.low), high(other.high) {}
  GS_INLINE Simd& operator=(const Simd& other) {
    low = other.low;
    high = other.high;
    return *this;
  }
  // NOLINTEND(*-use-equals-default,*-self-assignment,cert-oop54-cpp)

  GS_INLINE Simd operator-() const { return {-low, -high}; }
  GS_INLINE Simd operator+(const Simd& b) const { return {low + b.low, high + b.high}; }
  GS_INLINE Simd operator-(const Simd& b) const { return {low - b.low, high - b.high}; }
  GS_INLINE Simd operator*(const Simd& b) const { return {low * b.low, high * b.high}; }
  GS_INLINE Simd operator/(const Simd& b) const { return {low / b.low, high / b.high}; }
  GS_INLINE void operator+=(const Simd& b) { *this = *this + b; }
  GS_INLINE void operator-=(const Simd& b) { *this = *this - b; }

  GS_INLINE void store(Real* to) const {
    low.store_unaligned(to);
    high.store_unaligned(to + Batch::size);
  }

  Batch low;
  Batch high;
};

template <class Scalar>
struct Lanes<Simd<Scalar>> {
  using Real = Scalar;
  using Lane = Simd<Real>;
  using Batch = Lane::Batch;
  static constexpr int stride = 1;

  GS_INLINE static Lane fma(const Lane& a, const Lane& b, const Lane& c) {
    return {fused(a.low, b.low, c.low), fused(a.high, b.high, c.high)};
  }
  GS_INLINE static Lane min(const Lane& a, const Lane& b) {
    return {xsimd::min(a.low, b.low), xsimd::min(a.high, b.high)};
  }
  GS_INLINE static Lane max(const Lane& a, const Lane& b) {
    return {xsimd::max(a.low, b.low), xsimd::max(a.high, b.high)};
  }
  GS_INLINE static Lane abs(const Lane& a) { return {xsimd::abs(a.low), xsimd::abs(a.high)}; }
  GS_INLINE static Lane copysign(const Lane& size, const Lane& sign) {
    return {xsimd::copysign(size.low, sign.low), xsimd::copysign(size.high, sign.high)};
  }
  GS_INLINE static Lane if_greater(const Lane& a, const Lane& b, const Lane& value) {
    return {xsimd::select(a.low > b.low, value.low, Batch(0)),
            xsimd::select(a.high > b.high, value.high, Batch(0))};
  }
  GS_INLINE static Lane if_greater(const Lane& a, const Lane& b, const Lane& value, const Lane& otherwise) {
    return {xsimd::select(a.low > b.low, value.low, otherwise.low),
            xsimd::select(a.high > b.high, value.high, otherwise.high)};
  }
  GS_INLINE static bool any_greater(const Lane& a, const Lane& b) {
    return xsimd::any((a.low > b.low) | (a.high > b.high));
  }
  /// In f32 the argument must be finite and above zero. xsimd's tests for the other cases, and its division,
  /// would be a third of the time of a normal draw.
  GS_INLINE static Lane log2(const Lane& a) {
    if constexpr (sizeof(Real) == 8) {
      return {xsimd::log2(a.low), xsimd::log2(a.high)};
    } else {
      // The argument is 2^exponent (1 + rest), where 1 + rest lies between the roots of 1/2 and of 2.
      using Bits = xsimd::batch<std::int32_t>;
      const Bits root_of_half(0x3F3504F3);
      const auto exponent = [&](const Batch& x) { return (std::bit_cast<Bits>(x) - root_of_half) >> 23; };
      const auto rest = [&](const Batch& x) {
        return std::bit_cast<Batch>(std::bit_cast<Bits>(x) - (exponent(x) << 23)) - Batch(1);
      };
      const Lane f(rest(a.low), rest(a.high));
      // tools/fit_polynomials.py fits the coefficients.
      return fma(polynomial(f, 0.123109685, -0.205861881, 0.216078226, -0.239169881, 0.287903261,
                            -0.360693268, 0.480910753, -0.721347468, 1.442695),
                 f, {xsimd::to_float(exponent(a.low)), xsimd::to_float(exponent(a.high))});
    }
  }
  GS_INLINE static Lane sqrt(const Lane& a) { return {xsimd::sqrt(a.low), xsimd::sqrt(a.high)}; }
  GS_INLINE static Lane reciprocal(const Lane& a) { return {Batch(1) / a.low, Batch(1) / a.high}; }

  GS_INLINE static Lane scale_by_low_bits(const Lane& a, const Lane& rounded) {
    using Bits = xsimd::batch<std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>>;
    constexpr int shift = std::numeric_limits<Real>::digits - 1;
    return {std::bit_cast<Batch>(std::bit_cast<Bits>(a.low) + (std::bit_cast<Bits>(rounded.low) << shift)),
            std::bit_cast<Batch>(std::bit_cast<Bits>(a.high) + (std::bit_cast<Bits>(rounded.high) << shift))};
  }

  /// Returns each path's entry of a short table, at the whole part of its `place`. Permutations do this
  /// faster than gathers, which the microcode of many processors has slowed severalfold.
  GS_INLINE static Lane look_up(const std::array<Real, 32>& table, const Lane& place) {
    return {look_up(table, place.low), look_up(table, place.high)};
  }
  GS_INLINE static Batch look_up(const std::array<Real, 32>& table, const Batch& place) {
#ifdef __AVX2__
    if constexpr (sizeof(Real) == 4) {
      const auto index = xsimd::to_int(place);
      const auto part = [&](int k) { return Batch::load_unaligned(&table[k * Batch::size]); };
#ifdef __AVX512F__
      return _mm512_permutex2var_ps(part(0), index, part(1));
#else
      const auto picked = [&](int k) -> Batch { return _mm256_permutevar8x32_ps(part(k), index); };
      const auto by_bit = [&](int bit, const Batch& clear, const Batch& set) -> Batch {
        return _mm256_blendv_ps(clear, set, _mm256_castsi256_ps(index << (31 - bit)));
      };
      return by_bit(4, by_bit(3, picked(0), picked(1)), by_bit(3, picked(2), picked(3)));
#endif
    }
#endif
    auto values = std::bit_cast<std::array<Real, Batch::size>>(place);
    for (Real& value : values) value = table[static_cast<int>(value)];
    return Batch::load_unaligned(values.data());
  }

  template <std::size_t count, class Make>
  GS_INLINE static std::array<Lane, count> generate(const Make& make) {
    std::array<std::array<Real, Lane::size>, count> values;
    // The compiler vectorises this loop, Philox's wide multiplications included.
    GS_NO_UNROLL
    for (int slot = 0; slot < Lane::size; ++slot) {
      const std::array<Real, count> made = make(slot);
      for (std::size_t k = 0; k < count; ++k) values[k][slot] = made[k];
    }
    std::array<Lane, count> lanes;
    for (std::size_t k = 0; k < count; ++k) {
      lanes[k] = {Batch::load_unaligned(values[k].data()), Batch::load_unaligned(&values[k][Batch::size])};
    }
    return lanes;
  }
};

}  // namespace gridstride
