/// A block's threads share 65,536 registers, so a promise to launch large blocks caps those of each. What
/// does not fit is spilled to local memory. `nvcc --resource-usage` shows it without a run.
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

constexpr int live_words = 88;
constexpr int spill_rounds = 32;

GS_INLINE std::uint32_t stirred(std::int64_t seed) {
  std::array<std::uint32_t, live_words> words;
  GS_UNROLL
  for (int k = 0; k < live_words; ++k) words[k] = word_at(seed + k);
  GS_NO_UNROLL
  for (int round = 0; round < spill_rounds; ++round) {
    GS_UNROLL
    for (int k = 0; k < live_words; ++k) words[k] = (3 * words[k]) + words[(k + 1) % live_words];
  }
  std::uint32_t result = 0;
  GS_UNROLL
  for (int k = 0; k < live_words; ++k) result ^= words[k];
  return result;
}

template <int most_threads>
__global__ void __launch_bounds__(most_threads, 1) stir(std::uint32_t* results) {
  results[thread_index()] = stirred(thread_index());
}

}  // namespace

void spills(ExperimentContext& experiment) {
  Array<std::uint32_t> results(experiment.context, {filling_threads(experiment)});
  const auto expected = [] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) { return stirred(k); };
  const auto measure = [&](const char* label, auto* kernel) {
    const Sample seconds = checked_time(experiment, label, results, expected, [&] {
      experiment.gpu().launch(label, kernel, threads_for(results.size()), results.data());
    });
    return experiment.record(label, results.size() * live_words * spill_rounds / seconds, billions);
  };
  const double roomy = measure("Up to 128 registers", stir<512>);
  measure("Up to 80 registers", stir<768>);
  const double tight = measure("Up to 64 registers", stir<1024>);
  experiment.conclude(
      "A kernel that wants {} registers spills {} bytes a thread when held to 64, and takes {} times as "
      "long.",
      {attributes_of(stir<512>).numRegs, static_cast<int>(attributes_of(stir<1024>).localSizeBytes),
       roomy / tight});
}

}  // namespace gridstride::probing
