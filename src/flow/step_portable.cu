/// The CPU loops and GPU kernels for step.hpp and tally.hpp. Sums run over each column and then over the
/// columns, in an order that depends on the grid but not on the number of ranks.
#include "flow/step.hpp"
#include "flow/tally.hpp"
#include "runtime/ranks.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

#ifdef __CUDACC__
#include "runtime/gpu.hpp"
#endif

namespace gridstride::flow {
namespace {

GS_INLINE bool takes_part(const System& system, int member, bool after_step) {
  return !after_step || system.clocks[member].running();
}

GS_INLINE void close(const System& system, int member, const Sums& sums, bool after_step) {
  Clock clock = system.clocks[member];
  after_step ? clock.tick(system.control, sums) : clock.open(sums);
  system.clocks[member] = clock;
}

GS_INLINE Sums& column_sums(const System& system, int member, int mx) {
  return system.column_sums[(std::int64_t{mx} * system.modes.members) + member];
}

template <class Body>
void share_columns(int threads, const Modes& modes, const Body& body) {
  const auto grain = divide_up<std::int64_t>(runtime::light_grain / 4, modes.height());
  runtime::share_out(threads, std::int64_t{modes.members} * modes.own_columns, grain,
                     [&](std::int64_t k, std::int64_t end) {
                       for (; k < end; ++k)
                         body(static_cast<int>(k / modes.own_columns),
                              modes.first_column + static_cast<int>(k % modes.own_columns));
                     });
}

template <class Real, int stage, int layers>
void stage_on_cpu(int threads, const System& shared) {
  share_columns(threads, shared.modes, [&](int member, int mx) {
    const System system = shared;  // a local, which no store can alias
    for (int field = 0; field < system.modes.fields && system.clocks[member].running(); ++field) {
      const Stage<Real, stage, layers> update(system, member, field, mx);
      for (int my = -system.modes.reach_y(); my <= system.modes.reach_y(); ++my) update(my);
    }
  });
}

template <class Real, bool geostrophic>
void tally_on_cpu(int threads, runtime::Ranks& ranks, const System& shared, bool after_step) {
  const Modes& modes = shared.modes;
  share_columns(threads, modes, [&](int member, int mx) {
    if (!takes_part(shared, member, after_step)) return;
    const System system = shared;
    const Tally<Real, geostrophic> tally(system, member, mx, after_step);
    Sums sums;
    for (int my = -modes.reach_y(); my <= modes.reach_y(); ++my) tally(my, sums);
    column_sums(system, member, mx) = sums;
  });
  ranks.share(shared.column_sums, modes.members * sizeof(Sums), ranks.split(modes.columns()));
  for (int member = 0; member < modes.members; ++member) {
    if (!takes_part(shared, member, after_step)) continue;
    Sums sums;
    for (int mx = 0; mx < modes.columns(); ++mx) {
      for (int k = 0; k < Sums::count; ++k) sums.all[k] += column_sums(shared, member, mx).all[k];
    }
    close(shared, member, sums, after_step);
  }
}

#ifdef __CUDACC__
constexpr int column_threads = 256;
constexpr int column_warps = column_threads / warp_size;
/// The number of a column's modes that one block of stage_kernel updates.
constexpr int stretch = 2 * column_threads;

template <class Real, int stage, int layers>
__global__ void __launch_bounds__(column_threads) stage_kernel(const __grid_constant__ System system) {
  const Modes& modes = system.modes;
  const auto member = static_cast<int>(blockIdx.z);
  if (!system.clocks[member].running()) return;
  const auto line = static_cast<int>(blockIdx.y);
  const Stage<Real, stage, layers> update(system, member, line / modes.own_columns,
                                          modes.first_column + (line % modes.own_columns));
  const int first = static_cast<int>(blockIdx.x * stretch) - modes.origin();
  // The padding is zero and stays so. Writing it too fills every sector.
  const int end = min(first + stretch, modes.pitch() - modes.origin());
  for (int my = first + static_cast<int>(threadIdx.x); my < end; my += static_cast<int>(blockDim.x))
    update(my);
}

/// Adds up `sums` over the block, and leaves the total in thread 0.
__device__ __forceinline__ void add_over_block(Sums& sums) {
  __shared__ std::array<std::array<double, Sums::count>, column_warps> of_warp;
  GS_UNROLL
  for (int k = 0; k < Sums::count; ++k) {
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
      sums.all[k] += __shfl_down_sync(~0U, sums.all[k], distance);
  }
  if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = sums.all;
  __syncthreads();
  for (unsigned warp = 1; warp < blockDim.x / warp_size && threadIdx.x == 0; ++warp) {
    GS_UNROLL
    for (int k = 0; k < Sums::count; ++k) sums.all[k] += of_warp[warp][k];
  }
}

template <class Real, bool geostrophic>
__global__ void __launch_bounds__(column_threads)
    tally_kernel(const __grid_constant__ System system, bool after_step) {
  const auto member = static_cast<int>(blockIdx.y);
  if (!takes_part(system, member, after_step)) return;
  const int mx = system.modes.first_column + static_cast<int>(blockIdx.x);
  const Tally<Real, geostrophic> tally(system, member, mx, after_step);
  const int reach = system.modes.reach_y();
  Sums sums;
  for (int my = static_cast<int>(threadIdx.x) - reach; my <= reach; my += static_cast<int>(blockDim.x))
    tally(my, sums);
  add_over_block(sums);
  if (threadIdx.x == 0) column_sums(system, member, mx) = sums;
}

__global__ void __launch_bounds__(column_threads)
    clock_kernel(const __grid_constant__ System system, bool after_step) {
  const auto member = static_cast<int>(blockIdx.x);
  if (!takes_part(system, member, after_step)) return;
  const unsigned columns = system.modes.columns();
  Sums sums;
  for (unsigned mx = threadIdx.x; mx < columns; mx += blockDim.x) {
    GS_UNROLL
    for (int k = 0; k < Sums::count; ++k)
      sums.all[k] += column_sums(system, member, static_cast<int>(mx)).all[k];
  }
  add_over_block(sums);
  if (threadIdx.x == 0) close(system, member, sums, after_step);
}

unsigned threads_for(int count) {
  return std::min(round_up(count, warp_size), column_threads);
}

template <class Real, int stage, int layers>
void stage_on_gpu(runtime::Gpu& gpu, const System& system) {
  const Modes& modes = system.modes;
  const dim3 blocks(runtime::blocks_for(modes.pitch(), stretch), modes.own_columns * modes.fields,
                    modes.members);
  if (modes.own_columns == 0) return;
  gpu.launch("finishing a stage", stage_kernel<Real, stage, layers>, {blocks, threads_for(modes.pitch())},
             system);
}

template <class Real, bool geostrophic>
void tally_on_gpu(runtime::Gpu& gpu, runtime::Ranks& ranks, const System& system, bool after_step) {
  const Modes& modes = system.modes;
  if (modes.own_columns > 0) {
    gpu.launch(
        "summing columns", tally_kernel<Real, geostrophic>,
        {dim3(modes.own_columns, modes.members), std::min(threads_for(divide_up(modes.height(), 2)), 128U)},
        system, after_step);
  }
  if (!ranks.alone()) {
    std::vector<Sums> all(std::int64_t{modes.columns()} * modes.members);
    const std::int64_t first = std::int64_t{modes.first_column} * modes.members;
    gpu.download(system.column_sums + first,
                 std::span(all).subspan(first, std::int64_t{modes.own_columns} * modes.members));
    ranks.share(all.data(), modes.members * sizeof(Sums), ranks.split(modes.columns()));
    gpu.copy(system.column_sums, all.data(), all.size() * sizeof(Sums));
  }
  gpu.launch("keeping time", clock_kernel, {dim3(modes.members), threads_for(modes.columns())}, system,
             after_step);
}
#endif

template <class Real, bool geostrophic>
void run_tally(const runtime::Resources& resources, const System& system, bool after_step) {
#ifdef __CUDACC__
  if (resources.gpu)
    return tally_on_gpu<Real, geostrophic>(*resources.gpu, *resources.ranks, system, after_step);
#endif
  return tally_on_cpu<Real, geostrophic>(resources.threads, *resources.ranks, system, after_step);
}

void tally(Context& context, const System& system, bool after_step) {
  const bool geostrophic = system.modes.carries_more || system.vertical.stretching != 0;
  with_real(system.real, [&]<class Real>() {
    (geostrophic ? run_tally<Real, true> : run_tally<Real, false>)(context.resources(), system, after_step);
  });
}

template <class Real, int layers, int stage = 1>
void run_stage(const runtime::Resources& resources, const System& system, int wanted) {
  if constexpr (stage < 4) {
    if (wanted > stage) return run_stage<Real, layers, stage + 1>(resources, system, wanted);
  }
#ifdef __CUDACC__
  if (resources.gpu) return stage_on_gpu<Real, stage, layers>(*resources.gpu, system);
#endif
  return stage_on_cpu<Real, stage, layers>(resources.threads, system);
}

}  // namespace

void finish_stage(Context& context, const System& system, int stage) {
  with_real(system.real, [&]<class Real>() {
    (system.modes.layers == 1 ? run_stage<Real, 1> : run_stage<Real, 2>)(context.resources(), system, stage);
  });
}

void finish_step(Context& context, const System& system) {
  tally(context, system, true);
}

void open_clocks(Context& context, const System& system) {
  tally(context, system, false);
}

}  // namespace gridstride::flow
