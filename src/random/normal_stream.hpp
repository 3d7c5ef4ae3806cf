#pragma once

#include <array>

#include "random/draws.hpp"

namespace gridstride::random {

/// The draws of fill_normals(), a step at a time. Philox's are made as they are needed, and take no memory.
template <class Lane, int factors>
class NormalStream {
  static_assert(4 % factors == 0);
  using Real = RealOf<Lane>;

 public:
  /// Unless the source is Philox, `memory` needs room for every draw.
  GS_INLINE NormalStream(const Draws<Real>& draws, LanePaths paths, Column<Lane> memory)
      : draws_(draws), paths_(paths), memory_(memory), tails_{Lane(0), Lane(0), Lane(0), Lane(0)} {
    if (draws.source != Source::philox) fill_normals(draws, paths, memory);
  }

  /// Steps must come in order.
  GS_INLINE std::array<Lane, factors> operator()(int step) {
    std::array<Lane, factors> normals;
    const auto first = static_cast<unsigned>(step) * factors;
    if (draws_.source != Source::philox) {
      GS_UNROLL
      for (int k = 0; k < factors; ++k) normals[k] = memory_[first + k];
      return normals;
    }
    if (first % 4 == 0) {
      tails_ = philox_tails<Lane>(draws_, paths_, static_cast<int>(first / 4));
    } else {
      GS_UNROLL
      for (int k = factors; k < 4; ++k) tails_[k - factors] = tails_[k];
    }
    GS_UNROLL
    for (int k = 0; k < factors; ++k) normals[k] = normal_from_tail(tails_[k]);
    return normals;
  }

 private:
  const Draws<Real>& draws_;
  LanePaths paths_;
  Column<Lane> memory_;
  std::array<Lane, 4> tails_;
};

}  // namespace gridstride::random
