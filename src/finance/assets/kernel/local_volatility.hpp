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
      : cells_(model.cells + segment.cells), per_spacing_(segment.per_spacing), offset_(segment.offset) {}

  [[nodiscard]] GS_INLINE LocalValue<Lane> at(const Lane& x) const {
    const Lane place = position(x, 0, node_count);
    const auto [intercept, slope, curvature] = L::template generate<3>([&](int slot) {
      const Cell<Real>& cell = cells_[static_cast<int>(in_slot(place, slot))];
      return std::array{cell.intercept, cell.slope, cell.curvature};
    });
    return {mul_add(slope, x, intercept), slope, curvature};
  }

  /// Shares a derivative by the volatility at `x` between the two nodes there. Each path has its own sum for
  /// each node, so no order of additions is left open.
  GS_INLINE void add_to_nodes(const Lane& x, const Lane& derivative, Column<Lane> sums) const {
    const Lane place = position(x, 1, node_count);
    for (int slot = 0; slot < int{sizeof(Lane) / sizeof(Real)}; ++slot) {
      const int above = std::min(static_cast<int>(in_slot(place, slot)), node_count - 1);
      const Real share = (in_slot(place, slot) - Real(above)) * in_slot(derivative, slot);
      in_slot(sums[above - 1], slot) += in_slot(derivative, slot) - share;
      in_slot(sums[above], slot) += share;
    }
  }

 private:
  [[nodiscard]] GS_INLINE Lane position(const Lane& x, Real least, Real most) const {
    return L::min(L::max(mul_add(per_spacing_, x, Lane(offset_)), Lane(least)), Lane(most));
  }

  const Cell<Real>* cells_;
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
