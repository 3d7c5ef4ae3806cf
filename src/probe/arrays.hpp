/// The experiments' data, and checks of their output. On a GPU they need nvcc, as for_each() does.
#pragma once

#include <limits>

#include "gridstride/device/detail/portable.hpp"
#include "gridstride/device/for_each.hpp"
#include "probe/experiment_context.hpp"

namespace gridstride::probing {

/// Returns test data whose neighbours differ in most bits. Zeros would hide a wrong index and use less power.
GS_INLINE std::uint32_t word_at(std::int64_t index) {
  return static_cast<std::uint32_t>(index + 1) * 2654435761U;
}
/// Returns a test value in [0, 1).
GS_INLINE float value_at(std::int64_t index) {
  return static_cast<float>(word_at(index) >> 8U) * 0x1p-24F;
}

/// Four floats that move in one 16-byte access.
struct alignas(16) Quad : std::array<float, 4> {};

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
    const bool right = miss <= tolerance && -miss <= tolerance;  // false for a NaN
    if (!right) *wrong = index + 1;
  }
};

inline namespace GS_COMPILER_NAMESPACE {

template <class T, class Make = Pattern<T>>
void fill(ExperimentContext& experiment, Array<T>& array, const Make& make = {}) {
  for_each(experiment.context, array.size(), Fill<T, Make>{array.data(), make});
}

template <class T>
Array<T> patterned(ExperimentContext& experiment, std::int64_t count) {
  Array<T> array(experiment.context, {count});
  fill(experiment, array);
  return array;
}

/// Fills an array with the largest value, so that an element that is never written fails its check.
template <class T>
void poison(ExperimentContext& experiment, Array<T>& array) {
  fill(experiment, array, Constant<T>{std::numeric_limits<T>::max()});
}

/// Fails the experiment unless each of `count` values is expected(index).
template <class T, class Expected>
void verify_each(ExperimentContext& experiment, const std::string& what, const T* values, std::int64_t count,
                 const Expected& expected, double tolerance = 0) {
  Array<std::int64_t> wrong(experiment.context, {1});
  for_each(experiment.context, count, Compare<T, Expected>{values, expected, tolerance, wrong.data()});
  const std::int64_t at = wrong.to_vector(experiment.context)[0];
  verify(at == 0, phrase("{}, at element {}", {what, at - 1}));
}

/// Times `work`, and checks that it sets each element of `output` to expected(index).
template <class T, class Expected>
Sample checked_time(ExperimentContext& experiment, const std::string& what, Array<T>& output,
                    const Expected& expected, const ExperimentContext::Work& work, double tolerance = 0) {
  poison(experiment, output);
  const Sample seconds = experiment.time(work);
  verify_each(experiment, what, output.data(), output.size(), expected, tolerance);
  return seconds;
}

}  // namespace GS_COMPILER_NAMESPACE
}  // namespace gridstride::probing
