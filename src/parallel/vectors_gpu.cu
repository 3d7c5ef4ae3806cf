#include "core/views.hpp"
#include "parallel/gpu_blocks.hpp"
#include "runtime/gpu.hpp"
#include "runtime/packet.cuh"

namespace gridstride::parallel {
namespace {

constexpr int vector_threads = 256;

template <class T, int width>
__global__ void __launch_bounds__(vector_threads)
    axpy_kernel(T a, const T* x, const T* y, T* sum, std::int64_t count) {
  using Packet = runtime::Packet<T, width>;
  const std::int64_t first = (std::int64_t{blockIdx.x} * vector_threads) + threadIdx.x;
  for (std::int64_t k = first; k < count / width; k += std::int64_t{gridDim.x} * vector_threads) {
    const Packet scaled = Packet::at(x)[k];
    Packet result = Packet::at(y)[k];
    for (int lane = 0; lane < width; ++lane) result[lane] += a * scaled[lane];
    Packet::at(sum)[k] = result;
  }
  if (const std::int64_t k = count - 1 - first; first < count % width) sum[k] = (a * x[k]) + y[k];
}

}  // namespace

void axpy_on_gpu(runtime::Gpu& gpu, double a, const ConstView& x, const ConstView& y, const View& sum) {
  with_addend(x.element, [&]<class T>() {
    constexpr int width = runtime::widest<T>;
    const bool wide = runtime::packet_aligned({x.data, y.data, sum.data});
    gpu.launch("axpy", wide ? axpy_kernel<T, width> : axpy_kernel<T, 1>,
               {runtime::blocks_for(x.size(), vector_threads * width), vector_threads}, static_cast<T>(a),
               x.as<T>(), y.as<T>(), sum.as<T>(), x.size());
  });
}

}  // namespace gridstride::parallel
