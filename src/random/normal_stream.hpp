#pragma once

#include <array>

#include "random/draws.hpp"

namespace gridstride::random {

/// Returns the draws of the next step of a Brownian bridge, which is number `step`. A stack holds the scaled
/// increments of the runs of steps that are still to come. The earliest is at `top`, which this moves.
template <int factors, class Lane, class Real>
GS_OUTLINE std::array<Lane, factors> next_bridged(const Draws<Real>& draws, LanePaths paths, unsigned step,
                                                  SobolNormals<Lane>& sobol, Column<Lane>& top) {
  std::array<Lane, factors> increments;
  GS_UNROLL
  for (int k = 0; k < factors; ++k) increments[k] = top[k];
  const auto next_split = [&]() GS_INLINE_LAMBDA { return draws.bridge[sobol.taken() / factors]; };
  GS_NO_UNROLL
  for (BridgeSplit<Real> split = next_split(); split.first == static_cast<int>(step); split = next_split()) {
    const std::array<Lane, factors> normals = sobol.template take<factors>(draws, paths);
    GS_UNROLL
    for (int k = 0; k < factors; ++k) {
      top[k] = split.second_part(increments[k], normals[k]);
      increments[k] = split.first_part(increments[k], normals[k]);
    }
    top = top.from(factors);
  }
  // The bottom entry comes from the bridge's first split, and is never taken off.
  top = top.from(-factors);
  return increments;
}

/// Yields the draws of fill_normals() one step at a time. Where it can, it makes them as they are needed.
template <class Lane, int factors>
class NormalStream {
  static_assert(4 % factors == 0);
  using Real = RealOf<Lane>;

 public:
  /// `stack` needs room for DrawTables::stack_size() values. If the draws are not streamed, `memory` needs
  /// room for every draw.
  GS_INLINE NormalStream(const Draws<Real>& draws, LanePaths paths, Column<Lane> stack, Column<Lane> memory)
      : draws_(draws),
        paths_(paths),
        top_(stack),
        memory_(memory),
        ready_{Lane(0), Lane(0), Lane(0), Lane(0)} {
    if (draws.streaming == Streaming::none) fill_normals(draws, paths, memory);
    if (draws.streaming != Streaming::sobol) return;
    GS_UNROLL
    for (int k = 0; k < factors; ++k) stack[k] = Lane(0);
  }

  /// Calls `body` on the draws of each step from where the last call ended, up to `end`.
  template <class Body>
  GS_INLINE void take(unsigned end, const Body& body) {
    // The GPU has extra loops for the usual cases. On the CPU they are not worth the code.
    if constexpr (on_gpu) {
      if (draws_.streaming == Streaming::sobol) {
        GS_NO_UNROLL
        for (; step_ < end; ++step_) body(next_bridged<factors>(draws_, paths_, step_, sobol_, top_).data());
        return;
      }
    }
    GS_NO_UNROLL
    while (step_ < end) {
      if constexpr (on_gpu) {
        take_whole_blocks(end, body);
        if (step_ == end) return;
      }
      prepare_step();
      body(ready_.data());
      ++step_;
    }
  }

 private:
  static constexpr unsigned block_steps = 4 / factors;

  /// A loop over whole Philox blocks avoids moves between registers.
  template <class Body>
  GS_INLINE void take_whole_blocks(unsigned end, const Body& body) {
    const bool whole = step_ % block_steps == 0 && draws_.streaming == Streaming::philox;
    GS_NO_UNROLL
    for (const unsigned last = whole ? end / block_steps * block_steps : 0; step_ < last;
         step_ += block_steps) {
      const std::array<Lane, 4> normals = make_block(false);
      GS_UNROLL
      for (unsigned k = 0; k < block_steps; ++k) body(&normals[k * factors]);
    }
  }

  /// Puts the next step's draws at the front of `ready_`.
  GS_INLINE void prepare_step() {
    if (!on_gpu && draws_.streaming == Streaming::sobol) {
      const std::array<Lane, factors> bridged = next_bridged<factors>(draws_, paths_, step_, sobol_, top_);
      GS_UNROLL
      for (int k = 0; k < factors; ++k) ready_[k] = bridged[k];
    } else if (draws_.streaming == Streaming::none) {
      GS_UNROLL
      for (int k = 0; k < factors; ++k) ready_[k] = memory_[(step_ * factors) + k];
    } else if (step_ % block_steps == 0) {
      ready_ = make_block(draws_.steps * factors == 1);
    } else {
      GS_UNROLL
      for (int k = factors; k < 4; ++k) ready_[k - factors] = ready_[k];
    }
  }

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
  Column<Lane> top_;
  Column<Lane> memory_;
  SobolNormals<Lane> sobol_;
  std::array<Lane, 4> ready_;
  unsigned step_ = 0;
};

}  // namespace gridstride::random
