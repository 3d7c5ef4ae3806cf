/// NVRTC has no standard library, and libcu++ takes it seconds to parse. This stands for every standard
/// header in a kernel that is compiled at run time, and has just what the kernel's own headers use.
#pragma once

namespace std {

using size_t = unsigned long;
using ptrdiff_t = long;

using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint32_t = unsigned;
using uint64_t = unsigned long;

using ::copysign;
using ::exp2;
using ::fabs;
using ::fma;
using ::fmax;
using ::fmin;
using ::log2;
using ::sqrt;

template <class T, size_t count>
struct array {
  constexpr T& operator[](size_t index) { return values[index]; }
  constexpr const T& operator[](size_t index) const { return values[index]; }
  template <size_t index>
  constexpr const T& get() const {
    return values[index];
  }

  T values[count];
};
template <class T, class... Rest>
array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

// These let an array be unpacked by a structured binding.
template <class T>
struct tuple_size;
template <class T, size_t count>
struct tuple_size<const array<T, count>> {
  static constexpr size_t value = count;
};
template <size_t index, class T>
struct tuple_element;
template <size_t index, class T, size_t count>
struct tuple_element<index, const array<T, count>> {
  using type = const T;
};

template <class T>
class vector;

template <class A, class B>
constexpr bool is_same_v = false;
template <class T>
constexpr bool is_same_v<T, T> = true;
template <class T>
constexpr bool is_floating_point_v = is_same_v<T, float> || is_same_v<T, double>;

namespace numbers {

template <class T>
constexpr T ln2_v = T(0.693147180559945309417);
template <class T>
constexpr T log2e_v = T(1.442695040888963407360);
template <class T>
constexpr T sqrt2_v = T(1.414213562373095048802);
constexpr double ln2 = ln2_v<double>;
constexpr double log2e = log2e_v<double>;
constexpr double sqrt2 = sqrt2_v<double>;
constexpr double inv_sqrtpi = 0.564189583547756286948;

}  // namespace numbers
}  // namespace std
