#include "grid/poisson/elimination.hpp"

#include <algorithm>
#include <random>
#include <utility>

namespace gridstride::grid {

/// A network whose links can be moved, and which hands out its nodes roughly by least degree.
class ApproximateCholesky::Network {
 public:
  struct Neighbour {
    std::int32_t node;
    double conductance;
    /// The half of the link that is in the neighbour's list.
    std::int64_t far_half;
  };

  Network(std::int32_t nodes, const std::vector<Link>& links) : ground_(nodes), nodes_(nodes + 1) {
    halves_.reserve(2 * links.size());
    for (const auto& [first, second, conductance] : links) {
      halves_.push_back({second, conductance});
      attach(first, std::ssize(halves_) - 1);
      halves_.push_back({first, conductance});
      attach(second, std::ssize(halves_) - 1);
    }
    for (std::int32_t node = nodes; node-- > 0;) enqueue(node);
  }

  /// Takes the next node out, and lists its neighbours, each of them once. Returns −1 when none is left.
  std::int32_t remove_next(std::vector<Neighbour>& neighbours) {
    const std::int32_t node = dequeue();
    if (node < 0) return node;
    neighbours.clear();
    for (std::int64_t half = nodes_[node].first_half; half >= 0; half = halves_[half].next) {
      const auto [other, conductance, next] = halves_[half];
      if (conductance == 0) continue;
      if (std::int32_t& place = nodes_[other].place; place < 0) {
        place = static_cast<std::int32_t>(neighbours.size());
        neighbours.push_back({other, conductance, half ^ 1});
      } else {
        neighbours[place].conductance += conductance;
        drop({other, 0, half ^ 1});
      }
    }
    for (const Neighbour& neighbour : neighbours) nodes_[neighbour.node].place = -1;
    return node;
  }

  /// Makes a neighbour's link to the removed node lead to `target`.
  void redirect(const Neighbour& neighbour, std::int32_t target, double conductance) {
    halves_[neighbour.far_half].node = target;
    halves_[neighbour.far_half].conductance = conductance;
    halves_[neighbour.far_half ^ 1] = {neighbour.node, conductance};
    attach(target, neighbour.far_half ^ 1);
  }

  void drop(const Neighbour& neighbour) {
    halves_[neighbour.far_half].conductance = 0;
    --nodes_[neighbour.node].degree;
  }

 private:
  /// A link has a half in the list of each of its nodes. The halves' numbers differ in their last bit.
  struct Half {
    std::int32_t node;
    double conductance;
    std::int64_t next = -1;
  };
  struct Vertex {
    std::int64_t first_half = -1;
    std::int32_t degree = 0;
    /// Its place in the list of neighbours that is being made, or −1.
    std::int32_t place = -1;
  };

  void attach(std::int32_t node, std::int64_t half) {
    if (node == ground_) return;  // it is never eliminated, so it needs no list
    halves_[half].next = std::exchange(nodes_[node].first_half, half);
    ++nodes_[node].degree;
  }

  void enqueue(std::int32_t node) {
    const auto degree = std::max<std::size_t>(nodes_[node].degree, least_degree_);
    if (degree >= by_degree_.size()) by_degree_.resize(degree + 1);
    by_degree_[degree].push_back(node);
  }

  /// A node whose degree has risen since it was queued is queued again.
  std::int32_t dequeue() {
    while (least_degree_ < by_degree_.size()) {
      if (by_degree_[least_degree_].empty()) {
        by_degree_[least_degree_++].shrink_to_fit();
        continue;
      }
      const std::int32_t node = by_degree_[least_degree_].back();
      by_degree_[least_degree_].pop_back();
      if (std::cmp_less_equal(nodes_[node].degree, least_degree_)) return node;
      enqueue(node);
    }
    return -1;
  }

  std::int32_t ground_;
  std::vector<Vertex> nodes_;
  std::vector<Half> halves_;
  std::vector<std::vector<std::int32_t>> by_degree_;
  std::size_t least_degree_ = 0;
};

ApproximateCholesky::ApproximateCholesky(std::int32_t nodes, const std::vector<Link>& links) {
  Network network(nodes, links);
  std::mt19937_64 bits(1);  // NOLINT(bugprone-random-generator-seed): results must repeat
  std::vector<Network::Neighbour> neighbours;
  std::vector<double> sums;
  pivots_.reserve(nodes);
  for (std::int32_t node = 0; (node = network.remove_next(neighbours)) >= 0;) {
    std::ranges::sort(neighbours, std::greater(),
                      [](const auto& one) { return std::pair(one.conductance, one.node); });
    sums.clear();
    double total = 0;
    for (const auto& neighbour : neighbours) sums.push_back(total += neighbour.conductance);
    pivots_.push_back({node, static_cast<std::int32_t>(neighbours.size()), total > 0 ? 1 / total : 0});
    // Each neighbour is linked to one that is stronger than itself, drawn in proportion to its conductance.
    for (std::size_t k = 0; k < neighbours.size(); ++k) {
      const Network::Neighbour& own = neighbours[k];
      shares_.push_back({own.node, own.conductance / total});
      if (k == 0) {
        network.drop(own);
        continue;
      }
      const double draw = static_cast<double>(bits() >> 11U) * 0x1p-53 * sums[k - 1];
      const auto drawn = std::ranges::lower_bound(sums, draw) - sums.begin();
      network.redirect(own, neighbours[drawn].node, own.conductance * (sums[k - 1] / total));
    }
  }
}

void ApproximateCholesky::solve(std::span<double> values) const {
  const Share* share = shares_.data();
  for (const auto& [node, neighbours, inverse] : pivots_) {
    const double load = values[node];
    for (const Share* end = share + neighbours; share < end; ++share)
      values[share->node] += share->fraction * load;
    values[node] = load * inverse;
  }
  values.back() = 0;
  for (std::size_t k = pivots_.size(); k-- > 0;) {
    double value = values[pivots_[k].node];
    share -= pivots_[k].neighbours;
    for (const Share& own : std::span(share, pivots_[k].neighbours)) value += own.fraction * values[own.node];
    values[pivots_[k].node] = value;
  }
}

}  // namespace gridstride::grid
