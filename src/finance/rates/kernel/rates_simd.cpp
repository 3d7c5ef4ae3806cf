#include "finance/pricing/simd_runner.hpp"
#include "finance/rates/kernel/sweeps.hpp"

namespace gridstride::finance {  // NOLINT(*-concat-nested-namespaces): the instantiations below are in this
                                 // one
namespace rates {
namespace {

/// Adds to SimdSums what strips and Bermudans need, as the GPU's class of this name does to WarpSums.
template <class Lane>
class RecordingSums : public montecarlo::SimdSums<Lane> {
  using Real = RealOf<Lane>;

 public:
  static constexpr bool may_lack_greeks = true;
  static constexpr int width = Lane::size;

  explicit RecordingSums(const Program<Real>& program)
      : montecarlo::SimdSums<Lane>(((program.rule_sets - 1) * program.outputs) + program.strip_outputs),
        totals_(program.has_strips ? program.outputs : 0) {}

  /// The additions are in order, so the `turns` of WarpSums make no difference.
  template <int turns = 1, std::size_t count, class OutputOf>
  GS_INLINE void add(const std::array<Lane, count>& values, const OutputOf& output_of) {
    montecarlo::SimdSums<Lane>::add(values, [&](int k) { return first_output + output_of(k); });
  }

  GS_INLINE void record(int index, const Lane& value) const {
    value.store(samples + (index * montecarlo::tile_paths));
  }

  GS_INLINE static int place(int slot) { return slot; }

  GS_INLINE static auto of_all_paths(const std::array<Lane, 3>& values) {
    std::array<std::array<Real, width>, 3> by_value;
    for (int k = 0; k < 3; ++k) values[k].store(by_value[k].data());
    std::array<std::array<Real, 3>, width> by_path;
    for (int slot = 0; slot < width; ++slot)
      by_path[slot] = {by_value[0][slot], by_value[1][slot], by_value[2][slot]};
    return by_path;
  }

  template <class OutputOf>
  GS_INLINE void add_each(const Lane& lane, const OutputOf& output_of) {
    std::array<Real, width> values;
    lane.store(values.data());
    for (int slot = 0; slot < width && output_of(slot) >= 0; ++slot) totals_[output_of(slot)] += values[slot];
  }

  void flush(std::span<double> batch) {
    montecarlo::SimdSums<Lane>::flush(batch);
    for (std::size_t k = 0; k < totals_.size(); ++k) batch[k] += totals_[k];
    std::ranges::fill(totals_, 0);
  }

  Real* samples = nullptr;
  /// This is where the outputs for the present set of rules start. Only a book of Bermudans has several.
  int first_output = 0;

 private:
  std::vector<Real> totals_;
};

template <class Real, class Variant>
struct SimdKernel {
  using Lane = Simd<Real>;

  explicit SimdKernel(const Program<Real>& program)
      : state(program.state_size, Lane(0)), history(program.history_size), sums(program) {}

  GS_INLINE void run(const Program<Real>& program, random::LanePaths paths, std::int64_t path_count) {
    for (int set = 0; set < program.rule_sets; ++set) {
      sums.first_output = set * program.outputs;
      const Path<Lane, RecordingSums<Lane>> path{program,
                                                 {state.data()},
                                                 {history.data()},
                                                 sums,
                                                 program.greeks != Greeks::none,
                                                 Variant::smile,
                                                 program.constants,
                                                 program.panel_constants,
                                                 program.payoffs.exercises + (set * program.decisions)};
      const Lane value = sweep_forward<Variant>(path, paths, path_count);
      if (path.greeks) sweep_back<Variant>(path, value);
    }
  }

  std::vector<Lane> state;
  std::vector<Lane> history;
  RecordingSums<Lane> sums;
};

}  // namespace

template <class Real, class Body>
// NOLINTNEXTLINE(misc-use-internal-linkage): simd_entry() finds it by argument-dependent lookup
void with_simd_kernel(const Program<Real>& program, const Body& body) {
  with_variant(program,
               [&]<class Variant>(Variant) { body.template operator()<SimdKernel<Real, Variant>>(); });
}

}  // namespace rates

template std::unique_ptr<montecarlo::TileRunner> simd_entry<this_set>(const rates::Program<float>&,
                                                                      std::int64_t, Recording<float>);
template std::unique_ptr<montecarlo::TileRunner> simd_entry<this_set>(const rates::Program<double>&,
                                                                      std::int64_t, Recording<double>);

}  // namespace gridstride::finance
