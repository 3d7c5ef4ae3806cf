#pragma once

#include <array>

#include "random/draws.hpp"

namespace gridstride::random {

/// Yields the draws of fill_normals() one step at a time. Philox draws are made on demand, with no storage.
template <class Lane, int factors>
class NormalStream {
  static_assert(4 % factors == 0);
  using Real = RealOf<Lane>;

 public:
  /// Unless the draws are streamed, `memory` needs room for every draw.
  GS_INLINE NormalStream(const Draws<Real>& draws, LanePaths paths, Column<Lane> memory)
      : draws_(draws), paths_(paths), memory_(memory), ready_{Lane(0), Lane(0), Lane(0), Lane(0)} {
    if (!draws.streamed()) fill_normals(draws, paths, memory);
  }

  /// Calls `body` on the draws of each step from where the last call ended, up to `end`.
  template <class Body>
  // NOLINTNEXTLINE(readability-function-cognitive-complexity): the count adds up both devices' loops
  GS_INLINE void take(unsigned end, const Body& body) {
    GS_NO_UNROLL
    while (step_ < end) {
      // A loop over whole blocks avoids moves between registers. On the CPU it is not worth the extra code.
      if constexpr (on_gpu) {
        const bool whole = step_ % block_steps == 0 && draws_.streamed();
        GS_NO_UNROLL
        for (const unsigned last = whole ? end / block_steps * block_steps : 0; step_ < last;
             step_ += block_steps) {
          const std::array<Lane, 4> normals = make_block(false);
          GS_UNROLL
          for (unsigned k = 0; k < block_steps; ++k) body(&normals[k * factors]);
        }
        if (step_ == end) return;
      }
      if (!draws_.streamed()) {
        GS_UNROLL
        for (int k = 0; k < factors; ++k) ready_[k] = memory_[(step_ * factors) + k];
      } else if (step_ % block_steps == 0) {
        ready_ = make_block(draws_.steps * factors == 1);
      } else {
        GS_UNROLL
        for (int k = factors; k < 4; ++k) ready_[k - factors] = ready_[k];
      }
      body(ready_.data());
      ++step_;
    }
  }

 private:
  static constexpr unsigned block_steps = 4 / factors;

  /// Makes four normals at once, which hides latency. A one-step European option needs only the first.
  [[nodiscard]] GS_INLINE std::array<Lane, 4> make_block(bool only_first) const {
    std::array<Lane, 4> normals = philox_tails<Lane>(draws_, paths_, step_ / block_steps);
    normals[0] = normal_from_tail(normals[0]);
    if (only_first) return normals;
    GS_UNROLL
    for (int k = 1; k < 4; ++k) normals[k] = normal_from_tail(normals[k]);
    return normals;
  }

  const Draws<Real>& draws_;
  LanePaths paths_;
  Column<Lane> memory_;
  std::array<Lane, 4> ready_;
  unsigned step_ = 0;
};

}  // namespace gridstride::random
