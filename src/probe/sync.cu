/// The ways to synchronise threads, from a warp to the whole grid. Each kernel passes counts on for many
/// rounds, and leaves a known value with every thread only if each round waited for the one before.
#include <cooperative_groups.h>

#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

/// A kernel's arguments. `board` is global memory that starts at zero.
struct Meeting {
  unsigned rounds;
  unsigned* results;
  unsigned* board;
};

/// A vote gives every lane a bit from each. Here just one votes yes, and the turn moves on by a lane.
__global__ void meet_by_ballot(Meeting meeting) {
  unsigned turn = 1;
  for (unsigned round = 0; round < meeting.rounds; ++round)
    turn = __ballot_sync(whole_warp, static_cast<int>((turn >> ((threadIdx.x + 31) % warp_size)) & 1U));
  meeting.results[threadIdx.x] = turn == 1U << (meeting.rounds % warp_size) ? meeting.rounds : 0;
}

/// Stores the rounds counted. A count starts as its thread's place in a ring, and gains one at each hop.
__device__ void hand_in(const Meeting& meeting, unsigned count, unsigned place, unsigned places) {
  meeting.results[thread_index()] = count - ((place + meeting.rounds) % places);
}

__global__ void meet_by_shuffle(Meeting meeting) {
  unsigned count = threadIdx.x;
  for (unsigned round = 0; round < meeting.rounds; ++round)
    count = __shfl_sync(whole_warp, count, static_cast<int>(threadIdx.x + 1)) + 1;
  hand_in(meeting, count, threadIdx.x, warp_size);
}

/// Double buffering needs only one barrier a round, since no row is written again before all have read it.
__global__ void meet_at_barrier(Meeting meeting) {
  __shared__ std::array<std::array<unsigned, block_threads>, 2> rows;
  unsigned count = threadIdx.x;
  for (unsigned round = 0; round < meeting.rounds; ++round) {
    rows[round % 2][threadIdx.x] = count;
    __syncthreads();
    count = rows[round % 2][(threadIdx.x + 1) % block_threads] + 1;
  }
  hand_in(meeting, count, threadIdx.x, block_threads);
}

/// The blocks of a cluster read each other's shared memory.
__global__ void meet_in_cluster([[maybe_unused]] Meeting meeting) {
#if __CUDA_ARCH__ >= 900
  __shared__ std::array<unsigned, 2> rows;
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned* next = cluster.map_shared_rank(rows.data(), (blockIdx.x + 1) % gridDim.x);
  unsigned count = blockIdx.x;
  for (unsigned round = 0; round < meeting.rounds; ++round) {
    if (threadIdx.x == 0) rows[round % 2] = count;
    cluster.sync();
    count = next[round % 2] + 1;
  }
  cluster.sync();  // a block must not exit while another reads its shared memory
  hand_in(meeting, count, blockIdx.x, gridDim.x);
#endif
}

__global__ void meet_in_grid(Meeting meeting) {
  unsigned count = blockIdx.x;
  for (unsigned round = 0; round < meeting.rounds; ++round) {
    unsigned* row = meeting.board + (round % 2 * gridDim.x);
    if (threadIdx.x == 0) row[blockIdx.x] = count;
    cooperative_groups::this_grid().sync();
    count = row[(blockIdx.x + 1) % gridDim.x] + 1;
  }
  hand_in(meeting, count, blockIdx.x, gridDim.x);
}

/// Two blocks take turns. Without the fences, the flag could be seen before the count that it announces.
__global__ void meet_behind_fences(Meeting meeting) {
  volatile unsigned& flag = meeting.board[0];
  unsigned& count = meeting.board[warp_size];
  unsigned seen = 0;
  for (unsigned round = blockIdx.x; round < meeting.rounds; round += 2) {
    while (flag != round) {
    }
    __threadfence();
    seen = ++count;
    __threadfence();
    flag = round + 1;
  }
  meeting.results[blockIdx.x] = seen + 1 - blockIdx.x;
}

/// Measures an atomic's latency with one thread, whose every operation needs the result of the last.
template <bool shared>
__global__ void count_alone(Meeting meeting) {
  __shared__ unsigned own;
  own = 0;
  unsigned seen = 0;
  for (unsigned round = 0; round < meeting.rounds; ++round)
    seen = atomicMax(shared ? &own : meeting.board, seen + 1) + 1;
  *meeting.results = seen;
}

/// Additions to one address queue in the second-level cache.
__global__ void count_together(Meeting meeting) {
  for (unsigned round = 0; threadIdx.x == 0 && round < meeting.rounds; ++round) atomicAdd(meeting.board, 1);
  cooperative_groups::this_grid().sync();
  meeting.results[thread_index()] = *meeting.board / gridDim.x;
}

cudaLaunchAttribute cluster_of(unsigned blocks) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeClusterDimension;
  attribute.val.clusterDim = {blocks, 1, 1};
  return attribute;
}

}  // namespace

void synchronisation(ExperimentContext& experiment) {
  const unsigned blocks = experiment.info().multiprocessors;
  Array<unsigned> board(experiment.context, {2 * (blocks + warp_size)});
  const auto measure = [&](const char* label, void (*kernel)(Meeting), const runtime::LaunchShape& shape,
                           unsigned rounds, cudaLaunchAttribute attribute = {}, unsigned turns_a_round = 1) {
    Array<unsigned> results(experiment.context, {shape.blocks.x * shape.threads.x});
    const Sample seconds = checked_time(experiment, label, results, Constant<unsigned>{rounds}, [&] {
      experiment.gpu().zero(board.data(), board.size());
      runtime::launch_on(experiment.gpu().stream(), attribute, kernel, shape,
                         {rounds, results.data(), board.data()});
    });
    return experiment.record(label, each_of(rounds * turns_a_round, seconds), nanoseconds);
  };
  constexpr unsigned many = 50'001;
  constexpr unsigned few = 2'002;
  measure("Ballot", meet_by_ballot, {1, warp_size}, many);
  const double warp = measure("Shuffle", meet_by_shuffle, {1, warp_size}, many);
  const double block =
      measure("Barrier, and a word through shared memory", meet_at_barrier, {1, block_threads}, many);
  if (attributes_of(meet_in_cluster).ptxVersion >= 90) {
    measure("Cluster barrier, and a word from another block", meet_in_cluster, {4, block_threads}, few,
            cluster_of(4));
  } else {
    experiment.note(
        "Clusters are not applicable: they need compute capability 9.0, in the card and the build.");
  }
  const double grid = measure("Grid barrier, and a word from another block", meet_in_grid,
                              {blocks, block_threads}, few, runtime::cooperative());
  measure("Flag between two blocks, with fences", meet_behind_fences, {2, 1}, few, runtime::cooperative());
  measure("Atomic in shared memory", count_alone<true>, {1, 1}, many);
  measure("Atomic in global memory", count_alone<false>, {1, 1}, few);
  measure("Atomics from all blocks on one word, each", count_together, {blocks, warp_size}, few,
          runtime::cooperative(), blocks);
  experiment.conclude("Passing a word on takes {} ns in a warp, {} in a block and {} across the grid.",
                      {warp, block, grid});
}

}  // namespace gridstride::probing
