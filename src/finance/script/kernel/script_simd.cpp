#include "finance/pricing/simd_runner.hpp"
#include "finance/script/kernel/interpreter.hpp"

namespace gridstride::finance {  // NOLINT(*-concat-nested-namespaces): the instantiations below are in this
                                 // one
namespace script {
namespace {

template <class Real>
struct SimdKernel {
  using Lane = Simd<Real>;
  struct Sums : montecarlo::SimdSums<Lane> {
    using montecarlo::SimdSums<Lane>::SimdSums;
    Real* samples = nullptr;
  };

  static constexpr bool takes_whole_tiles = true;
  static constexpr int lanes = montecarlo::tile_paths / Lane::size;

  explicit SimdKernel(const Program<Real>& program)
      : memory(std::size_t{lanes} * program.memory_size, Lane(0)), sums(program.outputs) {}

  GS_INLINE void run(const Program<Real>& program, random::LanePaths first, std::int64_t path_count) {
    const auto path = [&](int lane) {
      const Column<Lane> own{&memory[std::size_t{1} * lane * program.memory_size]};
      return Path<Lane, Sums>(program, {first[lane * Lane::size], first.spacing}, path_count, own,
                              &own[program.first_node_sum], sums,
                              sums.samples == nullptr ? nullptr : sums.samples + (lane * Lane::size));
    };
    [&]<int... lane>(std::integer_sequence<int, lane...>) {
      interpret(std::array{path(lane)...});
    }(std::make_integer_sequence<int, lanes>());
  }

  std::vector<Lane> memory;
  Sums sums;
};

}  // namespace

template <class Real, class Body>
// NOLINTNEXTLINE(misc-use-internal-linkage): simd_entry() finds it by argument-dependent lookup
void with_simd_kernel(const Program<Real>& /*program*/, const Body& body) {
  body.template operator()<SimdKernel<Real>>();
}

}  // namespace script

template std::unique_ptr<montecarlo::TileRunner> simd_entry<this_set>(const script::Program<float>&,
                                                                      std::int64_t, Recording<float>);
template std::unique_ptr<montecarlo::TileRunner> simd_entry<this_set>(const script::Program<double>&,
                                                                      std::int64_t, Recording<double>);

}  // namespace gridstride::finance
