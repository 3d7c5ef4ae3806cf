/// Reads a slice of local volatility at each path's own x, and sums the derivatives by its nodes.
#pragma once

#include <type_traits>

#include "finance/assets/kernel/path.hpp"

namespace gridstride::finance::assets {

/// A volatility, with its derivative by x.
template <class Lane>
struct LocalValue {
  Lane volatility;
  Lane slope;
};

/// A value for each node. On a GPU each lane of a warp keeps one in a register, and passes it on by a
/// shuffle.
template <class Lane>
class NodeTable {
  using Values = std::array<RealOf<Lane>, node_count>;
  static_assert(node_count == warp_size);

 public:
  NodeTable() = default;
#ifdef __CUDA_ARCH__
  __device__ explicit NodeTable(const Values& values) : own_(values[threadIdx.x]) {}
  __device__ Lane operator[](Lane place) const { return __shfl_sync(~0U, own_, static_cast<int>(place)); }

 private:
  Lane own_ = 0;
#else
  explicit NodeTable(const Values& values) : values_(&values) {}
  GS_INLINE Lane operator[](const Lane& place) const {
    if constexpr (std::is_floating_point_v<Lane>) {
      return (*values_)[static_cast<int>(place)];
    } else {
      return Lanes<Lane>::look_up(*values_, place);
    }
  }

 private:
  const Values* values_ = nullptr;
#endif
};

template <class Lane>
class Slice {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;

 public:
  Slice() = default;
  GS_INLINE Slice(const ModelProgram<Real>& model, const Segment<Real>& segment)
      : row_(model.slices + segment.slice),
        intercepts_(row_->intercepts),
        slopes_(row_->slopes),
        per_spacing_(segment.per_spacing),
        offset_(segment.offset) {}

  /// On a GPU, all the lanes of a warp must make the call.
  [[nodiscard]] GS_INLINE LocalValue<Lane> at(const Lane& x) const {
    if (!on_gpu && per_spacing_ == 0) return {Lane(row_->intercepts[0]), Lane(0)};
    const Lane place = position(x);
    const Lane slope = slopes_[place];
    return {mul_add(slope, place, intercepts_[place]), slope * per_x(place)};
  }

  /// Returns the volatility's second derivative by x, as if it were smooth.
  [[nodiscard]] GS_INLINE Lane curvature_at(const Lane& x) const {
    const Lane place = position(x);
    return NodeTable<Lane>(row_->curvatures)[place] * per_x(place) * per_x(place);
  }

  /// Shares a derivative by the volatility at `x` between the two nodes there.
  GS_INLINE void add_to_nodes(const Lane& x, const Lane& derivative, Lane* sums) const {
    add_to_node_sums(position(x), derivative, sums);
  }

 private:
  [[nodiscard]] GS_INLINE Lane position(const Lane& x) const {
    return L::min(L::max(mul_add(per_spacing_, x, Lane(offset_)), Lane(0)), Lane(node_count - 1));
  }

  /// The volatility is flat below the first node, and from the last on its slope is zero.
  [[nodiscard]] GS_INLINE Lane per_x(const Lane& place) const {
    return L::if_greater(place, Lane(0), Lane(per_spacing_));
  }

  const SliceRow<Real>* row_ = nullptr;
  NodeTable<Lane> intercepts_;
  NodeTable<Lane> slopes_;
  Real per_spacing_ = 0;
  Real offset_ = 0;
};

}  // namespace gridstride::finance::assets
