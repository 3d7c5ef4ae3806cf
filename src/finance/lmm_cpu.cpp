#include <omp.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "finance/lmm_backends.hpp"
#include "finance/lmm_simd.hpp"

namespace gridstride::finance {
namespace {

/// About a tenth of a second of one core, in the units of Plan::cost().
constexpr double round_cost = 3e9;

template <class Real>
std::unique_ptr<TileRunner<Real>> make_runner(runtime::InstructionSet set, const Program<Real>& program,
                                              std::int64_t paths) {
  using enum runtime::InstructionSet;
  if (set == avx512) return simd_entry<avx512>(program, paths);
  return set == avx2 ? simd_entry<avx2>(program, paths) : simd_entry<sse2>(program, paths);
}

}  // namespace

template <class Real>
void simulate_on_cpu(const runtime::Resources& cpu, const Plan<Real>& plan, std::int64_t paths,
                     const ProgressCallback& progress, parallel::BatchSums& sums, Real* samples) {
  const Program<Real> program = plan.program([](const auto& table) { return table.data(); });
  const int threads = static_cast<int>(std::min<std::int64_t>({cpu.threads, parallel::batch_count, paths}));
  std::vector<std::unique_ptr<TileRunner<Real>>> runners(threads);
  for (auto& runner : runners) runner = make_runner(cpu.instruction_set, program, paths);

  const auto tiles_each = static_cast<std::int64_t>(round_cost / (plan.cost() * parallel::tile_paths)) + 1;
  sums.run_rounds(paths, tiles_each * threads, progress, [&](parallel::TileRange tiles) {
  // One thread takes all of a batch's tiles, in order.
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int batch = 0; batch < parallel::batch_count; ++batch) {
      for (std::int64_t k = tiles.offset_of(batch); k < tiles.count; k += parallel::batch_count) {
        runners[omp_get_thread_num()]->run(tiles.first + k, sums.batch(batch), samples);
      }
    }
  });
}

template void simulate_on_cpu(const runtime::Resources&, const Plan<float>&, std::int64_t,
                              const ProgressCallback&, parallel::BatchSums&, float*);
template void simulate_on_cpu(const runtime::Resources&, const Plan<double>&, std::int64_t,
                              const ProgressCallback&, parallel::BatchSums&, double*);

}  // namespace gridstride::finance
