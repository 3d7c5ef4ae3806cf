#include "gridstride/device/integrate.hpp"

#include "core/require.hpp"
#include "integration/integrand_simd.hpp"
#include "montecarlo/stopping_rule.hpp"
#include "random/draw_tables.hpp"
#include "runtime/ranks.hpp"
#include "runtime/resources.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/trace.hpp"

#if GRIDSTRIDE_CUDA
#include "montecarlo/gpu_tiles.hpp"
#endif

namespace gridstride::detail {
namespace {

struct SobolTables {
  std::vector<random::SobolDimension> dimensions;
  std::vector<random::Scramble> scrambles;
};

void run_on_cpu(const runtime::Resources& cpu, const Integrand& integrand, std::uint64_t seed,
                const SobolTables& sobol, const montecarlo::Workload& work, montecarlo::BatchSums& sums) {
  const SampleSource source{random::PhiloxKey(seed), work.paths,
                            sobol.dimensions.empty() ? nullptr : sobol.dimensions.data(),
                            sobol.scrambles.data()};
  montecarlo::run_tiles_on_cpu(cpu.threads, work, sums, [&] {
    return runtime::dispatch(cpu.instruction_set, [&]<runtime::InstructionSet set>() {
      return integration::simd_entry<set>(integrand, source);
    });
  });
}

#if GRIDSTRIDE_CUDA
void run_on_gpu(runtime::Gpu& gpu, const Integrand& integrand, std::uint64_t seed, const SobolTables& sobol,
                const montecarlo::Workload& work, montecarlo::BatchSums& sums) {
  runtime::Scratch scratch(gpu);
  SampleSource source{random::PhiloxKey(seed), work.paths, scratch.upload(sobol.dimensions),
                      scratch.upload(sobol.scrambles)};
  const std::int64_t warps = std::int64_t{gpu.limits().multiprocessors} * gpu.limits().warps_per_block;
  montecarlo::run_tiles_on_gpu<double>(gpu, work, warps, sums, [&](montecarlo::Round<double> round) {
    std::array<void*, 4> arguments{integrand.function, &source, &round.tiles,
                                   static_cast<void*>(&round.rows)};
    gpu.launch("integrating", integrand.kernel,
               {.blocks = dim3(divide_up<std::int64_t>(round.tiles.count, integrand_block_warps)),
                .threads = dim3(warp_size, integrand_block_warps)},
               arguments.data());
  });
}
#endif

Integral integrate_on_rank(Context& context, const Integrand& integrand, const Integration& integration) {
  const runtime::TraceRange range("gridstride::integrate");
  const runtime::Stopwatch stopwatch;
  const runtime::Resources& resources = context.resources();
  const Simulation simulation{
      .paths = integration.samples, .sampler = integration.sampler, .target_error = integration.target_error};
  const auto goal = montecarlo::StoppingRule::of(
      simulation, located("samples", [&] { return random::checked_paths(simulation, 0, 0); }));
  const int dimensions = integration.sampler == Sampler::sobol ? integrand.layout.dimensions : 0;
  const SobolTables sobol{random::sobol_dimensions(dimensions),
                          random::sobol_scrambles(integration.seed, dimensions)};
  const bool on_card = resources.gpu && integrand.kernel != nullptr;

  montecarlo::BatchSums sums(1, random::replications(simulation), integrand.layout.tile_size());
  sums.share_among(*resources.ranks);
  const auto advance = [&](std::int64_t samples, const ProgressCallback& progress) {
    const montecarlo::Workload work{samples, 40.0 * integrand.layout.dimensions, progress, true};
#if GRIDSTRIDE_CUDA
    if (on_card) run_on_gpu(*resources.gpu, integrand, integration.seed, sobol, work, sums);
#endif
    if (!on_card) run_on_cpu(resources, integrand, integration.seed, sobol, work, sums);
  };
  const auto measure = [&] {
    try {
      return sums.estimates()[0];
    } catch (const RunError&) {
      throw RunError("the integrand gave NaN or an infinity, or values too large to sum");
    }
  };
  const bool finished =
      run_until_stopped(goal, sums, resources.ranks->agreed(integration.progress), advance, measure);
  Integral integral{measure(),
                    {.device = on_card || !resources.gpu ? "" : "cpu",
                     .paths = sums.paths(),
                     .partial = !finished,
                     .seconds = stopwatch.seconds()},
                    {}};
  montecarlo::warn_if_missed(integration.target_error, integral, integral.run, integral.warnings);
  return integral;
}

}  // namespace

Integral integrate(Context& context, const Integrand& integrand, const Integration& integration) {
  return runtime::run_on_all_ranks(
      context, [&](Context& own) { return integrate_on_rank(own, integrand, integration); });
}

}  // namespace gridstride::detail
