#include "finance/equity/backends.hpp"

#include "finance/equity/equity_simd.hpp"

namespace gridstride::finance::equity {

template <class Real>
void simulate(const runtime::Resources& resources, const Plan<Real>& plan, std::int64_t paths,
              const ProgressCallback& progress, parallel::BatchSums& sums, Real* samples) {
  if constexpr (GRIDSTRIDE_CUDA) {
    if (resources.gpu) return simulate_on_gpu(*resources.gpu, plan, paths, progress, sums, samples);
  }
  const Program<Real> program = plan.program([](const auto& table) { return table.data(); });
  parallel::run_tiles_on_cpu(resources.threads, {paths, plan.cost(), progress}, sums, [&] {
    return runtime::dispatch(resources.instruction_set, [&]<runtime::InstructionSet set>() {
      return simd_entry<set>(program, paths, samples);
    });
  });
}

template void simulate(const runtime::Resources&, const Plan<float>&, std::int64_t, const ProgressCallback&,
                       parallel::BatchSums&, float*);
template void simulate(const runtime::Resources&, const Plan<double>&, std::int64_t, const ProgressCallback&,
                       parallel::BatchSums&, double*);

}  // namespace gridstride::finance::equity
