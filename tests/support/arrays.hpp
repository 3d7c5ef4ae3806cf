#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

namespace gridstride::testing {

/// Seeded. Reals are uniform in (−1, 1), and integers have any bits.
template <class T>
std::vector<T> noise(std::int64_t count, unsigned seed = 1) {
  std::mt19937_64 bits(seed);
  const auto real = [&] { return (static_cast<double>(bits() >> 11U) * 0x1p-52) - 1; };
  std::vector<T> values(count);
  for (T& value : values) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(bits());
    } else if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(real());
    } else {
      value = static_cast<T>(std::complex{real(), real()});
    }
  }
  return values;
}

/// Tells the zeros apart, and takes a NaN as equal to itself.
template <class T>
::testing::AssertionResult same_bits(const std::vector<T>& found, const std::vector<T>& expected) {
  if (found.size() != expected.size()) return ::testing::AssertionFailure() << "the sizes differ";
  for (std::size_t k = 0; k < found.size(); ++k) {
    if (std::memcmp(&found[k], &expected[k], sizeof(T)) != 0)  // NOLINT(*-suspicious-memory-comparison)
      return ::testing::AssertionFailure()
             << "element " << k << " is " << found[k] << ", not " << expected[k];
  }
  return ::testing::AssertionSuccess();
}

/// NaN if any difference is, so that no bound on it holds.
template <class A, class B>
double largest_difference(const std::vector<A>& found, const std::vector<B>& expected) {
  double largest = found.size() == expected.size() ? 0 : NAN;
  for (std::size_t k = 0; k < found.size() && !std::isnan(largest); ++k)
    largest = std::max<double>(std::abs(static_cast<B>(found[k]) - expected[k]), largest);
  return largest;
}

}  // namespace gridstride::testing
