/// Chooses how many warps of the rates kernel to keep on a GPU, and launches it.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "finance/rates/kernel/gpu_kernels.cuh"
#include "finance/rates/plan.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::finance::rates {
namespace {

/// One block on each multiprocessor, of as many warps as have room for their state.
struct Residency {
  int blocks;
  int warps;
  Kernel kernel;
};

/// Returns nothing if they do not fit.
template <class Real>
std::optional<Constants> constants_of([[maybe_unused]] const Plan<Real>& plan) {
  Constants copy{};
  if constexpr (sizeof(Real) == 4) {
    if (plan.constants().size() > copy.quads.size() || plan.panel_constants().size() > copy.panels.size())
      return std::nullopt;
    std::ranges::copy(plan.constants(), copy.quads.begin());
    std::ranges::copy(plan.panel_constants(), copy.panels.begin());
  }
  return copy;
}

template <class Real>
Residency choose_residency(const runtime::GpuLimits& limits, const Program<Real>& program, bool has_constants,
                           std::int64_t tiles) {
  // With fewer warps than this, leaving schedulers idle costs more than keeping the state in the caches.
  // Drift sums in memory need the chip most.
  const int factors = compiled_factors(program.factors, program.smile);
  const std::size_t fewest_on_chip = factors == any_factors ? 2 : 7;
  constexpr std::size_t value_bytes = warp_size * sizeof(Real);
  const std::size_t fitting =
      limits.shared_bytes_per_block / (value_bytes * (exchanged_values + program.state_size));
  const bool on_chip =
      fitting >= fewest_on_chip && (!copies_constants<Real>(Kernel::price, factors) || has_constants);
  Kernel kernel = program.greeks == Greeks::none ? Kernel::price : Kernel::greeks;
  if (!on_chip) kernel = Kernel::off_chip;

  const std::size_t global_values = 1 + program.history_size + (on_chip ? 0 : program.state_size);
  const std::int64_t affordable = montecarlo::affordable(limits, value_bytes * global_values);
  const std::int64_t wanted = std::clamp<std::int64_t>(affordable, 1, tiles);
  const std::int64_t blocks = std::min<std::int64_t>(limits.multiprocessors, wanted);
  const auto warps = std::min<std::int64_t>({max_warps<Real>(kernel, factors, program.smile),
                                             limits.warps_per_block, divide_up(wanted, blocks),
                                             on_chip ? static_cast<std::int64_t>(fitting) : wanted});
  return {static_cast<int>(blocks), static_cast<int>(warps), kernel};
}

}  // namespace

template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, montecarlo::Workload work,
                     montecarlo::BatchSums& sums, Recording<Real> samples) {
  runtime::Scratch scratch(gpu);
  const auto upload = [&](const auto& table) { return scratch.upload(table); };
  const Program<Real> program = plan.program(upload);
  const std::int64_t tiles = program.rule_sets * montecarlo::tile_count(work.paths);
  const std::optional<Constants> constants = constants_of(plan);
  const Residency residency = choose_residency(gpu.limits(), program, constants.has_value(), tiles);
  const bool on_chip = residency.kernel != Kernel::off_chip;
  KernelFunction<Real> kernel = nullptr;
  with_variant(program, [&]<class Variant>(Variant) {
    kernel =
        kernel_of<Real, Variant::factors, Variant::smile>(Variant::predictor_corrector, residency.kernel);
  });

  const std::int64_t warps = std::int64_t{residency.blocks} * residency.warps;
  const runtime::LaunchShape shape{.blocks = dim3(residency.blocks),
                                   .threads = dim3(warp_size, residency.warps),
                                   .shared_bytes = sizeof(Real) * warp_size * residency.warps *
                                                   (exchanged_values + (on_chip ? program.state_size : 0))};

  Workspace<Real> space{
      .history = scratch.take<Real>(warps * warp_size * program.history_size),
      .state = on_chip ? nullptr : scratch.take<Real>(warps * warp_size * program.state_size),
      .samples = samples};
  const bool bounded = !plan.fits().empty();
  const BoundTables bounds = bounded ? bound_tables(plan.stages(), plan.fits(), upload) : BoundTables{};
  if (bounded) work.recorded = program.sample_values;
  montecarlo::run_tiles_on_gpu<Real>(gpu, work, warps, sums, [&](const auto& round) {
    if (bounded) space.samples = {.samples = round.recorded, .first_tile = 0, .by_round = true};
    gpu.launch("simulating the market model", kernel, shape, program, round, space,
               constants.value_or(Constants{}));
    if (bounded) add_bounds_on_gpu(gpu, bounds, round.recorded, round);
  });
}

template void simulate_on_gpu(runtime::Gpu&, const Plan<float>&, montecarlo::Workload, montecarlo::BatchSums&,
                              Recording<float>);
template void simulate_on_gpu(runtime::Gpu&, const Plan<double>&, montecarlo::Workload,
                              montecarlo::BatchSums&, Recording<double>);

}  // namespace gridstride::finance::rates
