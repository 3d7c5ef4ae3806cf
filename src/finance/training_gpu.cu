#include "finance/lmm_backends.hpp"
#include "finance/training.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::finance {
namespace {

/// The threads of a block. Their number is fixed, and so is the order of every sum.
struct BlockTeam {
  static constexpr int threads = 256;

  __device__ static int member() { return static_cast<int>(threadIdx.x); }
  __device__ static int size() { return threads; }

  template <std::size_t count>
  __device__ static void sum(std::array<double, count>& values) {
    __shared__ std::array<std::array<double, count>, threads / warp_size> of_warps;
#pragma unroll
    for (std::size_t k = 0; k < count; ++k) {
      for (int distance = warp_size / 2; distance > 0; distance /= 2)
        values[k] += __shfl_xor_sync(~0U, values[k], distance);
    }
    if (member() % warp_size == 0) of_warps[member() / warp_size] = values;
    __syncthreads();
    values = {};
    for (const auto& part : of_warps) {
#pragma unroll
      for (std::size_t k = 0; k < count; ++k) values[k] += part[k];
    }
    __syncthreads();
  }
};

/// A block for each option.
template <class Real>
__global__ void __launch_bounds__(BlockTeam::threads) regression_kernel(const TrainingSet<Real> set) {
  fit_exercise_rules(BlockTeam{}, set, static_cast<int>(blockIdx.x));
}

}  // namespace

template <class Real>
std::vector<ExerciseRule<double>> train_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, int paths) {
  const std::size_t options = plan.payoffs().decision_starts.size() - 1;
  std::vector<ExerciseRule<double>> rules(plan.payoffs().decisions.size());
  runtime::Scratch scratch(gpu);
  Real* samples = scratch.take<Real>(rules.size() * sample_size * paths);
  parallel::BatchSums unused(plan.layout().count, parallel::batch_count);
  simulate_on_gpu(gpu, plan, paths, {}, unused, samples);

  auto* values = scratch.take<double>(2 * options * paths);
  auto* fitted = scratch.take<ExerciseRule<double>>(rules.size());
  const auto set = training_set(
      plan, paths, [&](const auto& table) { return scratch.upload(table); }, samples, values, fitted);
  gpu.launch("fitting exercise rules", regression_kernel<Real>,
             {.blocks = dim3(options), .threads = dim3(BlockTeam::threads)}, set);
  gpu.download(fitted, std::span(rules));
  return rules;
}

template std::vector<ExerciseRule<double>> train_on_gpu(runtime::Gpu&, const Plan<float>&, int);
template std::vector<ExerciseRule<double>> train_on_gpu(runtime::Gpu&, const Plan<double>&, int);

}  // namespace gridstride::finance
