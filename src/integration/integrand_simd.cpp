#include "integration/integrand_simd.hpp"

#include <vector>

#include "core/simd_lanes.hpp"

namespace gridstride::integration {
namespace {

template <class Real>
class SimdRunner final : public montecarlo::TileRunner {
  using Lane = Simd<Real>;

 public:
  SimdRunner(const detail::Integrand& integrand, const detail::SampleSource& source)
      : integrand_(integrand),
        source_(source),
        draws_(4 * warp_size * integrand.layout.blocks() * integrand.layout.rows()) {}

  void run(std::int64_t index, std::span<double> batch) override {
    const detail::SampleTile tile(source_, integrand_.layout, index);
    if (source_.dimensions == nullptr) {
      integrand_.normal ? fill<Sampler::philox, true>(tile) : fill<Sampler::philox, false>(tile);
    } else {
      integrand_.normal ? fill<Sampler::sobol, true>(tile) : fill<Sampler::sobol, false>(tile);
    }
    batch[0] += integrand_.sum_on_cpu(draws_.data(), tile.size());
  }

 private:
  template <Sampler sampler, bool normal>
  void fill(const detail::SampleTile tile) {
    const int blocks = integrand_.layout.blocks();
    const int groups = divide_up(tile.size(), integrand_.layout.group_size());
    const auto convert = [](std::uint32_t word) {
      return normal ? random::signed_tail<Real>(word) : detail::uniform_from<Real>(word);
    };
    for (int group = 0; group < groups; group += Lane::size) {
      Real* row = &draws_[(group / warp_size * 4 * blocks * warp_size) + (group % warp_size)];
      for (int block = 0; block < blocks; ++block) {
        const auto lanes = Lanes<Lane>::template generate<4>([&](int slot) {
          const auto words = tile.words<sampler>(group / warp_size, (group % warp_size) + slot, block);
          return std::array{convert(words[0]), convert(words[1]), convert(words[2]), convert(words[3])};
        });
        for (int k = 0; k < 4; ++k)
          (normal ? random::normal_from_tail(lanes[k]) : lanes[k])
              .store(row + (((4 * block) + k) * warp_size));
      }
    }
  }

  const detail::Integrand& integrand_;
  detail::SampleSource source_;
  std::vector<Real> draws_;
};

}  // namespace

template <runtime::InstructionSet set>
std::unique_ptr<montecarlo::TileRunner> simd_entry(const detail::Integrand& integrand,
                                                   const detail::SampleSource& source) {
  if (integrand.precision == Precision::f32) return std::make_unique<SimdRunner<float>>(integrand, source);
  return std::make_unique<SimdRunner<double>>(integrand, source);
}

template std::unique_ptr<montecarlo::TileRunner>
simd_entry<runtime::InstructionSet::GRIDSTRIDE_INSTRUCTION_SET>(const detail::Integrand&,
                                                                const detail::SampleSource&);

}  // namespace gridstride::integration
