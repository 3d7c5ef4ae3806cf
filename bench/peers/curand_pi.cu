/// Pi as one would write it on cuRAND: a Philox state in each thread, four uniforms a call, and a count.
#include <curand_kernel.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "gridstride/error.hpp"
#include "report.hpp"
#include "runtime/gpu.hpp"
#include "runtime/stopwatch.hpp"

namespace {

using namespace gridstride;

__global__ void count_kernel(int calls, unsigned long long* total) {
  curandStatePhilox4_32_10_t state;
  curand_init(1, (blockIdx.x * blockDim.x) + threadIdx.x, 0, &state);
  unsigned inside = 0;
  for (int call = 0; call < calls; ++call) {
    const float4 u = curand_uniform4(&state);
    inside += static_cast<unsigned>((u.x * u.x) + (u.y * u.y) < 1) +
              static_cast<unsigned>((u.z * u.z) + (u.w * u.w) < 1);
  }
  for (int half = 16; half > 0; half /= 2) inside += __shfl_down_sync(~0U, inside, half);
  if (threadIdx.x % 32 == 0) atomicAdd(total, inside);
}

/// At the best of several launch shapes.
void time_curand(benchmark::State& state) try {
  constexpr std::int64_t samples = std::int64_t{1} << 35U;
  runtime::Gpu gpu(0);
  const auto run = [&](int calls, int threads) {
    runtime::Scratch scratch(gpu);
    auto* total = scratch.zeros<unsigned long long>(1);
    gpu.launch("counting", count_kernel,
               {.blocks = dim3(samples / 2 / calls / threads), .threads = dim3(threads)}, calls, total);
    unsigned long long inside = 0;
    gpu.download(total, std::span(&inside, 1));
    return 4 * static_cast<double>(inside) / samples;
  };
  std::tuple best(HUGE_VAL, 0, 0);
  for (const int calls : {256, 1024, 4096}) {
    for (const int threads : {128, 256, 512}) {
      const runtime::Stopwatch stopwatch;
      run(calls, threads);
      best = std::min(best, {stopwatch.seconds(), calls, threads});
    }
  }
  double pi = 0;
  for ([[maybe_unused]] auto iteration : state) pi = run(std::get<1>(best), std::get<2>(best));
  report(state, samples, pi, 0);
} catch (const RunError& error) {
  state.SkipWithError(error.what());
}

BENCHMARK(time_curand)->Name("pi/curand/f32/none")->UseRealTime()->Iterations(3);

}  // namespace
