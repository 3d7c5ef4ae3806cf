#pragma once

#include <array>
#include <cstdint>

#include "gridstride/device/detail/portable.hpp"

namespace gridstride::grid {

struct Node {
  /// The node's linear index, in C order.
  std::int64_t index = 0;
  std::array<std::int64_t, 3> at{};
  /// The index offsets of the neighbours on each axis. At a non-periodic end, the neighbour is mirrored.
  std::array<std::int64_t, 3> below{};
  std::array<std::int64_t, 3> above{};
  /// The node's share of a cell, which is halved for each non-periodic end that it lies on.
  float volume = 1;

  /// Called on the result of row_start(), returns the node in a column that is at neither end of the row.
  [[nodiscard]] GS_INLINE Node inside_row(std::int64_t column) const {
    return {
        index + column, {at[0], at[1], column}, {below[0], below[1], -1}, {above[0], above[1], 1}, volume};
  }
};

/// A grid of planes, rows and columns. It must have under 2^31 rows in all.
struct Lattice {
  std::array<std::int64_t, 3> extents{1, 1, 1};
  std::array<bool, 3> periodic{};

  [[nodiscard]] GS_INLINE std::int64_t size() const { return extents[0] * extents[1] * extents[2]; }

  /// Returns `node` with its position along one more axis filled in.
  template <int axis>
  [[nodiscard]] GS_INLINE Node along(Node node, std::int64_t place) const {
    const std::int64_t stride = (axis < 2 ? extents[2] : 1) * (axis < 1 ? extents[1] : 1);
    const std::int64_t last = extents[axis] - 1;
    const bool mirrors = !periodic[axis] && last > 0;
    const std::int64_t from_first = mirrors ? stride : last * stride;
    node.index += place * stride;
    node.at[axis] = place;
    node.below[axis] = place > 0 ? -stride : from_first;
    node.above[axis] = place < last ? stride : -from_first;
    node.volume *= mirrors && (place == 0 || place == last) ? 0.5F : 1.0F;
    return node;
  }

  /// Returns a partial node, which has a plane and a row but no column yet.
  [[nodiscard]] GS_INLINE Node row_start(std::int64_t plane, std::int64_t row) const {
    return along<1>(along<0>({}, plane), row);
  }
};

}  // namespace gridstride::grid
