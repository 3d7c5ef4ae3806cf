/// The CPU back end of every model: each slot of a SIMD batch is a path. Only a *_simd.cpp includes this.
#pragma once

#include "core/simd_lanes.hpp"
#include "finance/pricing/simulate.hpp"
#include "montecarlo/simd_sums.hpp"
#include "random/simd_philox.hpp"

namespace gridstride::finance {

/// A Kernel holds one thread's memory. Its run() simulates one batch of paths, and adds to its `sums`. If its
/// program records samples, `sums.samples` says where. One that `takes_whole_tiles` gets only the first batch
/// of each.
template <class Kernel, class Program, class Real>
class SimdRunner final : public montecarlo::TileRunner {
 public:
  SimdRunner(const Program& program, std::int64_t paths, Recording<Real> samples)
      : program_(program), paths_(paths), samples_(samples), kernel_(program) {}

  void run(std::int64_t tile, std::span<double> batch) override {
    constexpr int paths_at_once =
        requires { Kernel::takes_whole_tiles; } ? montecarlo::tile_paths : Simd<Real>::size;
    for (int slot = 0; slot < montecarlo::tile_paths; slot += paths_at_once) {
      const random::LanePaths paths{.first = montecarlo::path_of(tile, slot),
                                    .spacing = montecarlo::batch_count};
      if (paths.first >= paths_) break;
      if constexpr (requires { program_.sample_values; }) {
        if (program_.sample_values > 0)
          kernel_.sums.samples = samples_.of(tile, 0, program_.sample_values) + slot;
      }
      kernel_.run(program_, paths, paths_);
    }
    kernel_.sums.flush(batch);
  }

 private:
  Program program_;
  std::int64_t paths_;
  Recording<Real> samples_;
  Kernel kernel_;
};

/// The program's namespace has a with_simd_kernel(), which picks the Kernel that suits it.
template <runtime::InstructionSet set, class Program, class Real>
std::unique_ptr<montecarlo::TileRunner> simd_entry(const Program& program, std::int64_t paths,
                                                   Recording<Real> samples) {
  std::unique_ptr<montecarlo::TileRunner> runner;
  with_simd_kernel(program, [&]<class Kernel>() {
    runner = std::make_unique<SimdRunner<Kernel, Program, Real>>(program, paths, samples);
  });
  return runner;
}

inline constexpr auto this_set = runtime::InstructionSet::GRIDSTRIDE_INSTRUCTION_SET;

}  // namespace gridstride::finance
