/// A thread is a path, and a warp takes tile after tile with no barrier between warps.
#include <algorithm>

#include "finance/equity/kernel/sweep.hpp"
#include "finance/equity/plan.hpp"
#include "montecarlo/gpu_tiles.hpp"
#include "montecarlo/warp_sums.cuh"

namespace gridstride::finance::equity {
namespace {

constexpr int block_warps = 4;

/// Blocks on a multiprocessor, which sets the registers that a thread may have: 80 at 6 and 128 at 4.
template <class Model, class Real>
constexpr int resident_blocks = (Model::parameters > 1 ? 4 : 6) * sizeof(float) / sizeof(Real);

template <class Real>
struct Workspace {
  /// [warp][value][lane], or null if the state is in shared memory.
  Real* state;
  /// [warp][draw][lane]
  Real* draws;
  /// The tiles that a warp takes at once, a power of two. Short ones would otherwise queue for the counter.
  unsigned share;
};

template <class Model, class Real>
__global__ void __launch_bounds__(block_warps* warp_size, (resident_blocks<Model, Real>))
    equity_kernel(const __grid_constant__ Program<Real> program,
                  const __grid_constant__ montecarlo::Round<Real> round,
                  const __grid_constant__ Workspace<Real> space) {
  extern __shared__ __align__(16) unsigned char shared[];  // NOLINT(*-avoid-c-arrays): CUDA has no other way
  const int lane = static_cast<int>(threadIdx.x);
  const std::size_t warp = (blockIdx.x * blockDim.y) + threadIdx.y;
  const int state_values = warp_size * program.state_size;
  Real* state = space.state != nullptr ? space.state + (warp * state_values)
                                       : reinterpret_cast<Real*>(shared) + (threadIdx.y * state_values);
  Real* draws = space.draws + (warp * warp_size * program.stored_draws);

  for (unsigned row = 0;; ++row) {
    if ((row & (space.share - 1)) == 0) row = montecarlo::take_rows(round.taken, space.share, lane);
    if (row >= round.tiles.count) return;
    const std::int64_t tile = round.tiles[row];
    montecarlo::WarpSums<Real> sink(round.rows + (std::size_t{row} * program.outputs), lane);
    sweep<Model>(program, {.first = montecarlo::path_of(tile, lane), .spacing = 0}, round.paths,
                 Column<Real>{state + lane}, Column<Real>{draws + lane}, sink);
  }
}

}  // namespace

template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, const montecarlo::Workload& work,
                     montecarlo::BatchSums& sums, Recording<Real> /*samples*/) {
  runtime::Scratch scratch(gpu);
  const runtime::GpuLimits& limits = gpu.limits();
  const Program<Real> program = plan.program([&](const auto& table) { return scratch.upload(table); });
  const auto [kernel, resident] = with_model<Real>(program, [&]<class Model>() {
    return std::pair(&equity_kernel<Model, Real>, resident_blocks<Model, Real>);
  });

  // The state goes on chip only if that costs no warps, and leaves the tables some cache.
  constexpr std::size_t value_bytes = warp_size * sizeof(Real);
  const int warps_each = std::min(block_warps, limits.warps_per_block);
  const std::size_t block_bytes = value_bytes * warps_each * program.state_size;
  const bool on_chip = resident * block_bytes <= limits.shared_bytes_per_block * 3 / 4;
  const std::int64_t affordable = montecarlo::affordable(
      limits, value_bytes * warps_each * (1 + program.state_size + program.stored_draws));
  const std::int64_t blocks = std::clamp<std::int64_t>(
      affordable, 1,
      std::min<std::int64_t>(limits.multiprocessors * resident,
                             divide_up<std::int64_t>(montecarlo::tile_count(work.paths), warps_each)));
  const std::int64_t warps = blocks * warps_each;

  const runtime::LaunchShape shape{.blocks = dim3(blocks),
                                   .threads = dim3(warp_size, warps_each),
                                   .shared_bytes = on_chip ? block_bytes : 0};
  const Workspace<Real> space{
      .state = on_chip ? nullptr : scratch.take<Real>(warps * warp_size * program.state_size),
      .draws = scratch.take<Real>(warps * warp_size * program.stored_draws),
      .share = plan.cost() < 2000 && montecarlo::tile_count(work.paths) > 64 * warps ? 8U : 1U};
  montecarlo::run_tiles_on_gpu<Real>(gpu, work, warps, sums, [&, kernel = kernel](const auto& round) {
    gpu.launch("simulating the share price", kernel, shape, program, round, space);
  });
}

template void simulate_on_gpu(runtime::Gpu&, const Plan<float>&, const montecarlo::Workload&,
                              montecarlo::BatchSums&, Recording<float>);
template void simulate_on_gpu(runtime::Gpu&, const Plan<double>&, const montecarlo::Workload&,
                              montecarlo::BatchSums&, Recording<double>);

}  // namespace gridstride::finance::equity
