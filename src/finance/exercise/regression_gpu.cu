#include "finance/exercise/regression.hpp"
#include "finance/exercise/rule_fitting.hpp"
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
__global__ void __launch_bounds__(BlockTeam::threads)
    regression_kernel(const TrainingSet<Real> set, int first, int end) {
  fit_exercise_rules(BlockTeam{}, set, static_cast<int>(blockIdx.x), first, end);
}

}  // namespace

template <class Real>
void fit_rules_on_gpu(runtime::Gpu& gpu, const Decisions& decisions, int paths, const Real* samples,
                      std::span<ExerciseRule<double>> rules, const TrainingWatch& watch) {
  const std::size_t options = decisions.starts.size() - 1;
  runtime::Scratch scratch(gpu);
  const TrainingSet<Real> set{.samples = samples,
                              .paths = paths,
                              .decision_count = static_cast<int>(rules.size()),
                              .decisions = scratch.upload(decisions.all),
                              .starts = scratch.upload(decisions.starts),
                              .values = scratch.take<double>(2 * options * paths),
                              .rules = scratch.take<ExerciseRule<double>>(rules.size())};
  constexpr std::int64_t samples_a_block = 1 << 24;  // about a tenth of a second
  fit_in_stretches(decisions, samples_a_block / paths, watch, [&](int first, int end) {
    gpu.launch("fitting exercise rules", regression_kernel<Real>,
               {.blocks = dim3(options), .threads = dim3(BlockTeam::threads)}, set, first, end);
    gpu.wait();
  });
  gpu.download(set.rules, rules);
}

template void fit_rules_on_gpu(runtime::Gpu&, const Decisions&, int, const float*,
                               std::span<ExerciseRule<double>>, const TrainingWatch&);
template void fit_rules_on_gpu(runtime::Gpu&, const Decisions&, int, const double*,
                               std::span<ExerciseRule<double>>, const TrainingWatch&);

}  // namespace gridstride::finance
