#include "grid/poisson/coarsening.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gridstride::grid {
namespace {

/// An axis, given by the lengths of its intervals. It has as many nodes if periodic, and else one more.
struct Axis {
  std::vector<double> intervals;
  bool periodic;

  [[nodiscard]] int nodes() const { return static_cast<int>(intervals.size()) + (periodic ? 0 : 1); }

  /// Wraps or clamps an index that lies up to two nodes past an end.
  [[nodiscard]] int wrapped(int place) const {
    return periodic ? (place + (2 * nodes())) % nodes() : std::clamp(place, 0, nodes() - 1);
  }
};

/// Coarsens an axis of two nodes to a single node. The second counts as lying on both sides of the first.
AxisTransfer collapse(Axis& axis) {
  axis = {{}, false};
  Shares shares;
  shares.fill({0, 1, 0});
  return {{{0, 0, 0}, {0, 0, 0.5}}, {{{1, 0, 1}, {0.5, 1, 0.5}}}, {shares}};
}

/// Returns the interval to leave unpaired, or −1. Taking the longest eligible one avoids slivers.
int single_interval(const std::vector<double>& intervals) {
  if (intervals.size() % 2 == 0) return -1;
  int longest = 0;
  for (int k = 0; k < std::ssize(intervals); k += 2)
    longest = intervals[k] > intervals[longest] ? k : longest;
  return longest;
}

/// Coarsens `fine` by joining intervals in pairs if `halve` is set, and returns the transfer tables.
AxisTransfer transfer(Axis& fine, bool halve) {
  const auto count = static_cast<int>(fine.intervals.size());
  const int single = single_interval(fine.intervals);
  Axis coarse{{}, fine.periodic};
  AxisTransfer tables;
  std::vector<int> centres;
  for (int k = 0; k < fine.nodes(); ++k) {
    const auto own = static_cast<int>(centres.size());
    centres.push_back(k);
    tables.parents.push_back({own, own, 0});
    if (k == count) break;
    coarse.intervals.push_back(fine.intervals[k]);
    if (!halve || k == single) continue;
    coarse.intervals.back() += fine.intervals[++k];
    // The weight is rounded to 12 bits, so that a node's weights add up to exactly 1.
    tables.parents.push_back(
        {own, own + 1,
         static_cast<float>(std::round(4096 * fine.intervals[k - 1] / coarse.intervals.back()) / 4096)});
  }
  for (Parents& parents : tables.parents) parents.high = coarse.wrapped(parents.high);

  for (const int centre : centres) {
    const Parents& before = tables.parents[fine.wrapped(centre - 1)];
    const Parents& after = tables.parents[fine.wrapped(centre + 1)];
    // If the fine neighbour is itself a coarse node, its weight here is zero.
    const float left = before.weight;
    const float right = after.weight > 0 ? 1 - after.weight : 0;
    tables.children.push_back(
        {{fine.wrapped(centre - 1), centre, fine.wrapped(centre + 1)}, {left, 1, right}});
    tables.shares.push_back({{{1, 0, 0}, {1 - left, left, 0}, {0, 1, 0}, {0, right, 1 - right}, {0, 0, 1}}});
  }
  fine = coarse;
  return tables;
}

}  // namespace

std::vector<std::array<AxisTransfer, 3>> coarsen(const Lattice& lattice, std::array<double, 3> spacing) {
  std::array<Axis, 3> axes;
  for (int k = 0; k < 3; ++k)
    axes[k] = {std::vector<double>(lattice.extents[k] - (lattice.periodic[k] ? 0 : 1), 1),
               lattice.periodic[k]};
  std::vector<std::array<AxisTransfer, 3>> levels;
  while (std::ranges::any_of(axes, [](const Axis& axis) { return axis.nodes() > 1; })) {
    for (int k = 0; k < 3; ++k) spacing[k] = axes[k].nodes() > 1 ? spacing[k] : HUGE_VAL;
    const double finest = std::ranges::min(spacing);
    auto& level = levels.emplace_back();
    for (int k = 0; k < 3; ++k) {
      const bool halve = spacing[k] <= std::numbers::sqrt2 * finest;
      const auto before = static_cast<double>(axes[k].intervals.size());
      level[k] = halve && axes[k].nodes() == 2 ? collapse(axes[k]) : transfer(axes[k], halve);
      spacing[k] *= before / std::max(static_cast<double>(axes[k].intervals.size()), 1.0);
    }
  }
  return levels;
}

}  // namespace gridstride::grid
