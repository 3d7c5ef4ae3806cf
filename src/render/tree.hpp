#pragma once

#include <vector>

#include "render/world.hpp"

namespace gridstride::tracing {

template <class Real>
struct Bounds {
  Vector<Real> low{INFINITY, INFINITY, INFINITY};
  Vector<Real> high{-INFINITY, -INFINITY, -INFINITY};

  void add(const Bounds& other) {
    low = lower(low, other.low);
    high = upper(high, other.high);
  }
  void add(Vector<Real> point) { add({point, point}); }
  [[nodiscard]] bool empty() const { return low.x > high.x; }
  [[nodiscard]] Vector<Real> middle() const { return (low + high) * Real{0.5}; }
  [[nodiscard]] Vector<Real> corner(unsigned k) const {
    return {((k & 1U) != 0 ? high : low).x, ((k & 2U) != 0 ? high : low).y, ((k & 4U) != 0 ? high : low).z};
  }
  /// Returns half of the surface area.
  [[nodiscard]] Real area() const {
    const Vector<Real> size = high - low;
    return dot(size, {size.y, size.z, size.x});
  }
};

struct Leaf {
  Bounds<float> box;
  Reference shape;
};

/// Builds a four-wide BVH by the surface-area heuristic (SAH). Its root goes to nodes[root], and the other
/// nodes are appended. The tree is the same for any number of threads.
void build_tree(int threads, std::vector<Leaf> leaves, std::size_t root, std::vector<Node>& nodes);

}  // namespace gridstride::tracing
