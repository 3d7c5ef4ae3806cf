/// The GPU back end: a thread is a path, and a warp takes tile after tile with no barrier between warps.
/// Several files instantiate it. They compile side by side, and a job waits for the driver to load only one
/// of them.
#pragma once

#include "finance/rates/kernel/gpu_kernels.cuh"
#include "finance/rates/kernel/sweeps.hpp"
#include "montecarlo/warp_sums.cuh"

namespace gridstride::finance::rates {

extern __shared__ __align__(
    16) unsigned char shared_memory[];  // NOLINT(*-c-arrays,*-non-const-global-variables)

/// The kernel for Greeks never records, and is faster without that code.
template <class Real, bool any_run>
struct RecordingSums : montecarlo::WarpSums<Real> {
  static constexpr bool may_lack_greeks = any_run;

  /// The address is found anew each time, so that the other paths keep no more than `row` in a register.
  __device__ void record(int index, Real value) const {
    recording.of(tiles[row], row, values)[(index * warp_size) + threadIdx.x] = value;
  }

  /// Returns an array of every lane's `values`, which lasts until the next call.
  __device__ const Quad<Real>* of_all_paths(const std::array<Real, 3>& values) const {
    Quad<Real>* all = reinterpret_cast<Quad<Real>*>(shared_memory) + (threadIdx.y * warp_size);
    __syncwarp();
    all[threadIdx.x] = {{values[0], values[1], values[2], 0}};
    __syncwarp();
    return all;
  }

  const Recording<Real>& recording;
  const montecarlo::TileRange& tiles;
  int values;
  unsigned row;
};

template <class Real, class Variant, Kernel kernel>
__global__ void __launch_bounds__(max_warps<Real>(kernel, Variant::factors, Variant::smile) * warp_size, 1)
    lmm_kernel(const __grid_constant__ Program<Real> program,
               const __grid_constant__ montecarlo::Round<Real> round,
               const __grid_constant__ Workspace<Real> space, const __grid_constant__ Constants copy) {
  using Sums = RecordingSums<Real, kernel != Kernel::greeks>;
  const int lane = static_cast<int>(threadIdx.x);
  const std::size_t warp = (blockIdx.x * blockDim.y) + threadIdx.y;
  const int state_values = warp_size * program.state_size;
  Real* on_chip = reinterpret_cast<Real*>(shared_memory) + (blockDim.y * warp_size * exchanged_values);
  Real* state = kernel == Kernel::off_chip ? space.state + (warp * state_values)
                                           : on_chip + (threadIdx.y * state_values);
  const bool greeks = kernel == Kernel::off_chip ? program.greeks != Greeks::none : kernel == Kernel::greeks;
  Real* history = space.history + (warp * warp_size * program.history_size);

  const Quad<Real>* constants = program.constants;
  const PanelConstants* panel_constants = program.panel_constants;
  if constexpr (copies_constants<Real>(kernel, Variant::factors)) {
    constants = copy.quads.data();
    panel_constants = copy.panels.data();
  }
  const unsigned sets = kernel == Kernel::price ? 1 : program.rule_sets;

  for (;;) {
    const unsigned task = montecarlo::take_rows(round.taken, 1, lane);
    const unsigned row = task / sets;
    if (row >= round.tiles.count) return;
    Sums sums{{round.rows + (std::size_t{task} * program.outputs), lane},
              space.samples,
              round.tiles,
              program.sample_values,
              row};
    const Path<Real, Sums> path{
        program,   {state + lane},  {history + lane},
        sums,      greeks,          Variant::smile,
        constants, panel_constants, program.payoffs.exercises + (task % sets * program.decisions)};
    const random::LanePaths paths{.first = montecarlo::path_of(round.tiles[row], lane), .spacing = 0};
    const Real value = sweep_forward<Variant>(path, paths, round.paths);
    if constexpr (kernel != Kernel::price) {
      if (greeks) sweep_back<Variant>(path, value);
    }
  }
}

template <class Real, int factors, bool smile>
KernelFunction<Real> kernel_of(bool predictor_corrector, Kernel kernel) {
  const auto of_variant = [&]<class Variant>(Variant) -> KernelFunction<Real> {
    if (kernel == Kernel::price) return lmm_kernel<Real, Variant, Kernel::price>;
    if (kernel == Kernel::greeks) return lmm_kernel<Real, Variant, Kernel::greeks>;
    return lmm_kernel<Real, Variant, Kernel::off_chip>;
  };
  return predictor_corrector ? of_variant(Variant<Real, factors, true, smile>{})
                             : of_variant(Variant<Real, factors, false, smile>{});
}

}  // namespace gridstride::finance::rates
