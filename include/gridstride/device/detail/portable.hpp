/// Compiler macros and small helpers for code that runs on both the host and the device.
#pragma once

#ifdef __CUDACC__
#define GS_INLINE __host__ __device__ __forceinline__
#else
#define GS_INLINE inline __attribute__((always_inline))
#endif

#define GS_INLINE_LAMBDA __attribute__((always_inline))

// GS_OUTLINE stops a large function being inlined on the host, where that only slows the compiler.
#ifdef __CUDACC__
#define GS_OUTLINE GS_INLINE
#else
#define GS_OUTLINE __attribute__((noinline))
#endif

#if defined(__CUDA_ARCH__)
#define GS_UNROLL _Pragma("unroll")
#define GS_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define GS_UNROLL
#define GS_NO_UNROLL
#else
#define GS_UNROLL _Pragma("GCC unroll 64")
#define GS_NO_UNROLL _Pragma("GCC unroll 1")
#endif

namespace gridstride {

#ifdef __CUDA_ARCH__
inline constexpr bool on_gpu = true;
#else
inline constexpr bool on_gpu = false;
#endif

/// Loads part of a table into the GPU's L1 cache, with each lane of a warp reading one 32-byte sector at a
/// time. The warp then waits for L2 once for each 4 kB, instead of once for each cache line that it later
/// reads. The prefetch instruction does not have this effect.
///
/// No branch here depends on the lane. After one that did, the compiler would take the rest of the kernel to
/// be divergent, and keep nothing in uniform registers.
template <class T>
GS_INLINE void warm([[maybe_unused]] const T* first, [[maybe_unused]] int count) {
#ifdef __CUDA_ARCH__
  constexpr int words_per_sector = 8;
  constexpr int words_per_load = 32 * words_per_sector;
  const auto* words = reinterpret_cast<const unsigned*>(first);
  const int size = count * int{sizeof(T) / 4};
  unsigned seen = 0;
  GS_NO_UNROLL
  for (int start = 0; start < size; start += 4 * words_per_load) {
    GS_UNROLL
    for (int k = 0; k < 4; ++k)
      seen ^=
          __ldg(words + min(start + (k * words_per_load) + (int(threadIdx.x) * words_per_sector), size - 1));
  }
  // This is harmless, and stops the compiler removing the loads.
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %0, 0x7FC5A5A5; @p prefetch.global.L2 [%1]; }" ::"r"(seen),
               "l"(words));
#endif
}

template <class Integer>
GS_INLINE constexpr Integer divide_up(Integer value, Integer step) {
  return (value + step - 1) / step;
}

template <class Integer>
GS_INLINE constexpr Integer round_up(Integer value, Integer step) {
  return divide_up(value, step) * step;
}

}  // namespace gridstride
