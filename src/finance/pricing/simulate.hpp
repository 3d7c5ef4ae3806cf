/// Runs a model's plan on the GPU or on the CPU.
#pragma once

#include <cstdint>

#include "finance/exercise/exercise_rule.hpp"
#include "montecarlo/cpu_tiles.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// What a plan is compiled for.
struct RunOptions {
  std::int64_t paths;
  Greeks greeks;
  bool on_gpu;
  /// Training paths record samples for fit_exercise_rules().
  bool training = false;
};

/// Makes one thread's runner. simd_runner.hpp defines it, and each model's kernel instantiates it for each
/// instruction set.
template <runtime::InstructionSet set, class Program, class Real>
std::unique_ptr<montecarlo::TileRunner> simd_entry(const Program& program, std::int64_t paths,
                                                   Recording<Real> samples);

/// Takes `sums` on to a plan's first `paths` paths, or fewer if `progress` says to stop. A plan for training
/// also fills `samples` with the tiles that `sums` keeps to, in the device's own memory.
template <template <class> class Plan, class Real>
void simulate(const runtime::Resources& resources, const Plan<Real>& plan, std::int64_t paths,
              const ProgressCallback& progress, montecarlo::BatchSums& sums, Real* samples = nullptr) {
  const Recording<Real> recording{samples, sums.first_tile()};
  const montecarlo::Workload work{paths, plan.cost(), progress};
  if constexpr (GRIDSTRIDE_CUDA) {
    if (resources.gpu) return simulate_on_gpu(*resources.gpu, plan, work, sums, recording);
  }
  const auto program = plan.program([](const auto& table) { return table.data(); });
  montecarlo::run_tiles_on_cpu(resources.threads, work, sums, [&] {
    return runtime::dispatch(resources.instruction_set, [&]<runtime::InstructionSet set>() {
      return simd_entry<set>(program, paths, recording);
    });
  });
}

}  // namespace gridstride::finance
