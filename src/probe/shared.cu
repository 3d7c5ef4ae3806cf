/// Shared memory has 32 banks, each a word wide. A warp's access takes one cycle for each distinct word in
/// its busiest bank, so strides that share a factor with 32 are slow and odd ones are not.
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

constexpr int widest_step = 33;
constexpr int reads_a_thread = 256;

__global__ void read_banks(int step, std::uint32_t* sums) {
  __shared__ std::array<std::uint32_t, (warp_size * widest_step) + reads_a_thread> words;
  for (unsigned k = threadIdx.x; k < words.size(); k += blockDim.x) words[k] = word_at(k);
  __syncthreads();
  const volatile std::uint32_t* own = &words[threadIdx.x % warp_size * step];  // one load for each word
  std::uint32_t sum = 0;
#pragma unroll 64
  for (int k = 0; k < reads_a_thread; ++k) sum += own[k];
  sums[thread_index()] = sum;
}

}  // namespace

void shared_memory(ExperimentContext& experiment) {
  Array<std::uint32_t> sums(experiment.context, {filling_threads(experiment)});
  const double peak = 4 * warp_size * experiment.info().clock_hz * experiment.info().multiprocessors;
  experiment.axis("Stride");
  std::array<double, widest_step + 1> rates{};
  for (const int step : {1, 2, 3, 4, 8, 16, 17, 32, 33}) {
    const auto expected = [step] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
      const std::int64_t first = k % warp_size * step;
      return (reads_a_thread / 2) * (word_at(first) + word_at(first + reads_a_thread - 1));
    };
    const Sample seconds = checked_time(experiment, "reads of shared memory", sums, expected, [&] {
      experiment.gpu().launch("read banks", read_banks, threads_for(sums.size()), step, sums.data());
    });
    rates[step] = experiment.plot("Reads", step, 4 * sums.size() * reads_a_thread / seconds, gigabytes, peak);
  }
  experiment.conclude(
      "Shared memory reads {} GB/s. A stride of 32 takes {} times as long, and one of 33 takes {}.",
      {rates[1], rates[1] / rates[32], rates[1] / rates[33]});
}

}  // namespace gridstride::probing
