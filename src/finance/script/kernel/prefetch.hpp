/// Brings tables into a GPU's first-level cache ahead of their use.
///
/// An interpreter reads each entry of its tables once, so every other read would wait for the second-level
/// cache. An H100 gains nothing from the prefetch instruction, so this starts copies whose results go unused.
/// It does nothing on a CPU, or on a GPU before Ampere.
#pragma once

#include "finance/script/kernel/launch.hpp"

namespace gridstride::finance::script {

/// The entries of a table from `first` up to its `size`.
template <class T>
struct Ahead {
  const T* table;
  int first;
  int size;
};

template <class Real>
GS_INLINE Ahead<Real> look_ups_from(const Program<Real>& program, int first) {
  return {program.look_ups, first, program.look_up_count};
}

/// A kernel that prefetches must call this before it ends.
GS_INLINE void finish_prefetching() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;");
#endif
}

/// Fetches up to a kilobyte of each table. Each of a warp's lanes takes one sector.
template <class... T>
GS_INLINE void prefetch([[maybe_unused]] Ahead<T>... tables) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  constexpr unsigned sector_bytes = 32;
  __shared__ int unused[sizeof...(T)][block_warps][warp_size];
  const unsigned offset = sector_bytes * threadIdx.x;
  int slot = 0;
  const auto fetch = [&](auto own) {
    const auto to =
        static_cast<unsigned>(__cvta_generic_to_shared(&unused[slot++][threadIdx.y][threadIdx.x]));
    if (static_cast<int>(offset / sizeof(*own.table)) < own.size - own.first)
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to),
                   "l"(reinterpret_cast<const char*>(own.table + own.first) + offset));
  };
  finish_prefetching();
  (fetch(tables), ...);
#endif
}

}  // namespace gridstride::finance::script
