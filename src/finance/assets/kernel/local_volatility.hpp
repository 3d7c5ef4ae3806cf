/// Reads a slice of local volatility at each path's own x, and sums the derivatives by its nodes.
#pragma once

#include <type_traits>

#include "finance/assets/kernel/path.hpp"

namespace gridstride::finance::assets {

/// Returns the value of the path in one slot of a lane, as Lanes::generate() counts them.
template <class Lane>
GS_INLINE auto& in_slot(Lane& lane, int slot) {
  using Real = RealOf<std::remove_const_t<Lane>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<Lane>, const Real, Real>*>(&lane)[slot];
}

/// A volatility, with its first and second derivatives by x.
template <class Lane>
struct LocalValue {
  Lane volatility;
  Lane slope;
  Lane curvature;
};

template <class Lane>
class Slice {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;

 public:
  GS_INLINE Slice(const ModelProgram<Real>& model, const Segment<Real>& segment)
      : row_(model.slices + segment.slice), per_spacing_(segment.per_spacing), offset_(segment.offset) {}

  [[nodiscard]] GS_INLINE LocalValue<Lane> at(const Lane& x) const {
    const Lane place = position(x);
    const Lane slope = entry(row_->slopes, place);
    const Lane per_x = L::if_greater(place, Lane(0), Lane(per_spacing_));
    return {mul_add(slope, place, entry(row_->intercepts, place)), slope * per_x,
            entry(row_->curvatures, place) * per_x * per_x};
  }

  /// Shares a derivative by the volatility at `x` between the two nodes there. Each path has its own sum for
  /// each node, so no order of additions is left open.
  GS_INLINE void add_to_nodes(const Lane& x, const Lane& derivative, Column<Lane> sums) const {
    const Lane place = position(x);
    for (int slot = 0; slot < int{sizeof(Lane) / sizeof(Real)}; ++slot) {
      const int below = std::min(static_cast<int>(in_slot(place, slot)), node_count - 2);
      const Real share = (in_slot(place, slot) - Real(below)) * in_slot(derivative, slot);
      in_slot(sums[below], slot) += in_slot(derivative, slot) - share;
      in_slot(sums[below + 1], slot) += share;
    }
  }

 private:
  [[nodiscard]] GS_INLINE Lane position(const Lane& x) const {
    return L::min(L::max(mul_add(per_spacing_, x, Lane(offset_)), Lane(0)), Lane(node_count - 1));
  }

  GS_INLINE static Lane entry(const std::array<Real, node_count>& table, const Lane& place) {
    if constexpr (std::is_floating_point_v<Lane>) {
      return table[static_cast<int>(place)];
    } else {
      return L::look_up(table, place);
    }
  }

  const SliceRow<Real>* row_;
  Real per_spacing_;
  Real offset_;
};

/// Adds the paths' sums by node to the outputs from `first` on, and clears them.
template <class Lane, class Sink>
GS_INLINE void flush_nodes(Column<Lane> sums, int first, Sink& sink) {
  constexpr int group = 8;
  GS_NO_UNROLL
  for (int node = 0; node < node_count; node += group) {
    std::array<Lane, group> values;
    GS_UNROLL
    for (int k = 0; k < group; ++k) {
      values[k] = sums[node + k];
      sums[node + k] = Lane(0);
    }
    add_outputs(sink, first + node, values);
  }
}

}  // namespace gridstride::finance::assets
