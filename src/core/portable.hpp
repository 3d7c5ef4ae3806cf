/// What code shared by the host and the device needs from its compiler.
#pragma once

#ifdef __CUDACC__
#define GS_INLINE __host__ __device__ __forceinline__
#else
#define GS_INLINE inline __attribute__((always_inline))
#endif

// GS_OUTLINE keeps a large function whole on the host, where inlining it only slows the compiler.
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

template <class Integer>
GS_INLINE constexpr Integer divide_up(Integer value, Integer step) {
  return (value + step - 1) / step;
}

template <class Integer>
GS_INLINE constexpr Integer round_up(Integer value, Integer step) {
  return divide_up(value, step) * step;
}

}  // namespace gridstride
