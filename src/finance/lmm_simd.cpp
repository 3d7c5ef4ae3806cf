#include "finance/lmm_simd.hpp"

#include <vector>

#include "core/simd_lanes.hpp"
#include "finance/lmm_sweeps.hpp"
#include "gridstride/device/detail/tiles.hpp"
#include "parallel/simd_sums.hpp"

namespace gridstride::finance {
namespace {

/// A path in each slot of a SIMD batch.
template <class Real, class Variant>
class SimdRunner final : public parallel::TileRunner {
  using Lane = Simd<Real>;

 public:
  SimdRunner(const Program<Real>& program, std::int64_t paths, Recording<Real> samples)
      : program_(program),
        paths_(paths),
        samples_(samples),
        state_(program.state_size),
        history_(program.history_size),
        sums_(program.outputs) {}

  void run(std::int64_t tile, std::span<double> batch) override {
    const Path<Lane, parallel::SimdSums<Lane>> path(program_, {state_.data()}, {history_.data()}, sums_);
    for (int slot = 0; slot < parallel::tile_paths; slot += Lane::size) {
      const random::LanePaths paths{.first = parallel::path_of(tile, slot), .spacing = parallel::batch_count};
      if (paths.first >= paths_) break;
      sweep_forward<Variant>(path, paths, paths_, program_.greeks != Greeks::none);
      if (program_.greeks != Greeks::none) sweep_back<Variant>(path);
      for (int k = 0; k < program_.sample_values; ++k) {
        history_[program_.samples + k].store(samples_.of(tile, program_.sample_values) +
                                             (k * parallel::tile_paths) + slot);
      }
    }
    sums_.flush(batch);
  }

 private:
  Program<Real> program_;
  std::int64_t paths_;
  Recording<Real> samples_;
  std::vector<Lane> state_;
  std::vector<Lane> history_;
  parallel::SimdSums<Lane> sums_;
};

}  // namespace

template <runtime::InstructionSet set, class Real>
std::unique_ptr<parallel::TileRunner> simd_entry(const Program<Real>& program, std::int64_t paths,
                                                 Recording<Real> samples) {
  std::unique_ptr<parallel::TileRunner> runner;
  with_variant(program, [&]<class Variant>(Variant) {
    runner = std::make_unique<SimdRunner<Real, Variant>>(program, paths, samples);
  });
  return runner;
}

constexpr auto this_set = runtime::InstructionSet::GRIDSTRIDE_INSTRUCTION_SET;
template std::unique_ptr<parallel::TileRunner> simd_entry<this_set>(const Program<float>&, std::int64_t,
                                                                    Recording<float>);
template std::unique_ptr<parallel::TileRunner> simd_entry<this_set>(const Program<double>&, std::int64_t,
                                                                    Recording<double>);

}  // namespace gridstride::finance
