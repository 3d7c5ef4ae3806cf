/// A loop of pure arithmetic: one operation, applied repeatedly to values in registers. With few steps it is
/// bound by memory, and with many by the arithmetic unit.
#pragma once

#include "core/exp2.hpp"
#include "runtime/resources.hpp"

namespace gridstride::probing {

/// The step is x ← a·x + b in one instruction or in two, or else x ← 2^−x.
enum class Operation { fused, separate, exponential };

struct Iteration {
  Operation operation = Operation::fused;
  int steps = 0;
  /// `a` is so near 1 that the number of steps shows in the result. Constants spare a GPU a register read.
  static constexpr float a = 1 - 0x1p-12F;
  static constexpr float b = 0x1p-11F;

  [[nodiscard]] std::int64_t operations(std::int64_t count) const {
    return (operation == Operation::exponential ? 1 : 2) * count * steps;
  }
};

/// Counts of elements are multiples of this, so that no back end has a remainder.
inline constexpr std::int64_t iteration_tile = 3072;

/// The chains do not depend on each other, so one runs while another waits for its last result.
template <Operation operation, class Lane, std::size_t chains>
GS_INLINE void iterate_chains(std::array<Lane, chains>& x, const Iteration& iteration) {
  const Lane a(Iteration::a);
  const Lane b(Iteration::b);
#ifdef __CUDA_ARCH__
#pragma unroll 32  // a GPU's loop counter takes the same issue slots as its arithmetic
#endif
  for (int step = 0; step < iteration.steps; ++step) {
    GS_UNROLL
    for (std::size_t k = 0; k < chains; ++k) {
      if constexpr (operation == Operation::fused) x[k] = mul_add(a, x[k], b);
      if constexpr (operation == Operation::separate) x[k] = (a * x[k]) + b;
      if constexpr (operation == Operation::exponential) x[k] = exp2_bounded(-x[k]);
    }
  }
}

/// Runs the iteration on one CPU thread. In f64 only the fused operation is available.
template <runtime::InstructionSet set, class Real>
void simd_entry_iterate(const Iteration& iteration, const Real* from, Real* to, std::int64_t count);

template <class Real>
void iterate_on_gpu(runtime::Gpu& gpu, const Iteration& iteration, const Real* from, Real* to,
                    std::int64_t count);

}  // namespace gridstride::probing
