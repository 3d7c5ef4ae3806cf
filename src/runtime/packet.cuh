#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>

namespace gridstride::runtime {

/// The number of elements in a GPU thread's widest load or store, which is 16 bytes.
template <class T>
inline constexpr int widest = 16 / sizeof(T);

/// Consecutive elements that one vector instruction loads or stores.
template <class T, int width = widest<T>>
struct alignas(width * sizeof(T)) Packet : std::array<T, width> {
  __device__ static Packet* at(T* first) { return reinterpret_cast<Packet*>(first); }
  __device__ static const Packet* at(const T* first) { return reinterpret_cast<const Packet*>(first); }
};

inline bool packet_aligned(std::initializer_list<const void*> arrays) {
  return std::ranges::all_of(
      arrays, [](const void* first) { return std::bit_cast<std::uintptr_t>(first) % 16 == 0; });
}

}  // namespace gridstride::runtime
