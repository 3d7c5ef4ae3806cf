/// Sums that are the true result rounded once, to nearest with ties to even. Their bits are therefore the
/// same on every device, for any order of the terms and any split of the work.
///
/// Nothing overflows or underflows on the way. A NaN, or infinities of both signs, give NaN. The result is
/// −0 only if every term is, or if a negative total rounds to it.
#pragma once

#include <array>
#include <cstdint>

#include "gridstride/array.hpp"

namespace gridstride {

/// An exact accumulator. It is plain bytes, so it can be sent to another process and merged there.
struct ExactSum {
  void add(double term);
  /// Adds a · b without rounding the product.
  void add_product(double a, double b);
  ExactSum& operator+=(const ExactSum& other);

  /// Returns whether every term was finite. The total may still round to an infinity.
  [[nodiscard]] bool is_finite() const;
  [[nodiscard]] double to_double() const;
  [[nodiscard]] float to_float() const;
  /// Returns the total rounded to `precision`, which is f32 or f64.
  [[nodiscard]] double rounded(Element precision) const;

  /// Bit 0 is worth the square of the smallest f64, and there is room for 2^92 of the largest products.
  static constexpr int lowest_power = -2148;
  static constexpr int words = 134;
  /// Positive and negative terms are summed separately, so carries are rare and there are no borrows.
  std::array<std::array<std::uint32_t, words>, 2> magnitudes{};
  /// Flags that record which zeros, infinities and NaNs were among the terms.
  std::uint32_t seen = 0;
};

/// These take f32 or f64 arrays of any shape. Host memory goes to a GPU in pieces, so it need not fit there.
ExactSum exact_sum(Context& context, const ConstView& values);
ExactSum exact_dot(Context& context, const ConstView& x, const ConstView& y);

/// These return the exact result rounded to the precision of the input.
double sum(Context& context, const ConstView& values);
double dot(Context& context, const ConstView& x, const ConstView& y);

/// sums[s] is the sum of `values` from offsets[s] up to offsets[s + 1]. The offsets are i64 and must not
/// decrease, and there is one more of them than of sums. `sums` is f32 or f64, whatever the values are.
void segmented_sum(Context& context, const ConstView& values, const ConstView& offsets, const View& sums);
/// Sums segments of equal length, such as the rows of a matrix.
void segmented_sum(Context& context, const ConstView& values, const View& sums);

}  // namespace gridstride
