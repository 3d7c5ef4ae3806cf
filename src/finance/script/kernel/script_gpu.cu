/// Runs a plan on a GPU, by a kernel that is compiled for it or else by the interpreter.
#include <algorithm>

#include "finance/script/kernel/interpreter.hpp"
#include "finance/script/kernel/warps.cuh"
#include "finance/script/plan.hpp"
#include "montecarlo/gpu_tiles.hpp"
#include "runtime/compiled_kernel.hpp"

namespace gridstride::finance::script {
namespace {

/// Its warps mostly wait for loads, so it gives up registers for more of them.
template <class Real>
__global__ void __launch_bounds__(block_warps* warp_size, sizeof(Real) == 4 ? 8 : 4)
    interpreter_kernel(const __grid_constant__ Launch<Real> launch) {
  each_tile<false>(launch, [](const auto& path) { interpret(std::array{path}); });
}

/// Returns the shared memory that a warp takes for its sums by node, which is none if they do not fit.
template <class Real>
std::size_t shared_bytes(const runtime::GpuLimits& limits, const Listing& listing) {
  constexpr std::size_t most = std::size_t{32} << 10U;  // any more would leave too few warps
  const std::size_t bytes = sizeof(Real) * listing.node_sets * node_count * node_columns;
  return bytes <= std::min(most, limits.shared_bytes_per_block) ? bytes : 0;
}

/// Returns null if the plan is to be interpreted.
template <class Real>
std::shared_ptr<const runtime::CompiledKernel> compiled_kernel(runtime::Gpu& gpu, const Plan<Real>& plan,
                                                               const KernelOptions& options,
                                                               std::int64_t tiles) {
  Routine& routine = plan.routine();
  if (routine.listing.has_routines()) return nullptr;
  if (!routine.kernel) routine.kernel = write_kernel(routine.listing, options);
  if (routine.kernel->source.empty()) {
    routine.warning = "the scripts have too much that does not repeat to be compiled";
    return nullptr;
  }
  // An instruction takes the interpreter this long, for up to 32 warps on each multiprocessor.
  constexpr double seconds_each = 2e-7;
  const double waves = std::max(1.0, static_cast<double>(tiles) / (32 * gpu.limits().multiprocessors));
  const double seconds = seconds_each * waves * static_cast<double>(routine.listing.nodes.size());
  return runtime::kernel_for(gpu, {routine.kernel->source, kernel_headers(), kernel_name}, seconds,
                             plan.patience(), routine.warning);
}

template <class Real>
Launch<Real> compiled_launch(runtime::Scratch& scratch, const Plan<Real>& plan, const CudaKernel& kernel) {
  const auto number = [&](int position) { return plan.numbers()[position]; };
  std::vector<Real> reals(kernel.reals.size());
  std::ranges::transform(kernel.reals, reals.begin(), number);
  Launch<Real> launch{.program = plan.bare_program([&](const auto& table) { return scratch.upload(table); }),

                      .integers = scratch.upload(kernel.integers),
                      .reals = scratch.upload(reals)};
  launch.program.memory_size = kernel.memory_size;
  std::ranges::transform(kernel.fixed, launch.fixed.begin(), number);
  return launch;
}

}  // namespace

template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, const montecarlo::Workload& work,
                     montecarlo::BatchSums& sums, Recording<Real> samples) {
  runtime::Scratch scratch(gpu);
  const runtime::GpuLimits& limits = gpu.limits();
  const std::int64_t tiles = montecarlo::tile_count(work.paths);
  const std::size_t on_chip = shared_bytes<Real>(limits, plan.routine().listing);
  const auto compiled =
      compiled_kernel(gpu, plan, {sizeof(Real), plan.stores_draws(), on_chip > 0, plan.first_place()}, tiles);
  Launch<Real> launch =
      compiled
          ? compiled_launch(scratch, plan, *plan.routine().kernel)  // NOLINT(*-unchecked-optional-access)
          : Launch<Real>{.program = plan.program([&](const auto& table) { return scratch.upload(table); })};

  const std::size_t warp_bytes = compiled ? on_chip : 0;
  const std::size_t warp_values = std::size_t{warp_size} * std::max(launch.program.memory_size, 1);
  // Routines keep a whole curve for every step, and their time goes down with the warps that fit.
  const std::size_t bytes = warp_values * sizeof(Real);
  const std::int64_t fitting = plan.routine().listing.has_routines()
                                   ? static_cast<std::int64_t>(limits.scratch_bytes / 8 * 5 / bytes)
                                   : montecarlo::affordable(limits, bytes);
  const std::int64_t wanted = std::clamp<std::int64_t>(fitting, 1, tiles);
  // Blocks of one warp spread a few tiles over the most multiprocessors.
  constexpr std::size_t plain_shared_bytes = std::size_t{48} << 10U;
  const bool single = wanted < 8 * limits.multiprocessors ||
                      block_warps * warp_bytes > std::min(plain_shared_bytes, limits.shared_bytes_per_block);
  const int warps_each = single ? 1 : std::min(block_warps, limits.warps_per_block);
  const int resident = compiled
                           ? compiled->resident_blocks(gpu, warp_size * warps_each, warps_each * warp_bytes)
                           : gpu.resident_blocks(interpreter_kernel<Real>, warp_size * warps_each);
  const std::int64_t blocks = std::min<std::int64_t>(resident, wanted / warps_each);
  const runtime::LaunchShape shape{dim3(blocks), dim3(warp_size, warps_each), warps_each * warp_bytes};
  launch.memory = scratch.take<Real>(blocks * warps_each * warp_values);
  const std::size_t recorded =
      sums.kept_to().value_or(Slab{}).count * warp_size * launch.program.sample_values;
  launch.samples = scratch.take<Real>(recorded);
  montecarlo::run_tiles_on_gpu<Real>(gpu, work, blocks * warps_each, sums, [&](const auto& round) {
    launch.tiles = round.tiles;
    launch.paths = round.paths;
    launch.taken = round.taken;
    launch.rows = round.rows;
    if (compiled) return compiled->launch(gpu, "running scripts", shape, &launch);
    gpu.launch("interpreting scripts", interpreter_kernel<Real>, shape, launch);
  });
  if (recorded > 0) gpu.download(launch.samples, std::span(samples.samples, recorded));
}

template void simulate_on_gpu(runtime::Gpu&, const Plan<float>&, const montecarlo::Workload&,
                              montecarlo::BatchSums&, Recording<float>);
template void simulate_on_gpu(runtime::Gpu&, const Plan<double>&, const montecarlo::Workload&,
                              montecarlo::BatchSums&, Recording<double>);

}  // namespace gridstride::finance::script
