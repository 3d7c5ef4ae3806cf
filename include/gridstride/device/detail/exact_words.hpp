/// The integer arithmetic of an ExactSum. On a GPU every update is atomic, so threads may share one.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "gridstride/device/detail/portable.hpp"
#include "gridstride/exact_sum.hpp"

namespace gridstride::detail {

/// The flags in ExactSum::seen. Each negative flag is the positive one shifted left by one bit.
enum Seen : std::uint32_t { plus_zero = 1, minus_zero = 2, plus_infinity = 4, minus_infinity = 8 };
inline constexpr std::uint32_t not_a_number = plus_infinity | minus_infinity;

/// The term a · b. Its factors are kept separate so that the product is never rounded.
struct Product {
  double a;
  double b;
};

GS_INLINE void note(ExactSum& sum, std::uint32_t seen) {
#ifdef __CUDA_ARCH__
  atomicOr(&sum.seen, seen);
#else
  sum.seen |= seen;
#endif
}

/// Adds `value` to `word`, and returns the carry.
GS_INLINE bool add_to_word(std::uint32_t& word, std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return value != 0 && atomicAdd(&word, value) > ~value;
#else
  return (word += value) < value;
#endif
}

GS_INLINE int leading_zeros(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __clz(static_cast<int>(word));
#else
  return std::countl_zero(word);
#endif
}

/// Adds ±magnitude · 2^power.
GS_INLINE void deposit(ExactSum& sum, bool negative, std::uint64_t magnitude, int power) {
  auto& words = sum.magnitudes[negative ? 1 : 0];
  const auto position = static_cast<unsigned>(power - ExactSum::lowest_power);
  const unsigned shift = position % 32;
  unsigned word = position / 32;
  std::uint64_t rest = magnitude >> (32 - shift);
  rest += add_to_word(words[word], static_cast<std::uint32_t>(magnitude << shift)) ? 1 : 0;
  while (rest != 0 && ++word < ExactSum::words)
    rest = (rest >> 32U) + (add_to_word(words[word], static_cast<std::uint32_t>(rest)) ? 1 : 0);
  if (rest != 0) note(sum, negative ? minus_infinity : plus_infinity);
}

/// The parts of an f64. If it is finite, it equals ±magnitude · 2^power.
struct Unpacked {
  GS_INLINE explicit Unpacked(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    constexpr std::uint64_t hidden = std::uint64_t{1} << 52U;
    const int exponent = static_cast<int>((bits >> 52U) & 2047U);
    negative = (bits >> 63U) != 0;
    magnitude = (bits & (hidden - 1)) | (exponent > 0 ? hidden : 0);
    power = (exponent > 0 ? exponent : 1) - 1075;
    ordinary = exponent != 2047 && magnitude != 0;
  }

  std::uint64_t magnitude;
  int power;
  bool negative;
  /// Whether the value is finite and not zero.
  bool ordinary;
};

GS_INLINE void deposit(ExactSum& sum, double term) {
  const Unpacked parts(term);
  if (parts.ordinary) {
    deposit(sum, parts.negative, parts.magnitude, parts.power);
  } else if (term != term) {  // NOLINT(misc-redundant-expression)
    note(sum, not_a_number);
  } else {
    note(sum, (parts.magnitude == 0 ? plus_zero : plus_infinity) << (parts.negative ? 1U : 0U));
  }
}

GS_INLINE void deposit(ExactSum& sum, Product term) {
  const Unpacked a(term.a);
  const Unpacked b(term.b);
  if (!a.ordinary || !b.ordinary) {
    deposit(sum, term.a * term.b);
    return;
  }
  __extension__ const auto wide = static_cast<unsigned __int128>(a.magnitude) * b.magnitude;
  deposit(sum, a.negative != b.negative, static_cast<std::uint64_t>(wide), a.power + b.power);
  deposit(sum, a.negative != b.negative, static_cast<std::uint64_t>(wide >> 64U), a.power + b.power + 64);
}

/// Adds the words `first`, `first + step` and so on of `other` to `sum`, so that threads can share a merge.
GS_INLINE void merge(ExactSum& sum, const ExactSum& other, int first, int step) {
  for (int k = first; k < 2 * ExactSum::words; k += step) {
    const int side = k / ExactSum::words;
    const int word = k % ExactSum::words;
    if (const std::uint32_t value = other.magnitudes[side][word]; value != 0)
      deposit(sum, side == 1, value, ExactSum::lowest_power + (32 * word));
  }
  if (first == 0 && other.seen != 0) note(sum, other.seen);
}

/// Rounds a number to the nearest Real. `leading` holds its top 64 bits, of which bit 63 is worth 2^power.
/// Bit 0 is the sticky bit: it must be set if any lower bit of the number is.
template <class Real>
GS_INLINE Real nearest(std::uint64_t leading, int power) {
  using Limits = std::numeric_limits<Real>;
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  if (power >= Limits::max_exponent) return Limits::infinity();
  const int above_least = power - (Limits::min_exponent - 1);
  const int dropped = 64 - Limits::digits - std::min(above_least, 0);
  if (dropped > 64) return 0;
  const std::uint64_t kept = (leading >> 1U) >> (dropped - 1);
  const bool up = ((leading << (64 - dropped)) | (kept & 1U)) > (std::uint64_t{1} << 63U);
  // The hidden bit and any carry run into the exponent, which is just what they should do.
  return std::bit_cast<Real>(static_cast<Bits>(
      (static_cast<std::uint64_t>(std::max(above_least, 0)) << (Limits::digits - 1)) + kept + (up ? 1 : 0)));
}

/// Returns larger − smaller, rounded. `top` is the highest word in which the two differ.
template <class Real, class Words>
GS_INLINE Real rounded_difference(const Words& larger, const Words& smaller, int top) {
  // Subtract from the lowest word up, keeping the 64 bits that start at the highest set bit so far.
  std::uint64_t below = 0;
  bool any_lower = false;
  std::uint64_t borrow = 0;
  std::uint64_t leading = 0;
  int power = 0;
  for (int k = 0; k <= top; ++k) {
    const std::uint64_t difference = std::uint64_t{larger[k]} - smaller[k] - borrow;
    const auto word = static_cast<std::uint32_t>(difference);
    borrow = difference >> 63U;
    if (word != 0) {
      const int zeros = leading_zeros(word);
      const bool sticky = any_lower || (below << (32 + zeros)) != 0;
      leading = (std::uint64_t{word} << (32 + zeros)) | (below >> (32 - zeros)) | (sticky ? 1 : 0);
      power = ExactSum::lowest_power + (32 * k) + 31 - zeros;
    }
    any_lower = any_lower || static_cast<std::uint32_t>(below) != 0;
    below = (below >> 32U) | (std::uint64_t{word} << 32U);
  }
  return nearest<Real>(leading, power);
}

template <class Real>
GS_INLINE Real rounded(const ExactSum& sum) {
  using Limits = std::numeric_limits<Real>;
  if ((sum.seen & not_a_number) == not_a_number) return Limits::quiet_NaN();
  if ((sum.seen & not_a_number) != 0)
    return (sum.seen & plus_infinity) != 0 ? Limits::infinity() : -Limits::infinity();
  const auto& [plus, minus] = sum.magnitudes;
  bool any_term = (sum.seen & plus_zero) != 0;
  for (int top = ExactSum::words - 1; top >= 0; --top) {
    if (plus[top] > minus[top]) return rounded_difference<Real>(plus, minus, top);
    if (plus[top] < minus[top]) return -rounded_difference<Real>(minus, plus, top);
    any_term = any_term || plus[top] != 0;
  }
  return !any_term && sum.seen == minus_zero ? -Real{0} : Real{0};
}

/// Sets `total` to its rounded sum with `term`, and returns what the rounding lost (Knuth's two-sum).
GS_INLINE double add_keeping_error(double& total, double term) {
#ifdef __CUDA_ARCH__  // the caller's compiler may not fuse the term's last product into these
  const double sum = __dadd_rn(total, term);
  const double taken = sum - total;
  const double error = (total - (sum - taken)) + __dsub_rn(term, taken);
#else
  const double sum = total + term;
  const double taken = sum - total;
  const double error = (total - (sum - taken)) + (term - taken);
#endif
  total = sum;
  return error;
}

/// The rounding error of a product at least this large is itself an f64.
inline constexpr double least_splittable_product = 0x1p-968;

}  // namespace gridstride::detail
