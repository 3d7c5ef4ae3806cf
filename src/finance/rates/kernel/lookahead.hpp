#pragma once

#include "finance/rates/kernel/payoff_program.hpp"

namespace gridstride::finance::rates {

/// Keeps the next rows of a table on their way into a GPU's first-level cache while a loop works on the
/// present ones. All of a multiprocessor's warps stream tables through that cache, so what is loaded long
/// before its use is gone by then. Each load is waited for only in the loop's next turn.
class Lookahead {
 public:
  /// Starts to load a warp's width of rows, from `rows` on.
  template <class Real>
  GS_INLINE void load([[maybe_unused]] const Quad<Real>* rows) {
#ifdef __CUDA_ARCH__
    seen_ ^= pending_;
    pending_ = __ldg(reinterpret_cast<const unsigned*>(rows + threadIdx.x));
#endif
  }

  /// Stops the compiler removing the loads, as warm() does.
  GS_INLINE void finish([[maybe_unused]] const void* table) const {
#ifdef __CUDA_ARCH__
    asm volatile("{ .reg .pred p; setp.eq.u32 p, %0, 0x7FC5A5A5; @p prefetch.global.L2 [%1]; }" ::"r"(
                     seen_ ^ pending_),
                 "l"(table));
#endif
  }

 private:
  [[maybe_unused]] unsigned seen_ = 0;
  [[maybe_unused]] unsigned pending_ = 0;
};

}  // namespace gridstride::finance::rates
