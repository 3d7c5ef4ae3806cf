#include "finance/pricing/simd_runner.hpp"
#include "finance/rates/kernel/sweeps.hpp"

namespace gridstride::finance {  // NOLINT(*-concat-nested-namespaces): the instantiations below are in this
                                 // one
namespace rates {
namespace {

template <class Lane>
struct RecordingSums : montecarlo::SimdSums<Lane> {
  using montecarlo::SimdSums<Lane>::SimdSums;
  static constexpr bool may_record = true;

  GS_INLINE void record(int index, const Lane& value) const {
    value.store(samples + (index * montecarlo::tile_paths));
  }

  RealOf<Lane>* samples = nullptr;
};

template <class Real, class Variant>
struct SimdKernel {
  using Lane = Simd<Real>;

  explicit SimdKernel(const Program<Real>& program)
      : state(program.state_size), history(program.history_size), sums(program.outputs) {}

  GS_INLINE void run(const Program<Real>& program, random::LanePaths paths, std::int64_t path_count) {
    const Path<Lane, RecordingSums<Lane>> path(program, {state.data()}, {history.data()}, sums);
    sweep_forward<Variant>(path, paths, path_count, program.greeks != Greeks::none);
    if (program.greeks != Greeks::none) sweep_back<Variant>(path);
  }

  std::vector<Lane> state;
  std::vector<Lane> history;
  RecordingSums<Lane> sums;
};

}  // namespace

template <class Real, class Body>
// NOLINTNEXTLINE(misc-use-internal-linkage): simd_entry() finds it by argument-dependent lookup
void with_simd_kernel(const Program<Real>& program, const Body& body) {
  const auto run = [&]<class Variant>(Variant) { body.template operator()<SimdKernel<Real, Variant>>(); };
  if (program.smile) return with_variant<true>(program, run);
  with_variant<false>(program, run);
}

}  // namespace rates

template std::unique_ptr<montecarlo::TileRunner> simd_entry<this_set>(const rates::Program<float>&,
                                                                      std::int64_t, Recording<float>);
template std::unique_ptr<montecarlo::TileRunner> simd_entry<this_set>(const rates::Program<double>&,
                                                                      std::int64_t, Recording<double>);

}  // namespace gridstride::finance
