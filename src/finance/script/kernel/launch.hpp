/// The arguments of a GPU's kernels for scripts, whether they interpret a program or were compiled from it.
#pragma once

#include "finance/script/kernel/path.hpp"

namespace gridstride::finance::script {

inline constexpr int block_warps = 4;

template <class Real>
struct Launch {
  Program<Real> program;
  /// These four are those of a montecarlo::Round.
  montecarlo::TileRange tiles;
  std::int64_t paths;
  unsigned* taken;
  Real* rows;
  /// It is [warp][value][lane].
  Real* memory;
  /// It is [tile][sample][lane].
  Real* samples;

  /// The rest is for a compiled kernel. Each run of a piece takes the next of its integers and reals.

  const int* integers;
  const Real* reals;
  /// These are the constants that a piece has in all of its runs, which cost nothing to read from here.
  static constexpr int most_fixed = 1024 / sizeof(Real) * 3;
  std::array<Real, most_fixed> fixed;
};

}  // namespace gridstride::finance::script
