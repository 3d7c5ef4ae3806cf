/// The GPU back end: a thread is a path, and a warp takes tile after tile with no barrier between warps.
/// rates_gpu_f32.cu and rates_gpu_f64.cu instantiate it, so that the two compile side by side.
#pragma once

#include <algorithm>
#include <cstdint>

#include "finance/rates/kernel/sweeps.hpp"
#include "finance/rates/plan.hpp"
#include "montecarlo/gpu_tiles.hpp"
#include "montecarlo/warp_sums.cuh"
#include "runtime/gpu.hpp"

namespace gridstride::finance::rates {

template <class Real>
struct Workspace {
  /// [warp][value][lane]
  Real* history;
  /// The same, or null if the state is in shared memory.
  Real* state;
  Recording<Real> samples;
};

/// The kernel for Greeks never records, and is faster without that code.
template <class Real, bool records>
struct RecordingSums : montecarlo::WarpSums<Real> {
  static constexpr bool may_record = records;

  /// The address is found anew each time, so that the other paths keep no more than `row` in a register.
  __device__ void record(int index, Real value) const {
    recording.of(tiles[row], row, values)[(index * warp_size) + threadIdx.x] = value;
  }

  const Recording<Real>& recording;
  const montecarlo::TileRange& tiles;
  int values;
  unsigned row;
};

/// The price has its own kernel, which needs fewer registers. State that is off chip has one for both,
/// because code that knows its state to be in shared memory is a fifth faster.
enum class Kernel { price, greeks, off_chip };

/// The most warps in a block, which sets the registers a thread may have: 128 at 16 warps and 168 at 12. With
/// Greeks, shared memory holds no more than 11 warps of 80 forwards anyway.
template <class Real>
constexpr int max_warps(Kernel kernel) {
  if (sizeof(Real) == 8) return kernel == Kernel::price ? 12 : 8;
  return kernel == Kernel::price ? 16 : 12;
}

template <class Real, class Variant, Kernel kernel>
__global__ void __launch_bounds__(max_warps<Real>(kernel) * warp_size, 1)
    lmm_kernel(const __grid_constant__ Program<Real> program,
               const __grid_constant__ montecarlo::Round<Real> round,
               const __grid_constant__ Workspace<Real> space) {
  using Sums = RecordingSums<Real, kernel != Kernel::greeks>;
  extern __shared__ __align__(16) unsigned char shared[];  // NOLINT(*-c-arrays)
  const int lane = static_cast<int>(threadIdx.x);
  const std::size_t warp = (blockIdx.x * blockDim.y) + threadIdx.y;
  const int state_values = warp_size * program.state_size;
  Real* state = kernel == Kernel::off_chip ? space.state + (warp * state_values)
                                           : reinterpret_cast<Real*>(shared) + (threadIdx.y * state_values);
  const bool greeks = kernel != Kernel::price && program.greeks != Greeks::none;
  Real* history = space.history + (warp * warp_size * program.history_size);

  for (;;) {
    const unsigned row = montecarlo::take_rows(round.taken, 1, lane);
    if (row >= round.tiles.count) return;
    Sums sums{{round.rows + (std::size_t{row} * program.outputs), lane},
              space.samples,
              round.tiles,
              program.sample_values,
              row};
    const Path<Real, Sums> path(program, {state + lane}, {history + lane}, sums);
    const random::LanePaths paths{.first = montecarlo::path_of(round.tiles[row], lane), .spacing = 0};
    sweep_forward<Variant>(path, paths, round.paths, greeks);
    if constexpr (kernel != Kernel::price) {
      if (greeks) sweep_back<Variant>(path);
    }
  }
}

/// One block on each multiprocessor, of as many warps as have room for their state.
struct Residency {
  int blocks;
  int warps;
  Kernel kernel;
};

template <class Real>
Residency choose_residency(const runtime::GpuLimits& limits, const Program<Real>& program,
                           std::int64_t tiles) {
  // With fewer warps than this, leaving schedulers idle costs more than keeping the state in the caches.
  // Drift sums in memory need the chip most, and blocks of dated payoffs need the warps most.
  std::size_t fewest_on_chip = program.block_count > 100 ? 8 : 4;
  if (compiled_factors(program.draws.factors) == any_factors) fewest_on_chip = 2;
  constexpr std::size_t value_bytes = warp_size * sizeof(Real);
  const std::size_t fitting = limits.shared_bytes_per_block / (value_bytes * program.state_size);
  const bool on_chip = fitting >= fewest_on_chip;
  Kernel kernel = program.greeks == Greeks::none ? Kernel::price : Kernel::greeks;
  if (!on_chip) kernel = Kernel::off_chip;

  const std::size_t global_values = 1 + program.history_size + (on_chip ? 0 : program.state_size);
  const std::int64_t affordable = montecarlo::affordable(limits, value_bytes * global_values);
  const std::int64_t wanted = std::clamp<std::int64_t>(affordable, 1, tiles);
  const std::int64_t blocks = std::min<std::int64_t>(limits.multiprocessors, wanted);
  const auto warps =
      std::min<std::int64_t>({max_warps<Real>(kernel), limits.warps_per_block, divide_up(wanted, blocks),
                              on_chip ? static_cast<std::int64_t>(fitting) : wanted});
  return {static_cast<int>(blocks), static_cast<int>(warps), kernel};
}

template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, montecarlo::Workload work,
                     montecarlo::BatchSums& sums, Recording<Real> samples) {
  runtime::Scratch scratch(gpu);
  const auto upload = [&](const auto& table) { return scratch.upload(table); };
  const Program<Real> program = plan.program(upload);
  const std::int64_t tiles = montecarlo::tile_count(work.paths);
  const Residency residency = choose_residency(gpu.limits(), program, tiles);
  const bool on_chip = residency.kernel != Kernel::off_chip;
  void (*kernel)(Program<Real>, montecarlo::Round<Real>, Workspace<Real>) = nullptr;
  with_variant(program, [&]<class Variant>(Variant) {
    if (residency.kernel == Kernel::price) kernel = lmm_kernel<Real, Variant, Kernel::price>;
    if (residency.kernel == Kernel::greeks) kernel = lmm_kernel<Real, Variant, Kernel::greeks>;
    if (residency.kernel == Kernel::off_chip) kernel = lmm_kernel<Real, Variant, Kernel::off_chip>;
  });

  const std::int64_t warps = std::int64_t{residency.blocks} * residency.warps;
  const runtime::LaunchShape shape{
      .blocks = dim3(residency.blocks),
      .threads = dim3(warp_size, residency.warps),
      .shared_bytes = on_chip ? sizeof(Real) * warp_size * residency.warps * program.state_size : 0};

  Workspace<Real> space{
      .history = scratch.take<Real>(warps * warp_size * program.history_size),
      .state = on_chip ? nullptr : scratch.take<Real>(warps * warp_size * program.state_size),
      .samples = samples};
  const bool bounded = !plan.fits().empty();
  const BoundTables bounds = bounded ? bound_tables(plan.stages(), plan.fits(), upload) : BoundTables{};
  if (bounded) work.recorded = program.sample_values;
  montecarlo::run_tiles_on_gpu<Real>(gpu, work, warps, sums, [&](const auto& round) {
    if (bounded) space.samples = {.samples = round.recorded, .first_tile = 0, .by_round = true};
    gpu.launch("simulating the market model", kernel, shape, program, round, space);
    if (bounded) add_bounds_on_gpu(gpu, bounds, round.recorded, round);
  });
}

}  // namespace gridstride::finance::rates
