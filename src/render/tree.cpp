#include "render/tree.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "runtime/threads.hpp"

namespace gridstride::tracing {
namespace {

struct Group {
  std::span<Leaf> leaves;
  Bounds<float> box{};
  Bounds<float> middles{};

  explicit Group(std::span<Leaf> leaves = {}) : leaves(leaves) {
    for (const Leaf& leaf : leaves) {
      box.add(leaf.box);
      middles.add(leaf.box.middle());
    }
  }
};

/// Partitions the leaves by binned SAH. Returns the first part's size, or 0 if all centres coincide.
std::size_t split_by_area(const Group& group) {
  constexpr int most_bins = 32;
  struct Bin {
    Bounds<float> box;
    int count = 0;

    void add(const Bin& other) {
      box.add(other.box);
      count += other.count;
    }
    /// A node costs the same however few of its four places are filled.
    [[nodiscard]] float cost() const {
      return static_cast<float>(count > 1 ? round_up(count, 4) : count) * box.area();
    }
  };
  const int count = group.leaves.size() > 32 ? most_bins : 8;
  const Vec size = group.middles.high - group.middles.low;
  const auto per_length = [&](float length) {
    return length > 1e-30F ? (static_cast<float>(count) - 0.01F) / length : 0;
  };
  const Vec scale{per_length(size.x), per_length(size.y), per_length(size.z)};
  const auto place = [&](const Leaf& leaf) { return (leaf.box.middle() - group.middles.low) * scale; };
  std::array<std::array<Bin, most_bins>, 3> bins;
  for (const Leaf& leaf : group.leaves) {
    for (unsigned axis = 0; axis < 3; ++axis)
      bins[axis][static_cast<int>(place(leaf)[axis])].add({leaf.box, 1});
  }
  float least_cost = INFINITY;
  unsigned best_axis = 0;
  float best_place = 0;
  for (unsigned axis = 0; axis < 3; ++axis) {
    std::array<float, most_bins> cost_beyond;
    Bin side;
    for (int k = count - 1; k > 0; --k) {
      side.add(bins[axis][k]);
      cost_beyond[k] = side.count > 0 ? side.cost() : INFINITY;
    }
    side = {};
    for (int k = 1; k < count; ++k) {
      side.add(bins[axis][k - 1]);
      if (const float cost = side.cost() + cost_beyond[k]; cost < least_cost) {
        least_cost = cost;
        best_axis = axis;
        best_place = static_cast<float>(k);
      }
    }
  }
  return std::ranges::partition(group.leaves,
                                [&](const Leaf& leaf) { return place(leaf)[best_axis] < best_place; })
             .begin() -
         group.leaves.begin();
}

std::size_t split_in_half(const Group& group) {
  const Vec size = group.middles.high - group.middles.low;
  unsigned axis = 0;
  while (size[axis] < largest(size)) ++axis;
  const std::size_t half = group.leaves.size() / 2;
  std::ranges::nth_element(group.leaves, group.leaves.begin() + static_cast<std::ptrdiff_t>(half), {},
                           [&](const Leaf& leaf) { return leaf.box.middle()[axis]; });
  return half;
}

/// Splits a group into four parts, or into single leaves if it has at most four.
std::array<Group, 4> quartered(const Group& group, int depth) {
  std::array<Group, 4> parts;
  const std::size_t count = group.leaves.size();
  if (count <= 4) {
    for (std::size_t k = 0; k < count; ++k) parts[k] = Group(group.leaves.subspan(k, 1));
    return parts;
  }
  // Where the surface-area heuristic could exceed the depth limit, median splits are used instead.
  const bool evenly = depth + ((static_cast<int>(std::bit_width(count - 1)) + 1) / 2) >= max_tree_depth;
  const auto urgency = [&](const Group& part) {
    if (part.leaves.size() < 2) return -1.0F;
    if (!evenly && part.leaves.size() > 2 && part.leaves.size() <= 4)
      return -0.5F;  // it already fits in one node, so it is split last
    return evenly ? static_cast<float>(part.leaves.size()) : part.box.area();
  };
  parts[0] = group;
  for (int made = 1; made < 4; ++made) {
    Group& next = *std::ranges::max_element(parts, {}, urgency);
    std::size_t first = evenly ? 0 : split_by_area(next);
    if (first == 0) first = split_in_half(next);
    parts[made] = Group(next.leaves.subspan(first));
    next = Group(next.leaves.first(first));
  }
  return parts;
}

struct Branch {
  Group group;
  int depth;
  std::size_t place;
};

/// Builds the nodes of `branch`, and returns the sub-branches of at most `few` leaves, left unbuilt.
std::vector<Branch> grow(const Branch& branch, std::size_t few, std::vector<Node>& nodes) {
  std::vector<Branch> later;
  for (std::vector waiting{branch}; !waiting.empty();) {
    const Branch next = waiting.back();
    waiting.pop_back();
    const std::array<Group, 4> parts = quartered(next.group, next.depth);
    Node node{};
    for (int k = 0; k < 4; ++k) {
      const auto& [leaves, box, middles] = parts[k];
      for (unsigned axis = 0; axis < 3; ++axis) {
        // The padding covers the slab test's rounding error, which grows with the plane's coordinate.
        const float padding =
            leaves.empty() ? 0
                           : (0x1p-21F * most(std::abs(box.low[axis]), std::abs(box.high[axis]))) + 1e-12F;
        node.planes[2 * axis][k] = box.low[axis] - padding;
        node.planes[(2 * axis) + 1][k] = box.high[axis] + padding;
      }
      node.children[k] = leaves.size() == 1 ? leaves[0].shape : nothing;
      if (leaves.size() < 2) continue;
      node.children[k] = reference(node_kind, nodes.size());
      (leaves.size() <= few ? later : waiting).push_back({parts[k], next.depth + 1, nodes.size()});
      nodes.emplace_back();
    }
    nodes[next.place] = node;
  }
  return later;
}

}  // namespace

void build_tree(int threads, std::vector<Leaf> leaves, std::size_t root, std::vector<Node>& nodes) {
  const std::vector<Branch> branches =
      grow({Group(leaves), 0, root}, leaves.size() > 4096 ? leaves.size() / 16 : 0, nodes);
  std::vector<std::vector<Node>> grown(branches.size(), std::vector<Node>(1));
  runtime::share_each(threads, std::ssize(branches),
                      [&](std::int64_t k) { grow({branches[k].group, branches[k].depth, 0}, 0, grown[k]); });
  for (std::size_t k = 0; k < branches.size(); ++k) {
    for (Node& node : grown[k]) {
      for (Reference& child : node.children) child += kind_of(child) == node_kind ? nodes.size() - 1 : 0;
    }
    nodes[branches[k].place] = grown[k][0];
    nodes.insert(nodes.end(), grown[k].begin() + 1, grown[k].end());
    grown[k] = {};
  }
}

}  // namespace gridstride::tracing
