/// BVH traversal. Where `full` is false, the code that a World::plain scene cannot need is left out.
#pragma once

#include <algorithm>

#include "render/surface.hpp"

namespace gridstride::tracing {

/// Decides which surfaces a ray passes through.
struct Filter {
  /// Random bits that decide whether a partly opaque surface stops the ray.
  std::uint32_t word = 0;
  bool from_camera = false;
  /// The lamp that a shadow ray is aimed at.
  Reference lamp = nothing;
};

template <bool full, bool any_hit>
class Traversal {
 public:
  GS_INLINE Traversal(const World& world, const Ray& ray, const Filter& filter, float reach)
      : world_(world), ray_(ray), filter_(filter), probe_(ray.origin, ray.direction), hit_{reach} {}

  struct alignas(8) Entry {
    std::uint32_t key;
    Reference reference;
  };
  using Stack = std::array<Entry, (full ? 2 : 1) * ((3 * max_tree_depth) + 2)>;

  GS_INLINE Hit run(Stack& stack) {
    top_ = stack.data();
    *top_++ = {0, nothing};
    for (Reference next = 0; next != nothing;) {
      // One node and one shape per iteration keeps more of a warp busy than an inner loop over nodes would.
      if (kind_of(next) == node_kind) next = visit(world_.nodes[next]);
      if (kind_of(next) != node_kind && next != nothing) next = visit(next);
    }
    return hit_;
  }

 private:
  /// A stack entry that marks the end of an instance's tree.
  static constexpr Reference way_out = nothing - 1;

  GS_INLINE Reference pop() {
    while (true) {
      const Entry entry = *--top_;
      if (any_hit || entry.key <= std::bit_cast<std::uint32_t>(hit_.distance) + Probe::slack)
        return entry.reference;
    }
  }

  /// Prefetches a child before it is known to be needed, or a CPU would mostly wait for the lower nodes.
  GS_INLINE void fetch([[maybe_unused]] Reference child) const {
#ifndef __CUDA_ARCH__
    const bool is_node = kind_of(child) == node_kind;
    const auto table = is_node ? std::bit_cast<std::uintptr_t>(world_.nodes)
                               : std::bit_cast<std::uintptr_t>(world_.triangles);
    const std::uintptr_t first = table + (index_of(child) * (is_node ? sizeof(Node) : sizeof(Triangle)));
    __builtin_prefetch(std::bit_cast<const char*>(first));
    __builtin_prefetch(std::bit_cast<const char*>(first + 64));
#endif
  }

  /// Returns the nearest child that is hit, and pushes the others, furthest first.
  GS_INLINE Reference visit(const Node& node) {
    Keys keys;
    const unsigned met = probe_.meets(node, hit_.distance, keys);
    if (met == 0) return pop();
    if constexpr (!on_gpu) {  // with one or two hits, branch prediction lets a CPU go on without sorting
      for (const Reference child : node.children) fetch(child);
      const unsigned rest = met & (met - 1);
      if (rest == 0) return node.children[std::countr_zero(met)];
      if ((rest & (rest - 1)) == 0) {
        const std::uint32_t a = keys[std::countr_zero(met)];
        const std::uint32_t b = keys[std::countr_zero(rest)];
        *top_++ = {std::max(a, b), node.children[std::max(a, b) % 4]};
        return node.children[std::min(a, b) % 4];
      }
    }
    return in_order(node, keys);
  }

  GS_INLINE Reference in_order(const Node& node, Keys keys) {
    const auto order = [&](int a, int b) {
      const std::uint32_t first = std::min(keys[a], keys[b]);
      keys[b] = std::max(keys[a], keys[b]);
      keys[a] = first;
    };
    order(0, 1);
    order(2, 3);
    order(0, 2);
    order(1, 3);
    order(1, 2);
    GS_UNROLL
    for (int k = 3; k > 0; --k) {
      // A CPU stores unconditionally, since it would mispredict the branch.
      if (!on_gpu || keys[k] != nothing) *top_ = {keys[k], node.children[keys[k] % 4]};
      top_ += keys[k] != nothing ? 1 : 0;
    }
    return node.children[keys[0] % 4];
  }

  GS_INLINE Reference visit(Reference shape) {
    if (full && kind_of(shape) == instance_kind) return cross_over(shape);
    const bool skipped = (shape == ray_.left && (!full || placement_ == ray_.left_placement)) ||
                         (any_hit && shape == filter_.lamp);
    if (skipped) return pop();
    Hit hit{hit_.distance, shape, placement_};
    const bool met = kind_of(shape) == triangle_kind ? probe_.meets(world_.triangles[index_of(shape)], hit)
                                                     : Probe::meets(ray_, world_.balls[index_of(shape)], hit);
    if (!met || (full && world_.has_holes && passes(hit, 0) && !meets_far_side(hit))) return pop();
    hit_ = hit;
    return any_hit ? nothing : pop();
  }

  /// Enters or leaves an instance. Distances keep their meaning, since the direction is not normalised.
  GS_INLINE Reference cross_over(Reference mark) {
    if (mark == way_out) {
      placement_ = nothing;
      probe_ = Probe(ray_.origin, ray_.direction);
      return pop();
    }
    placement_ = index_of(mark);
    const Placement& placement = world_.placements[placement_];
    probe_ = Probe(placement.inverse(ray_.origin - placement.shift), placement.inverse(ray_.direction));
    *top_++ = {0, way_out};
    return placement.root;
  }

  /// Tests a sphere's far side, after the ray has passed through a hole in its near side.
  GS_INLINE bool meets_far_side(Hit& hit) const {
    const float hole = hit.distance;
    hit.distance = hit_.distance;
    return kind_of(hit.shape) == sphere_kind &&
           Probe::meets(ray_, world_.balls[index_of(hit.shape)], hit, true) && hit.distance > hole &&
           !passes(hit, 1);
  }

  [[nodiscard]] GS_INLINE bool passes(const Hit& hit, std::uint32_t side) const {
    const Finish& finish = finish_at<true>(world_, hit);
    if (filter_.from_camera && !finish.two_sided && kind_of(hit.shape) == triangle_kind &&
        dot(world_.triangles[index_of(hit.shape)].normal, probe_.direction()) > 0)
      return true;
    const float opacity =
        finish.opacity_map.width > 0 ? Surface<true>(world_, ray_, hit).opacity() : opacity_of(finish, 1);
    // Each surface hashes its own random number, so the order in which they are met does not matter.
    std::uint32_t word = filter_.word ^ (hit.shape * 0x9E3779B9U) ^ ((hit.placement + side) * 0x85EBCA6BU);
    word = (word ^ (word >> 16U)) * 0x7FEB352DU;
    word = (word ^ (word >> 15U)) * 0x846CA68BU;
    return uniform(word) >= opacity;
  }

  const World& world_;
  const Ray& ray_;
  const Filter& filter_;
  Probe probe_;
  Hit hit_;
  Reference placement_ = nothing;
  Entry* top_ = nullptr;
};

/// Returns the nearest hit within `reach`, or with `any_hit` the first that is found.
template <bool full, bool any_hit = false>
GS_OUTLINE Hit trace(const World& world, const Ray& ray, const Filter& filter = {}, float reach = far_away) {
  // The stack is a separate variable, so that the rest of the traversal can stay in registers.
  typename Traversal<full, any_hit>::Stack stack;
  return Traversal<full, any_hit>(world, ray, filter, reach).run(stack);
}

}  // namespace gridstride::tracing
