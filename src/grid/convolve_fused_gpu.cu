/// Overlap-save in one pass over memory, where cuFFT would need five. A block transforms a segment,
/// multiplies it by the filter's spectrum, and transforms it back.
#include "grid/convolve_segments.cuh"
#include "runtime/gpu.hpp"

namespace gridstride::grid {
namespace {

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
__global__ void __launch_bounds__(fused_threads, resident_segments<Real>)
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
    const Within within(problem.origin[2] + start(part), problem.x_size[2], 0);
    const T* x = static_cast<const T*>(problem.x) + problem.origin[2] + start(part) + threadIdx.x;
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
    const Within within(start(part), problem.y_size[2], overlap);
    T* y = static_cast<T*>(problem.y) + start(part) + threadIdx.x;
    GS_UNROLL
    for (int k = 0; k < radix; ++k) {
      if (within(threadIdx.x + (k * fused_threads))) y[k * fused_threads] = part_of<T>(segment.z[k], part);
      spoiled |= !is_finite(part_of<T>(segment.z[k], part));
    }
  }
  for (int part = 0; spoiled && part < parts; ++part) {
    const Within within(start(part), problem.y_size[2], overlap);
    GS_NO_UNROLL
    for (unsigned point = threadIdx.x; point < fused_length; point += fused_threads) {
      if (within(point))
        static_cast<T*>(problem.y)[start(part) + point] = problem.at<T>({0, 0, start(part) + point});
    }
  }
}

}  // namespace

void convolve_fused_on_gpu(runtime::Gpu& gpu, const Convolution& signal) {
  with_real_or_complex(signal.element, [&]<class T, class Real>() {
    runtime::Scratch scratch(gpu);
    auto* tables = scratch.take<Tables<Real>>(1);
    const std::size_t bytes = fused_shared_bytes(signal.element);
    const auto taps = static_cast<int>(signal.h_size[2]);
    gpu.launch("making twiddles", twiddle_kernel<Real>, {radix, fused_threads}, tables);
    gpu.launch("transforming taps", spectrum_kernel<T, Real>, {1, fused_threads, bytes},
               static_cast<const T*>(signal.h), taps, tables);
    const int each = (fused_length - fused_overlap(signal)) * (is_real(signal.element) ? 2 : 1);
    gpu.launch("convolving by segments", fused_kernel<T, Real>,
               {runtime::blocks_for(signal.y_size[2], each), fused_threads, bytes}, signal, tables);
  });
}

}  // namespace gridstride::grid
