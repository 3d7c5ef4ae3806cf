/// Parallel sums. In every method each thread first adds its share in a register. The methods differ in how
/// they combine the threads' sums, which shows only when the array is small or the combining is slow.
#include <cooperative_groups.h>

#include "gridstride/device/lock.hpp"
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

/// A kernel's arguments. Unsigned words wrap around, so every order of addition gives the same total.
struct Reduction {
  const std::uint32_t* words;
  std::int64_t count;
  std::uint32_t* partial;
  /// The result, which must start at zero.
  std::uint32_t* total;
  Lock* lock;
};

__device__ std::uint32_t thread_sum(const Reduction& job) {
  const auto* quads = reinterpret_cast<const uint4*>(job.words);
  std::uint32_t sum = 0;
#pragma unroll 4
  for (std::int64_t k = thread_index(); k < job.count / 4; k += thread_count()) {
    const uint4 quad = quads[k];
    sum += (quad.x + quad.y) + (quad.z + quad.w);
  }
  return sum;
}

/// Half of the threads add the other half's sums, and so on, with a barrier each time.
__device__ std::uint32_t block_sum_by_tree(std::uint32_t own) {
  __shared__ std::array<std::uint32_t, block_threads> sums;
  sums[threadIdx.x] = own;
  for (unsigned half = block_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  return threadIdx.x == 0 ? sums[0] : 0;
}

/// Lanes read each other's registers, so there is one barrier in all. The first thread has the result.
__device__ std::uint32_t block_sum_by_shuffle(std::uint32_t own) {
  __shared__ std::array<std::uint32_t, block_threads / warp_size> sums;
  for (int half = warp_size / 2; half > 0; half /= 2) own += __shfl_down_sync(whole_warp, own, half);
  if (threadIdx.x % warp_size == 0) sums[threadIdx.x / warp_size] = own;
  __syncthreads();
  for (unsigned warp = 1; threadIdx.x == 0 && warp < sums.size(); ++warp) own += sums[warp];
  return own;
}

__device__ std::uint32_t share_of_partials(const Reduction& job, unsigned blocks) {
  std::uint32_t sum = 0;
  for (unsigned k = threadIdx.x; k < blocks; k += blockDim.x) sum += job.partial[k];
  return sum;
}

__global__ void sum_by_tree(Reduction job) {
  const std::uint32_t sum = block_sum_by_tree(thread_sum(job));
  if (threadIdx.x == 0) job.partial[blockIdx.x] = sum;
}

__global__ void finish_tree(Reduction job, unsigned blocks) {
  const std::uint32_t sum = block_sum_by_tree(share_of_partials(job, blocks));
  if (threadIdx.x == 0) *job.total = sum;
}

__global__ void sum_by_shuffle(Reduction job) {
  const std::uint32_t sum = block_sum_by_shuffle(thread_sum(job));
  if (threadIdx.x == 0) atomicAdd(job.total, sum);
}

__global__ void sum_under_lock(Reduction job) {
  const std::uint32_t sum = block_sum_by_shuffle(thread_sum(job));
  if (threadIdx.x > 0) return;
  job.lock->lock();
  *job.total += sum;
  job.lock->unlock();
}

/// A barrier across the grid takes the place of the second launch.
__global__ void sum_in_one_grid(Reduction job) {
  std::uint32_t sum = block_sum_by_shuffle(thread_sum(job));
  if (threadIdx.x == 0) job.partial[blockIdx.x] = sum;
  cooperative_groups::this_grid().sync();
  if (blockIdx.x > 0) return;
  sum = block_sum_by_shuffle(share_of_partials(job, gridDim.x));
  if (threadIdx.x == 0) *job.total = sum;
}

}  // namespace

void reductions(ExperimentContext& experiment) {
  runtime::Gpu& gpu = experiment.gpu();
  const std::int64_t most = experiment.room_beyond_caches(1);
  const auto words = patterned<std::uint32_t>(experiment, most / 4);
  const int resident = gpu.resident_blocks(sum_in_one_grid, block_threads);
  Array<std::uint32_t> partial(experiment.context, {resident});
  Array<std::uint32_t> total(experiment.context, {1});
  Array<Lock> lock(experiment.context, {1});
  experiment.axis("Bytes");
  std::array<double, 4> rates{};
  for (std::int64_t bytes = std::max(most / 1024, 16 * kib); bytes <= most; bytes *= 4) {
    const Reduction job{words.data(), bytes / 4, partial.data(), total.data(), lock.data()};
    const unsigned blocks = std::min<unsigned>(resident, runtime::blocks_for(bytes, 64 * block_threads));
    const runtime::LaunchShape shape{blocks, block_threads};
    const Constant<std::uint32_t> expected{static_cast<std::uint32_t>(job.count / 2 * (job.count + 1)) *
                                           word_at(0)};
    const auto measure = [&](const char* series, const ExperimentContext::Work& work) {
      const Sample seconds = checked_time(experiment, series, total, expected, [&] {
        gpu.zero(job.total, 1);
        work();
      });
      return experiment.plot(series, static_cast<double>(bytes), bytes / seconds, gigabytes);
    };
    rates = {measure("Shared tree",
                     [&] {
                       gpu.launch("tree", sum_by_tree, shape, job);
                       gpu.launch("tree", finish_tree, {1, block_threads}, job, blocks);
                     }),
             measure("Shuffle", [&] { gpu.launch("shuffle", sum_by_shuffle, shape, job); }),
             measure("Lock", [&] { gpu.launch("lock", sum_under_lock, shape, job); }),
             measure("Cooperative grid", [&] {
               runtime::launch_on(gpu.stream(), runtime::cooperative(), sum_in_one_grid, shape, job);
             })};
  }
  experiment.conclude(
      "On the largest array, shuffles and one atomic a block sum {} GB/s. A shared tree takes {} times as "
      "long, a cooperative grid {} and a lock {}.",
      {rates[1], rates[1] / rates[0], rates[1] / rates[3], rates[1] / rates[2]});
}

}  // namespace gridstride::probing
