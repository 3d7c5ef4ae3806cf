/// A block's FFT of 4,096 points, as three radix-16 stages in registers and shared memory. The spectrum is
/// never reordered, since a filter's has the same order. A real signal puts one segment in the real parts and
/// another in the imaginary parts.
#pragma once

#include "fft/registers.cuh"
#include "grid/convolution.hpp"

namespace gridstride::grid {

inline constexpr int radix = 16;
inline constexpr int fused_threads = fused_length / radix;

/// The number of blocks that a multiprocessor's registers are to hold.
template <class Real>
inline constexpr int resident_segments = sizeof(Real) == 4 ? 3 : 2;

using fourier::transform;

template <class Real>
using Point = AlignedComplex<Real>;

template <class Real>
using Points = std::array<Complex<Real>, radix>;

/// Each table has a row for each of a thread's points, and a column for each thread whose value differs.
template <class Real>
struct Tables {
  std::array<std::array<Point<Real>, fused_threads>, radix> outer_twiddles;
  std::array<std::array<Point<Real>, radix>, radix> inner_twiddles;
  std::array<std::array<Point<Real>, fused_threads>, radix> spectrum;
};

/// A thread's 16 points, and their three layouts in shared memory, one for each stage of the FFT.
template <class Real>
struct Segment {
  Points<Real> z;
  const Tables<Real>& tables;

  struct Layout {
    unsigned first;
    int step;
  };
  __device__ static Layout outer() { return {threadIdx.x + (threadIdx.x / radix), fused_threads + radix}; }
  __device__ static Layout middle() {
    return {(threadIdx.x / radix * (fused_threads + radix)) + (threadIdx.x % radix), radix + 1};
  }
  __device__ static Layout inner() { return {threadIdx.x * (radix + 1), 1}; }

  /// Redistributes the points through shared memory. A thread writes only where it last read, so one barrier
  /// is enough. Only the outer layout crosses warps and needs a barrier for the whole block.
  template <bool whole_block>
  __device__ __forceinline__ void exchange(Layout from, Layout to) {
    extern __shared__ int4 memory[];  // NOLINT(*-avoid-c-arrays,*-redundant-declaration)
    auto* const shared = reinterpret_cast<Point<Real>*>(memory);
    GS_UNROLL
    for (int k = 0; k < radix; ++k) shared[from.first + (k * from.step)] = {z[k]};
    whole_block ? __syncthreads() : __syncwarp();
    GS_UNROLL
    for (int k = 0; k < radix; ++k) z[k] = Point<Real>(shared[to.first + (k * to.step)]);
  }

  template <class Table>
  __device__ __forceinline__ void multiply(const Table& table, int first) {
    GS_UNROLL
    for (int k = first; k < radix; ++k) z[k] = z[k] * Point<Real>(table[k][threadIdx.x % table[k].size()]);
  }

  __device__ __forceinline__ void forward() {
    transform(z);
    multiply(tables.outer_twiddles, 1);
    exchange<true>(outer(), middle());
    transform(z);
    multiply(tables.inner_twiddles, 1);
    exchange<false>(middle(), inner());
    transform(z);
  }

  /// Applies the forward steps in reverse order. That is the transpose, and conjugated it is the inverse.
  __device__ __forceinline__ void inverse() {
    for (Complex<Real>& point : z) point = conjugate(point);
    transform(z);
    exchange<false>(inner(), middle());
    multiply(tables.inner_twiddles, 1);
    transform(z);
    exchange<true>(middle(), outer());
    multiply(tables.outer_twiddles, 1);
    transform(z);
    for (Complex<Real>& point : z) point = conjugate(point);
  }
};

/// Returns exp(−2πi power / order).
template <class Real>
__device__ Point<Real> root_of_unity(unsigned power, unsigned order) {
  double sine = 0;
  double cosine = 0;
  sincospi(-2.0 * power / order, &sine, &cosine);
  return {{static_cast<Real>(cosine), static_cast<Real>(sine)}};
}

template <class Real>
__global__ void twiddle_kernel(Tables<Real>* tables) {
  const Point<Real> twiddle = root_of_unity<Real>(blockIdx.x * threadIdx.x, fused_length);
  tables->outer_twiddles[blockIdx.x][threadIdx.x] = twiddle;
  if (threadIdx.x % radix == 0) tables->inner_twiddles[blockIdx.x][threadIdx.x / radix] = twiddle;
}

/// Returns the real (0) or imaginary (1) part for a real signal, and the whole point for a complex one.
template <class T, class Real>
__device__ __forceinline__ T& part_of(Complex<Real>& point, int part) {
  if constexpr (std::is_same_v<T, Real>) {
    return part == 0 ? point.re : point.im;
  } else {
    return point;
  }
}

}  // namespace gridstride::grid
