/// A thread is a path, and a warp takes tile after tile with no barrier between warps.
#include <algorithm>

#include "finance/assets/kernel/sweep.hpp"
#include "finance/assets/plan.hpp"
#include "montecarlo/gpu_tiles.hpp"
#include "montecarlo/warp_sums.cuh"

namespace gridstride::finance::assets {
namespace {

constexpr int block_warps = 4;

/// Blocks on a multiprocessor, which sets the registers that a thread may have: 64 at 8, 80 at 6 and 128
/// at 4. A path's memory is off chip, so more warps hide more of its latency, as long as nothing spills.
template <class Real>
constexpr int resident_blocks(Scope scope) {
  constexpr std::array<int, 4> in_f32{8, 8, 6, 4};
  return in_f32[static_cast<int>(scope)] * sizeof(float) / sizeof(Real);
}

/// `memory` is [warp][value][lane].
template <class Real, Scope scope>
__global__ void __launch_bounds__(block_warps* warp_size, resident_blocks<Real>(scope))
    assets_kernel(const __grid_constant__ Program<Real> program,
                  const __grid_constant__ montecarlo::Round<Real> round, Real* memory) {
  const int lane = static_cast<int>(threadIdx.x);
  const std::size_t warp = (blockIdx.x * blockDim.y) + threadIdx.y;
  const Column<Real> own{memory + (warp * warp_size * program.memory.size) + lane};
  Real* node_sums = nullptr;
  if constexpr (scope != Scope::price) {
    // NOLINTNEXTLINE(*-avoid-c-arrays): a shared array can have no constructor
    __shared__ __align__(16) Real on_chip[block_warps][node_count * node_columns];
    node_sums = cleared_node_sums(on_chip[threadIdx.y], 1, lane);
    for (int k = program.memory.seeds; k < program.memory.deviation_seeds; ++k) own[k] = 0;
  }

  for (;;) {
    const unsigned row = montecarlo::take_rows(round.taken, 1, lane);
    if (row >= round.tiles.count) return;
    montecarlo::WarpSums<Real> sink(round.rows + (std::size_t{row} * program.outputs), lane);
    const Path<Real> path(program, {.first = montecarlo::path_of(round.tiles[row], lane), .spacing = 0}, own);
    sweep<scope>(path, round.paths, node_sums, sink);
  }
}

/// In f64 the time goes to arithmetic, and one kernel serves every program.
template <class Real>
auto kernel_for([[maybe_unused]] Scope scope) {
  if constexpr (sizeof(Real) == 4) {
    if (scope == Scope::price) return &assets_kernel<Real, Scope::price>;
    if (scope == Scope::retraced) return &assets_kernel<Real, Scope::retraced>;
    if (scope == Scope::adjoint) return &assets_kernel<Real, Scope::adjoint>;
  }
  return &assets_kernel<Real, Scope::everything>;
}

}  // namespace

template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, const montecarlo::Workload& work,
                     montecarlo::BatchSums& sums, Recording<Real> /*samples*/) {
  runtime::Scratch scratch(gpu);
  const runtime::GpuLimits& limits = gpu.limits();
  const Program<Real> program = plan.program([&](const auto& table) { return scratch.upload(table); });
  const auto kernel = kernel_for<Real>(scope_of(program));

  const std::size_t warp_values = std::size_t{warp_size} * program.memory.size;
  const std::int64_t wanted = std::clamp<std::int64_t>(
      montecarlo::affordable(limits, warp_values * sizeof(Real)), 1, montecarlo::tile_count(work.paths));
  const auto warps_each =
      static_cast<int>(std::min<std::int64_t>({block_warps, limits.warps_per_block, wanted}));
  const std::int64_t blocks =
      std::min<std::int64_t>(gpu.resident_blocks(kernel, warp_size * warps_each), wanted / warps_each);
  const runtime::LaunchShape shape{dim3(blocks), dim3(warp_size, warps_each)};
  Real* memory = scratch.take<Real>(blocks * warps_each * warp_values);
  montecarlo::run_tiles_on_gpu<Real>(gpu, work, blocks * warps_each, sums, [&](const auto& round) {
    gpu.launch("simulating the assets", kernel, shape, program, round, memory);
  });
}

template void simulate_on_gpu(runtime::Gpu&, const Plan<float>&, const montecarlo::Workload&,
                              montecarlo::BatchSums&, Recording<float>);
template void simulate_on_gpu(runtime::Gpu&, const Plan<double>&, const montecarlo::Workload&,
                              montecarlo::BatchSums&, Recording<double>);

}  // namespace gridstride::finance::assets
