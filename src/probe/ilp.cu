/// A result is ready some cycles after its instruction issues. A scheduler fills those cycles from other
/// warps, or from the same warp's instructions that do not need the result.
#include "probe/iterated.hpp"
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

template <int chains>
__global__ void run_chains(Iteration iteration, float* results) {
  const std::int64_t first = thread_index() * chains;
  std::array<float, chains> x;
  for (int k = 0; k < chains; ++k) x[k] = value_at(first + k);
  iterate_chains<Operation::fused>(x, iteration);
  for (int k = 0; k < chains; ++k) results[first + k] = x[k];
}

template <int chains>
double chain_rate(ExperimentContext& experiment, int warps) {
  const Iteration iteration{Operation::fused, 16384};
  const Iterated expected(iteration);
  const std::string series = phrase("{} chain{}", {chains, chains > 1 ? "s" : ""});
  Array<float> results(experiment.context, {experiment.info().multiprocessors * warps * warp_size * chains});
  const auto work = [&] {
    experiment.gpu().launch("chains", run_chains<chains>, resident_warps(experiment, warps), iteration,
                            results.data());
  };
  const Sample seconds = checked_time(experiment, series, results, expected, work, expected.tolerance);
  return experiment.plot(series, warps, iteration.operations(results.size()) / seconds, fp32_gigaflops);
}

}  // namespace

void parallel_instructions(ExperimentContext& experiment) {
  experiment.axis("Warps on a multiprocessor");
  std::vector<double> one;
  std::vector<double> four;
  for (const int warps : {4, 8, 16, 32}) {
    one.push_back(chain_rate<1>(experiment, warps));
    chain_rate<2>(experiment, warps);
    four.push_back(chain_rate<4>(experiment, warps));
  }
  experiment.conclude(
      "At 4 warps, four independent chains a thread are {} times as fast as one. Four times the warps are {} "
      "times as fast.",
      {four[0] / one[0], one[2] / one[0]});
}

}  // namespace gridstride::probing
