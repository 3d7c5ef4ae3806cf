/// CUB's histogram is not used, because it bins a real value at an edge differently from NumPy and the CPU.
#include "parallel/gpu_blocks.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::parallel {
namespace {

constexpr int histogram_threads = 512;
constexpr int batch = 8;
/// The most bins that fit in shared memory without lowering occupancy.
constexpr int most_shared_bins = 12288;

/// A block counts in shared memory if the bins fit there.
template <class T>
__global__ void __launch_bounds__(histogram_threads)
    histogram_kernel(const T* values, std::int64_t size, const Bins bins, bool shared,
                     unsigned long long* counts) {
  extern __shared__ unsigned own[];  // NOLINT(*-avoid-c-arrays)
  const int own_bins = shared ? bins.count : 0;
  for (int bin = static_cast<int>(threadIdx.x); bin < own_bins; bin += histogram_threads) own[bin] = 0;
  __syncthreads();
  for (std::int64_t first = (std::int64_t{blockIdx.x} * histogram_threads * batch) + threadIdx.x;
       first < size; first += std::int64_t{gridDim.x} * histogram_threads * batch) {
    const auto left = static_cast<int>(std::min<std::int64_t>(size - first, histogram_threads * batch));
    std::array<T, batch> loaded;
    GS_UNROLL
    for (int k = 0; k < batch; ++k)
      loaded[k] = k * histogram_threads < left ? values[first + (k * histogram_threads)] : 0;
    GS_UNROLL
    for (int k = 0; k < batch; ++k) {
      const int bin = k * histogram_threads < left ? bins.of(loaded[k]) : -1;
      if (bin >= 0 && shared) atomicAdd(&own[bin], 1);
      if (bin >= 0 && !shared) atomicAdd(&counts[bin], 1);
    }
  }
  __syncthreads();
  for (int bin = static_cast<int>(threadIdx.x); bin < own_bins; bin += histogram_threads) {
    if (own[bin] != 0) atomicAdd(&counts[bin], own[bin]);
  }
}

}  // namespace

void histogram_on_gpu(runtime::Gpu& gpu, const ConstView& values, const Bins& bins, std::int64_t* counts) {
  gpu.zero(counts, bins.count);
  with_countable(values.element, [&]<class T>() {
    const bool shared = bins.count <= most_shared_bins;
    const std::size_t bytes = shared ? bins.count * sizeof(unsigned) : 0;
    // Launch enough blocks that none sees enough values to overflow a 32-bit count.
    const unsigned blocks =
        std::max(std::min<unsigned>(runtime::blocks_for(values.size(), histogram_threads * batch),
                                    gpu.resident_blocks(histogram_kernel<T>, histogram_threads, bytes)),
                 runtime::blocks_for(values.size(), INT32_MAX));
    gpu.launch("counting", histogram_kernel<T>, {blocks, histogram_threads, bytes}, values.as<T>(),
               values.size(), bins, shared, reinterpret_cast<unsigned long long*>(counts));
  });
}

}  // namespace gridstride::parallel
