#include "finance/exercise/bounds.hpp"

namespace gridstride::finance {
namespace {

template <class Real>
class BoundsRunner final : public montecarlo::TileRunner {
 public:
  BoundsRunner(const BoundTables& tables, std::int64_t paths, const MakeRecorder<Real>& make_recorder)
      : tables_(tables),
        paths_(paths),
        samples_(tables.stage_count * stage_values),
        recorder_(make_recorder({.samples = samples_.data(), .first_tile = 0, .by_round = true})) {}

  void run(std::int64_t tile, std::span<double> batch) override {
    recorder_->run(tile, batch);
    int present = 0;
    while (present < warp_size && montecarlo::path_of(tile, present) < paths_) ++present;
    for (int option = 0; option < tables_.options; ++option) {
      std::array<PathBounds<Real>, warp_size> bounds{};
      for (int stage = tables_.starts[option + 1] - 1; stage >= tables_.starts[option]; --stage) {
        for (int slot = 0; slot < present; ++slot) {
          bounds[slot].go_back(tables_.stages[stage], tables_.fits[stage],
                               samples_at(&samples_[(stage * stage_values) + slot]));
        }
      }
      for (const PathBounds<Real>& path : bounds) {
        for (int k = 0; k < outputs_per_bound; ++k)
          batch[(outputs_per_bound * option) + k] += path.outputs()[k];
      }
    }
  }

 private:
  static constexpr std::size_t stage_values = std::size_t{sample_size} * warp_size;

  BoundTables tables_;
  std::int64_t paths_;
  std::vector<Real> samples_;
  std::unique_ptr<montecarlo::TileRunner> recorder_;
};

}  // namespace

template <class Real>
std::unique_ptr<montecarlo::TileRunner> make_bounds_runner(const BoundTables& tables, std::int64_t paths,
                                                           const MakeRecorder<Real>& make_recorder) {
  return std::make_unique<BoundsRunner<Real>>(tables, paths, make_recorder);
}

template std::unique_ptr<montecarlo::TileRunner> make_bounds_runner(const BoundTables&, std::int64_t,
                                                                    const MakeRecorder<float>&);
template std::unique_ptr<montecarlo::TileRunner> make_bounds_runner(const BoundTables&, std::int64_t,
                                                                    const MakeRecorder<double>&);

}  // namespace gridstride::finance
