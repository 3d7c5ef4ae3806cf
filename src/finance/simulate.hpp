#pragma once

#include <cstdint>

#include "finance/exercise_rule.hpp"
#include "parallel/cpu_tiles.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// Takes `sums` on to a plan's first `paths` paths, or fewer if `progress` says to stop. A plan for training
/// also fills `samples` with the tiles that `sums` keeps to, in the back end's own memory. The plan's
/// namespace has its simulate_on_gpu() and simd_entry().
template <template <class> class Plan, class Real>
void simulate(const runtime::Resources& resources, const Plan<Real>& plan, std::int64_t paths,
              const ProgressCallback& progress, parallel::BatchSums& sums, Real* samples = nullptr) {
  const Recording<Real> recording{samples, sums.first_tile()};
  if constexpr (GRIDSTRIDE_CUDA) {
    if (resources.gpu) return simulate_on_gpu(*resources.gpu, plan, paths, progress, sums, recording);
  }
  const auto program = plan.program([](const auto& table) { return table.data(); });
  parallel::run_tiles_on_cpu(resources.threads, {paths, plan.cost(), progress}, sums, [&] {
    return runtime::dispatch(resources.instruction_set, [&]<runtime::InstructionSet set>() {
      return simd_entry<set>(program, paths, recording);
    });
  });
}

}  // namespace gridstride::finance
