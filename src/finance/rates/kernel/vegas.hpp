/// Gathers the derivatives by a panel's scales into outputs, as the groups of forwards pass from last to
/// first. Each class takes `add(slice, t, r, scale, derivative by the scale)` for forward r of a group and
/// step t of a slice. It is told when a group and the panel are finished.
#pragma once

#include <array>
#include <numbers>

#include "finance/rates/kernel/path.hpp"
#include "finance/rates/kernel/step.hpp"

namespace gridstride::finance::rates {

/// Sums the vega of each forward and step across paths by itself, which suits any steps.
template <class Path, class Variant>
class SliceVegas {
  using Lane = Path::Lane;
  using Real = Path::Real;
  static constexpr int depth = Variant::depth;

 public:
  GS_INLINE SliceVegas(const Path& path, const Panel& panel)
      : path_(path), panel_(panel), slice_(path.program.slices[panel.slices]) {
    GS_UNROLL
    for (int t = 0; t < depth; ++t) by_step_[t] = Lane(0);
  }

  template <class Scale>
  GS_INLINE void add(int /*slice*/, int t, int r, [[maybe_unused]] const Scale& scale,
                     const ScaleSlope<Lane>& slope) {
    const Lane by_scale = slope.value();
    Lane& vega = vegas_[(t * group_size) + r];
    if constexpr (Variant::smile) {
      vega = Lane(std::numbers::ln2_v<Real>) * scale * by_scale;
      by_step_[t] += vega;
    } else {
      vega = Lane(slice_.per_volatility[t]) * by_scale;
    }
  }

  GS_INLINE void finish_group(int group) {
    if constexpr (Variant::smile) {
      GS_UNROLL
      for (int r = 0; r < group_size; ++r) {
        Lane by_forward = vegas_[r];
        GS_UNROLL
        for (int t = 1; t < depth; ++t) by_forward += vegas_[(t * group_size) + r];
        accumulate(path_.history.from(path_.program.by_forward + group)[r], by_forward);
      }
    }
    const int* firsts = path_.program.slices[panel_.slices].vegas.data();
    // Two steps may add to one output, so they take turns.
    path_.outputs.template add<depth>(
        vegas_, [firsts, group](int k) { return firsts[k / group_size] + group + (k % group_size); });
  }

  GS_INLINE void finish() {
    if constexpr (Variant::smile) {
      GS_UNROLL
      for (int t = 0; t < depth; ++t) {
        if (t < panel_.depth) path_.history[path_.program.by_step + panel_.step + t] = by_step_[t];
      }
    }
  }

 private:
  const Path& path_;
  const Panel& panel_;
  Slice<Real> slice_;
  std::array<Lane, depth * group_size> vegas_;
  std::array<Lane, depth> by_step_;
};

/// In a diagonal panel, the pairs (forward, step) on one diagonal have the same number of periods left, and
/// so share a volatility. A window of registers slides over the diagonals, and only their totals are summed
/// across paths.
template <class Path, class Variant>
class DiagonalVegas {
  using Lane = Path::Lane;
  using Real = Path::Real;
  static constexpr int depth = Variant::depth * Variant::most_slices;
  static constexpr int size = group_size + depth - 1;

 public:
  GS_INLINE DiagonalVegas(const Path& path, const Panel& panel)
      : path_(path),
        per_volatility_(path.program.slices[panel.slices].per_volatility[0]),
        first_output_(path.program.slices[panel.slices].vegas[0]) {
    GS_UNROLL
    for (int k = 0; k < size; ++k) window_[k] = Lane(0);
  }

  GS_INLINE void add(int slice, int t, int r, Real /*scale*/, const ScaleSlope<Lane>& by_scale) {
    Lane& sum = window_[r - (slice * Variant::depth) - t + depth - 1];
    sum = by_scale.added_to(sum);
  }

  /// Outputs the diagonals that the group completed, and moves the window down by one group.
  GS_INLINE void finish_group(int group) {
    Group<Lane> vegas;
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) vegas[r] = Lane(per_volatility_) * window_[depth - 1 + r];
    path_.outputs.add(vegas, [first = first_output_ + group](int r) { return first + r; });
    GS_UNROLL
    for (int k = size - 1; k >= 0; --k) window_[k] = k >= group_size ? window_[k - group_size] : Lane(0);
  }

  /// What stays in the window belongs to forwards that had already fixed.
  GS_INLINE void finish() {}

 private:
  const Path& path_;
  Real per_volatility_;
  int first_output_;
  std::array<Lane, size> window_;
};

/// This is for deltas alone. The compiler then drops all that only vegas need.
struct NoVegas {
  template <class Path>
  GS_INLINE NoVegas(const Path& /*path*/, const Panel& /*panel*/) {}
  template <class Scale, class Lane>
  GS_INLINE void add(int /*slice*/, int /*t*/, int /*r*/, const Scale& /*scale*/,
                     const ScaleSlope<Lane>& /*by_scale*/) {}
  GS_INLINE void finish_group(int /*group*/) {}
  GS_INLINE void finish() {}
};

}  // namespace gridstride::finance::rates
