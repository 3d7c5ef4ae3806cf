#include "finance/equity/equity_simd.hpp"

#include <vector>

#include "core/simd_lanes.hpp"
#include "finance/equity/sweep.hpp"
#include "parallel/simd_sums.hpp"

namespace gridstride::finance::equity {
namespace {

template <class Lane>
struct Sink : parallel::SimdSums<Lane> {
  using parallel::SimdSums<Lane>::SimdSums;

  GS_INLINE void record(int index, const Lane& value) const {
    value.store(samples + (index * parallel::tile_paths));
  }

  RealOf<Lane>* samples = nullptr;
};

/// A path in each slot of a SIMD batch.
template <class Model>
class SimdRunner final : public parallel::TileRunner {
  using Lane = Model::Lane;
  using Real = Model::Real;

 public:
  SimdRunner(const Program<Real>& program, std::int64_t paths, Recording<Real> samples)
      : program_(program),
        paths_(paths),
        samples_(samples),
        state_(program.state_size),
        draws_(program.stored_draws),
        sink_(program.outputs) {}

  void run(std::int64_t tile, std::span<double> batch) override {
    for (int slot = 0; slot < parallel::tile_paths; slot += Lane::size) {
      const random::LanePaths paths{.first = parallel::path_of(tile, slot), .spacing = parallel::batch_count};
      if (paths.first >= paths_) break;
      if (program_.sample_values > 0) sink_.samples = samples_.of(tile, program_.sample_values) + slot;
      sweep<Model>(program_, paths, paths_, Column<Lane>{state_.data()}, Column<Lane>{draws_.data()}, sink_);
    }
    sink_.flush(batch);
  }

 private:
  Program<Real> program_;
  std::int64_t paths_;
  Recording<Real> samples_;
  std::vector<Lane> state_;
  std::vector<Lane> draws_;
  Sink<Lane> sink_;
};

}  // namespace

template <runtime::InstructionSet set, class Real>
std::unique_ptr<parallel::TileRunner> simd_entry(const Program<Real>& program, std::int64_t paths,
                                                 Recording<Real> samples) {
  return with_model<Simd<Real>>(program, [&]<class Model>() -> std::unique_ptr<parallel::TileRunner> {
    return std::make_unique<SimdRunner<Model>>(program, paths, samples);
  });
}

constexpr auto this_set = runtime::InstructionSet::GRIDSTRIDE_INSTRUCTION_SET;
template std::unique_ptr<parallel::TileRunner> simd_entry<this_set>(const Program<float>&, std::int64_t,
                                                                    Recording<float>);
template std::unique_ptr<parallel::TileRunner> simd_entry<this_set>(const Program<double>&, std::int64_t,
                                                                    Recording<double>);

}  // namespace gridstride::finance::equity
