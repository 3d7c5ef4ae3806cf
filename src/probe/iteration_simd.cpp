#include "core/simd_lanes.hpp"
#include "probe/iteration.hpp"

namespace gridstride::probing {
namespace {

template <Operation operation, class Real>
void iterate_batches(const Iteration& iteration, const Real* from, Real* to, std::int64_t count) {
  using Lane = Simd<Real>;
  constexpr int chains = 6;  // they take twelve of AVX2's sixteen registers
  for (std::int64_t first = 0; first < count; first += chains * Lane::size) {
    std::array<Lane, chains> x;
    GS_UNROLL
    for (int k = 0; k < chains; ++k) {
      const Real* values = from + first + (k * Lane::size);
      x[k] = {Lane::Batch::load_unaligned(values), Lane::Batch::load_unaligned(values + Lane::Batch::size)};
    }
    iterate_chains<operation>(x, iteration);
    GS_UNROLL
    for (int k = 0; k < chains; ++k) x[k].store(to + first + (k * Lane::size));
  }
}

constexpr auto own_set = runtime::InstructionSet::GRIDSTRIDE_INSTRUCTION_SET;

}  // namespace

template <>
void simd_entry_iterate<own_set>(const Iteration& iteration, const float* from, float* to,
                                 std::int64_t count) {
  if (iteration.operation == Operation::fused) iterate_batches<Operation::fused>(iteration, from, to, count);
  if (iteration.operation == Operation::separate)
    iterate_batches<Operation::separate>(iteration, from, to, count);
  if (iteration.operation == Operation::exponential)
    iterate_batches<Operation::exponential>(iteration, from, to, count);
}

template <>
void simd_entry_iterate<own_set>(const Iteration& iteration, const double* from, double* to,
                                 std::int64_t count) {
  iterate_batches<Operation::fused>(iteration, from, to, count);
}

}  // namespace gridstride::probing
