/// Brings a table into a GPU's first-level cache ahead of its use.
///
/// An interpreter reads each entry of its tables once, so every other read would wait for the second-level
/// cache. An H100 gains nothing from the prefetch instruction, so this starts copies that nothing waits for.
#pragma once

#include "finance/script/kernel/launch.hpp"

namespace gridstride::finance::script {

/// Fetches a kilobyte from the entry `first` on, or up to the end of the table, which has `size` entries.
/// Each of a warp's lanes takes one sector. It does nothing on a CPU, or on a GPU before Ampere.
template <class T>
GS_INLINE void prefetch([[maybe_unused]] const T* table, [[maybe_unused]] int first,
                        [[maybe_unused]] int size) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  constexpr unsigned sector_bytes = 32;
  __shared__ int unused[block_warps][warp_size];
  const unsigned offset = sector_bytes * threadIdx.x;
  if (static_cast<int>(offset / sizeof(T)) >= size - first) return;
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(&unused[threadIdx.y][threadIdx.x]))),
               "l"(reinterpret_cast<const char*>(table + first) + offset));
#endif
}

/// A kernel that prefetches must call this before it ends.
GS_INLINE void finish_prefetching() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;");
#endif
}

}  // namespace gridstride::finance::script
