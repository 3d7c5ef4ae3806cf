/// Overlap-save in one pass over memory, where cuFFT would need five. A block does a 4,096-point FFT as three
/// radix-16 stages in registers and shared memory. The spectrum is never reordered, since the filter's has
/// the same order. A real signal puts one segment in the real parts and another in the imaginary parts.
#include "fft/registers.cuh"
#include "grid/convolution.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::grid {
namespace {

constexpr int radix = 16;
constexpr int fused_threads = fused_length / radix;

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

template <class Real>
__global__ void twiddle_kernel(Tables<Real>* tables) {
  double sine = 0;
  double cosine = 0;
  sincospi(-2.0 * blockIdx.x * threadIdx.x / fused_length, &sine, &cosine);
  const Point<Real> twiddle{{static_cast<Real>(cosine), static_cast<Real>(sine)}};
  tables->outer_twiddles[blockIdx.x][threadIdx.x] = twiddle;
  if (threadIdx.x % radix == 0) tables->inner_twiddles[blockIdx.x][threadIdx.x / radix] = twiddle;
}

template <class T, class Real>
__global__ void __launch_bounds__(fused_threads) spectrum_kernel(const T* h, int taps, Tables<Real>* tables) {
  Segment<Real> segment{{}, *tables};
  GS_UNROLL
  for (int k = 0; k < radix; ++k) {
    if (const int tap = static_cast<int>(threadIdx.x) + (k * fused_threads); tap < taps)
      segment.z[k] = Complex<Real>{h[tap] * (Real{1} / fused_length)};
  }
  segment.forward();
  GS_UNROLL
  for (int k = 0; k < radix; ++k) tables->spectrum[k][threadIdx.x] = {segment.z[k]};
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

/// Tests which points of a segment lie inside an array of `size`, if the segment starts at `start`.
struct Within {
  unsigned begin;
  unsigned count;

  __device__ Within(std::int64_t start, std::int64_t size, int least) {
    const std::int64_t low = std::max<std::int64_t>(-start, least);
    begin = static_cast<unsigned>(std::min<std::int64_t>(low, +fused_length));
    count = static_cast<unsigned>(
        std::max<std::int64_t>(std::min<std::int64_t>(size - start, +fused_length) - low, 0));
  }
  __device__ bool operator()(unsigned point) const { return point - begin < count; }
};

template <class T, class Real>
__global__ void __launch_bounds__(fused_threads, sizeof(Real) == 4 ? 3 : 2)
    fused_kernel(const __grid_constant__ Convolution problem, const Tables<Real>* __restrict__ tables) {
  constexpr int parts = std::is_same_v<T, Real> ? 2 : 1;
  const int overlap = fused_overlap(problem);
  // Returns a segment's start in `y`. Its first `overlap` points are corrupted by wrap-around.
  const auto start = [&](int part) {
    return (((std::int64_t{blockIdx.x} * parts) + part) * (fused_length - overlap)) - overlap;
  };
  Segment<Real> segment{{}, *tables};
  GS_UNROLL
  for (int part = 0; part < parts; ++part) {
    const Within within(problem.origin[1] + start(part), problem.x_size[1], 0);
    const T* x = static_cast<const T*>(problem.x) + problem.origin[1] + start(part) + threadIdx.x;
    GS_UNROLL
    for (int k = 0; k < radix; ++k)
      part_of<T>(segment.z[k], part) = within(threadIdx.x + (k * fused_threads)) ? x[k * fused_threads] : T{};
  }
  segment.forward();
  segment.multiply(tables->spectrum, 0);
  segment.inverse();
  bool spoiled = false;
  GS_UNROLL
  for (int part = 0; part < parts; ++part) {
    const Within within(start(part), problem.y_size[1], overlap);
    T* y = static_cast<T*>(problem.y) + start(part) + threadIdx.x;
    GS_UNROLL
    for (int k = 0; k < radix; ++k) {
      if (within(threadIdx.x + (k * fused_threads))) y[k * fused_threads] = part_of<T>(segment.z[k], part);
      spoiled |= !is_finite(part_of<T>(segment.z[k], part));
    }
  }
  for (int part = 0; spoiled && part < parts; ++part) {
    const Within within(start(part), problem.y_size[1], overlap);
    GS_NO_UNROLL
    for (unsigned point = threadIdx.x; point < fused_length; point += fused_threads) {
      if (within(point))
        static_cast<T*>(problem.y)[start(part) + point] = problem.at<T>(0, start(part) + point);
    }
  }
}

}  // namespace

void convolve_fused_on_gpu(runtime::Gpu& gpu, const Convolution& signal) {
  with_real_or_complex(signal.element, [&]<class T, class Real>() {
    runtime::Scratch scratch(gpu);
    auto* tables = scratch.take<Tables<Real>>(1);
    const std::size_t bytes = fused_shared_bytes(signal.element);
    const auto taps = static_cast<int>(signal.h_size[1]);
    gpu.launch("making twiddles", twiddle_kernel<Real>, {radix, fused_threads}, tables);
    gpu.launch("transforming taps", spectrum_kernel<T, Real>, {1, fused_threads, bytes},
               static_cast<const T*>(signal.h), taps, tables);
    const int each = (fused_length - fused_overlap(signal)) * (is_real(signal.element) ? 2 : 1);
    gpu.launch("convolving by segments", fused_kernel<T, Real>,
               {runtime::blocks_for(signal.y_size[1], each), fused_threads, bytes}, signal, tables);
  });
}

}  // namespace gridstride::grid
