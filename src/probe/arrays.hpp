/// The experiments' data, and checks of their output. On a GPU they need nvcc, as for_each() does.
#pragma once

#include <limits>

#include "gridstride/device/detail/portable.hpp"
#include "gridstride/device/for_each.hpp"
#include "probe/lab.hpp"

namespace gridstride::probing {

/// Neighbours differ in most bits. Zeros would hide a wrong index, and draw less power than real data.
GS_INLINE std::uint32_t word_at(std::int64_t index) {
  return static_cast<std::uint32_t>(index + 1) * 2654435761U;
}
/// In [0, 1).
GS_INLINE float value_at(std::int64_t index) {
  return static_cast<float>(word_at(index) >> 8U) * 0x1p-24F;
}

/// One 16-byte access.
struct alignas(16) Quad : std::array<float, 4> {};

/// word_at() or value_at() of each index.
template <class T>
struct Pattern {
  GS_INLINE T operator()(std::int64_t index) const {
    if constexpr (std::is_integral_v<T>) {
      return word_at(index);
    } else {
      return value_at(index);
    }
  }
};

template <class T>
struct Constant {
  T value;
  GS_INLINE T operator()(std::int64_t /*index*/) const { return value; }
};

template <class T, class Make>
struct Fill {
  T* values;
  Make make;
  GS_INLINE void operator()(std::int64_t index) const { values[index] = make(index); }
};

template <class T, class Expected>
struct Compare {
  const T* values;
  Expected expected;
  double tolerance;
  std::int64_t* wrong;

  GS_INLINE void operator()(std::int64_t index) const {
    const double miss = static_cast<double>(values[index]) - static_cast<double>(expected(index));
    const bool right = miss <= tolerance && -miss <= tolerance;  // and so not for a NaN
    if (!right) *wrong = index + 1;
  }
};

inline namespace GS_COMPILER_NAMESPACE {

template <class T, class Make = Pattern<T>>
void fill(Lab& lab, Array<T>& array, const Make& make = {}) {
  for_each(lab.context, array.size(), Fill<T, Make>{array.data(), make});
}

template <class T>
Array<T> patterned(Lab& lab, std::int64_t count) {
  Array<T> array(lab.context, {count});
  fill(lab, array);
  return array;
}

/// So that an element that is never written is wrong.
template <class T>
void poison(Lab& lab, Array<T>& array) {
  fill(lab, array, Constant<T>{std::numeric_limits<T>::max()});
}

/// Fails the experiment unless each of `count` values is expected(index).
template <class T, class Expected>
void verify_each(Lab& lab, const std::string& what, const T* values, std::int64_t count,
                 const Expected& expected, double tolerance = 0) {
  Array<std::int64_t> wrong(lab.context, {1});
  for_each(lab.context, count, Compare<T, Expected>{values, expected, tolerance, wrong.data()});
  const std::int64_t at = wrong.to_vector(lab.context)[0];
  verify(at == 0, phrase("{}, at element {}", {what, at - 1}));
}

/// The time of `work`, which must set each element of `output` to expected(index).
template <class T, class Expected>
Sample checked_time(Lab& lab, const std::string& what, Array<T>& output, const Expected& expected,
                    const Lab::Work& work, double tolerance = 0) {
  poison(lab, output);
  const Sample seconds = lab.time(work);
  verify_each(lab, what, output.data(), output.size(), expected, tolerance);
  return seconds;
}

}  // namespace GS_COMPILER_NAMESPACE
}  // namespace gridstride::probing
