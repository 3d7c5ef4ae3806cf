#include "finance/equity/kernel/sweep.hpp"
#include "finance/pricing/simd_runner.hpp"

namespace gridstride::finance {  // NOLINT(*-concat-nested-namespaces): the instantiations below are in this
                                 // one
namespace equity {
namespace {

template <class Model>
struct SimdKernel {
  using Lane = Model::Lane;
  using Real = Model::Real;

  explicit SimdKernel(const Program<Real>& program)
      : state(program.state_size), draws(program.stored_draws), sums(program.outputs) {}

  GS_INLINE void run(const Program<Real>& program, random::LanePaths paths, std::int64_t path_count) {
    sweep<Model>(program, paths, path_count, Column<Lane>{state.data()}, Column<Lane>{draws.data()}, sums);
  }

  std::vector<Lane> state;
  std::vector<Lane> draws;
  montecarlo::SimdSums<Lane> sums;
};

}  // namespace

template <class Real, class Body>
// NOLINTNEXTLINE(misc-use-internal-linkage): simd_entry() finds it by argument-dependent lookup
void with_simd_kernel(const Program<Real>& program, const Body& body) {
  with_model<Simd<Real>>(program, [&]<class Model>() { body.template operator()<SimdKernel<Model>>(); });
}

}  // namespace equity

template std::unique_ptr<montecarlo::TileRunner> simd_entry<this_set>(const equity::Program<float>&,
                                                                      std::int64_t, Recording<float>);
template std::unique_ptr<montecarlo::TileRunner> simd_entry<this_set>(const equity::Program<double>&,
                                                                      std::int64_t, Recording<double>);

}  // namespace gridstride::finance
