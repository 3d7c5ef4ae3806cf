#include "finance/assets/kernel/sweep.hpp"
#include "finance/assets/kernel/training.hpp"
#include "finance/pricing/simd_runner.hpp"

namespace gridstride::finance {  // NOLINT(*-concat-nested-namespaces): the instantiations below are in this
                                 // one
namespace assets {
namespace {

template <class Real>
struct SimdKernel {
  using Lane = Simd<Real>;

  explicit SimdKernel(const Program<Real>& program)
      : memory(program.memory.size, Lane(0)), node_sums(node_count, Lane(0)), sums(program.outputs) {}

  GS_INLINE void run(const Program<Real>& program, random::LanePaths paths, std::int64_t path_count) {
    sweep<Scope::everything>(Path<Lane>(program, paths, {memory.data()}), path_count, node_sums.data(), sums);
  }

  std::vector<Lane> memory;
  std::vector<Lane> node_sums;
  montecarlo::SimdSums<Lane> sums;
};

class SimdTrainingPaths final : public TrainingPaths {
  using Lane = Simd<float>;
  using Wide = Simd<double>;

 public:
  /// It keeps only what the paths observe, which lies between their prices and their seeds.
  SimdTrainingPaths(const Program<float>& program, std::int64_t first_tile)
      : program_(program), first_tile_(first_tile) {
    std::vector<Lane> memory(program.memory.size);
    for (int slot = 0; slot < count; slot += Lane::size) {
      simulate_market<Scope::everything>(path_in(memory, slot));
      observed_.emplace_back(&memory[program.memory.prices], &memory[program.memory.seeds]);
    }
  }

  void write_equations(int stage, std::span<double> equations) override {
    std::vector<Lane> memory(program_.memory.size);
    std::vector<Wide> columns(std::size_t{row_size} * count / Wide::size);
    for (int slot = 0; slot < count; slot += Lane::size) {
      std::ranges::copy(observed_[slot / Lane::size], &memory[program_.memory.prices]);
      sample(path_in(memory, slot), stage, [&](int column, const Lane& value) {
        for (int k = 0; k < Lane::size; ++k)
          in_slot(columns[((column * count) + slot + k) / Wide::size], k % Wide::size) = in_slot(value, k);
      });
    }
    constexpr int length = count / Wide::size;
    for (int i = 0; i < basis_size; ++i) {
      for (int j = i; j < row_size; ++j) {
        Wide sum(0);
        for (int k = 0; k < length; ++k)
          sum = mul_add(columns[(i * length) + k], columns[(j * length) + k], sum);
        equations[(i * row_size) + j] = montecarlo::sum_of_slots(sum);
      }
    }
  }

 private:
  Path<Lane> path_in(std::vector<Lane>& memory, int slot) const {
    return {
        program_,
        {montecarlo::path_of(first_tile_ + (slot / montecarlo::tile_paths), slot % montecarlo::tile_paths),
         montecarlo::batch_count},
        {memory.data()}};
  }

  template <class Write>
  void sample(const Path<Lane>& path, int stage, const Write& write) const {
    const TradeRow<float>& trade = program_.trades[0];
    const Underlying<Lane> underlying(path, trade);
    const EarlyOptionPath<Lane> option(path, trade, underlying);
    const Basis<Lane> basis =
        option.basis(stage, path.observed(), underlying.level(program_.stages[stage].date));
    for (int k = 0; k < basis_size; ++k)
      write(k, basis.of_shape[k / level_functions] * basis.of_level[k % level_functions]);
    write(basis_size, option.expected_next(stage) / basis.size);
  }

  const Program<float>& program_;
  std::int64_t first_tile_;
  std::vector<std::vector<Lane>> observed_;
};

}  // namespace

template <class Real, class Body>
// NOLINTNEXTLINE(misc-use-internal-linkage): simd_entry() finds it by argument-dependent lookup
void with_simd_kernel(const Program<Real>& /*program*/, const Body& body) {
  body.template operator()<SimdKernel<Real>>();
}

template <>
std::unique_ptr<TrainingPaths> training_simd_entry<this_set>(const Program<float>& program,
                                                             std::int64_t first_tile) {
  return std::make_unique<SimdTrainingPaths>(program, first_tile);
}

}  // namespace assets

template std::unique_ptr<montecarlo::TileRunner> simd_entry<this_set>(const assets::Program<float>&,
                                                                      std::int64_t, Recording<float>);
template std::unique_ptr<montecarlo::TileRunner> simd_entry<this_set>(const assets::Program<double>&,
                                                                      std::int64_t, Recording<double>);

}  // namespace gridstride::finance
