#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "gridstride/device/for_each.hpp"

namespace gridstride::benchmarks {

/// MurmurHash3's finaliser, which maps different words to different words.
GRIDSTRIDE_HOST_DEVICE inline std::uint32_t scrambled(std::uint32_t word) {
  word = (word ^ (word >> 16U)) * 0x85EBCA6BU;
  word = (word ^ (word >> 13U)) * 0xC2B2AE35U;
  return word ^ (word >> 16U);
}

template <class T>
struct Noise {
  T* values;
  int reach;

  GRIDSTRIDE_HOST_DEVICE void operator()(std::int64_t k) const {
    const std::uint32_t word = scrambled(k);
    if constexpr (std::is_integral_v<T>) {
      values[k] = static_cast<T>(word);
    } else {
      const int power = static_cast<int>(scrambled(word) % ((2 * reach) + 1)) - reach;
      values[k] = static_cast<T>(ldexp((word / 4294967291.0) - 0.25, power));
    }
  }
};

template <class T>
std::string type_name() {
  return std::string(name(element_of<T>));
}

inline namespace GS_COMPILER_NAMESPACE {

/// Reals have every bit in use, both signs, and scales from 2^−reach to 2^reach.
template <class T>
Array<T> noise(Context& context, const Shape& shape, int reach = 0) {
  Array<T> array(context, shape);
  for_each(context, array.size(), Noise<T>{array.data(), reach});
  return array;
}

}  // namespace GS_COMPILER_NAMESPACE
}  // namespace gridstride::benchmarks
