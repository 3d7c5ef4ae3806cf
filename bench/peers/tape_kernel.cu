/// The peer on the GPU: a thread for each path, with its curve and tape in local memory, at the best of
/// several launch shapes.
#include <curand_kernel.h>

#include <chrono>
#include <numeric>
#include <vector>

#include "gridstride/error.hpp"
#include "peers/taped_path.hpp"
#include "runtime/gpu.hpp"

namespace {

using namespace gridstride;

/// Leaves each thread's sums of the value and of all the deltas.
template <class Real, bool deltas>
__global__ void tape_kernel(const __grid_constant__ giles::Inputs<Real> inputs, int paths, double* prices,
                            double* delta_sums) {
  const int thread = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  curandStatePhilox4_32_10_t generator;
  curand_init(1, thread, 0, &generator);
  auto draw = [&] { return static_cast<Real>(curand_normal(&generator)); };
  Real price = 0;
  Real delta_sum = 0;
  for (int path = thread; path < paths; path += static_cast<int>(gridDim.x * blockDim.x)) {
    giles::Curve<Real> adjoint;
    price += giles::taped_path<deltas>(inputs, draw, adjoint);
    for (int i = 0; deltas && i < giles::periods; ++i) delta_sum += adjoint[i];
  }
  prices[thread] = price;
  delta_sums[thread] = delta_sum;
}

template <class Real, bool deltas>
void time_tape_kernel(benchmark::State& state) try {
  constexpr int paths = deltas ? 1 << 21 : 1 << 23;
  constexpr int block = 128;
  constexpr int most_blocks_each = 16;
  runtime::Gpu gpu(0);
  runtime::Scratch scratch(gpu);
  const int multiprocessors = gpu.limits().multiprocessors;
  std::vector<double> sums(std::size_t{block} * most_blocks_each * multiprocessors);
  auto* prices = scratch.take<double>(sums.size());
  auto* delta_sums = scratch.take<double>(sums.size());
  const auto run = [&](int blocks) {
    const auto start = std::chrono::steady_clock::now();
    gpu.launch("the tape kernel", tape_kernel<Real, deltas>, {dim3(blocks), dim3(block)},
               giles::Inputs<Real>::standard(), paths, prices, delta_sums);
    gpu.wait();
    return std::chrono::steady_clock::now() - start;
  };

  int best_blocks = multiprocessors;
  auto best_time = run(best_blocks);
  for (const int each : {1, 2, 3, 4, 5, 6, 8, 12, most_blocks_each}) {
    if (const auto time = run(each * multiprocessors); time < best_time) {
      best_time = time;
      best_blocks = each * multiprocessors;
    }
  }
  for ([[maybe_unused]] auto iteration : state) run(best_blocks);

  sums.resize(std::size_t{block} * best_blocks);
  const auto mean = [&](const double* device) {
    gpu.download(device, std::span(sums));
    return std::reduce(sums.begin(), sums.end()) / paths;
  };
  report(state, paths, mean(prices), mean(delta_sums));
} catch (const RunError& error) {
  state.SkipWithError(error.what());
}

BENCHMARK(time_tape_kernel<float, false>)->Name("giles/tape-kernel/f32/none")->UseRealTime()->Iterations(1);
BENCHMARK(time_tape_kernel<float, true>)->Name("giles/tape-kernel/f32/delta")->UseRealTime()->Iterations(1);
BENCHMARK(time_tape_kernel<double, false>)->Name("giles/tape-kernel/f64/none")->UseRealTime()->Iterations(1);
BENCHMARK(time_tape_kernel<double, true>)->Name("giles/tape-kernel/f64/delta")->UseRealTime()->Iterations(1);

}  // namespace
