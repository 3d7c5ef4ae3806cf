/// Runs a model's plan on the GPU or on the CPU.
#pragma once

#include <cstdint>

#include "finance/exercise/bounds.hpp"
#include "montecarlo/cpu_tiles.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// What a plan is compiled for.
struct RunOptions {
  std::int64_t paths = 0;
  Greeks greeks = Greeks::none;
  bool on_gpu = false;
  /// Whether trades with early exercise get their bounds. A pass that is only for Greeks does without.
  bool bounds = false;
  /// Whether the paths follow the Brownian motions of those with half the step (random::Draws::merged).
  bool merged_draws = false;
  /// Whether each path is run under the rules from each quarter of the training paths, in place of those from
  /// all. The outputs for one quarter then follow those for another.
  bool quarter_rules = false;
};

/// Makes one thread's runner. simd_runner.hpp defines it, and each model's kernel instantiates it for each
/// instruction set.
template <runtime::InstructionSet set, class Program, class Real>
std::unique_ptr<montecarlo::TileRunner> simd_entry(const Program& program, std::int64_t paths,
                                                   Recording<Real> samples);

/// Takes `sums` on to a plan's first `paths` paths, or fewer if `progress` says to stop. In training, the
/// plan fills `samples` with the tiles that `sums` keeps to, in the device's own memory.
template <template <class> class Plan, class Real>
void simulate(const runtime::Resources& resources, const Plan<Real>& plan, std::int64_t paths,
              const ProgressCallback& progress, montecarlo::BatchSums& sums, Real* samples = nullptr) {
  const Recording<Real> training{samples, sums.first_tile()};
  const montecarlo::Workload work{paths, plan.cost(), progress};
  if constexpr (GRIDSTRIDE_CUDA) {
    if (resources.gpu) return simulate_on_gpu(*resources.gpu, plan, work, sums, training);
  }
  const auto in_place = [](const auto& table) { return table.data(); };
  const auto program = plan.program(in_place);
  const MakeRecorder<Real> make_runner = [&](Recording<Real> recording) {
    return runtime::dispatch(resources.instruction_set, [&]<runtime::InstructionSet set>() {
      return simd_entry<set>(program, paths, recording);
    });
  };
  montecarlo::run_tiles_on_cpu(resources.threads, work, sums, [&] {
    if constexpr (requires { plan.fits(); }) {
      if (!plan.fits().empty())
        return make_bounds_runner(bound_tables(plan.stages(), plan.fits(), in_place), paths, make_runner);
    }
    return make_runner(training);
  });
}

}  // namespace gridstride::finance
