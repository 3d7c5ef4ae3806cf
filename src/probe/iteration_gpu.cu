#include "probe/iteration.hpp"
#include "probe/kernels.cuh"
#include "runtime/packet.cuh"

namespace gridstride::probing {
namespace {

/// A thread's chains are the elements of two 16-byte loads.
template <Operation operation, class Real>
__global__ void iterate_packets(Iteration iteration, const Real* from, Real* to) {
  using Packet = runtime::Packet<Real>;
  constexpr int width = runtime::widest<Real>;
  const std::int64_t first = thread_index();
  const std::int64_t second = first + thread_count();
  std::array<Packet, 2> packets{Packet::at(from)[first], Packet::at(from)[second]};
  std::array<Real, 2 * width> x;
  for (int k = 0; k < 2 * width; ++k) x[k] = packets[k / width][k % width];
  iterate_chains<operation>(x, iteration);
  for (int k = 0; k < 2 * width; ++k) packets[k / width][k % width] = x[k];
  Packet::at(to)[first] = packets[0];
  Packet::at(to)[second] = packets[1];
}

}  // namespace

template <class Real>
void iterate_on_gpu(runtime::Gpu& gpu, const Iteration& iteration, const Real* from, Real* to,
                    std::int64_t count) {
  auto* kernel = iterate_packets<Operation::fused, Real>;
  if constexpr (std::is_same_v<Real, float>) {
    if (iteration.operation == Operation::separate) kernel = iterate_packets<Operation::separate, Real>;
    if (iteration.operation == Operation::exponential) kernel = iterate_packets<Operation::exponential, Real>;
  }
  constexpr int threads = 128;
  gpu.launch("iterate", kernel, {runtime::blocks_for(count, threads * 2 * runtime::widest<Real>), threads},
             iteration, from, to);
}

template void iterate_on_gpu(runtime::Gpu&, const Iteration&, const float*, float*, std::int64_t);
template void iterate_on_gpu(runtime::Gpu&, const Iteration&, const double*, double*, std::int64_t);

}  // namespace gridstride::probing
