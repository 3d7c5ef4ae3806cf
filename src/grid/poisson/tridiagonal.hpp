/// Solves the tridiagonal systems that are left along one axis once the others are transformed (Hockney,
/// 1965).
///
/// A system is a ladder of resistors. Sixteen rungs at a time are reduced to one (Kron reduction), level upon
/// level, so all of it is parallel. No shunt may be negative. It then subtracts nothing, and needs no
/// pivoting.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "gridstride/device/detail/lanes.hpp"
#include "gridstride/device/for_each.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::grid {

/// An array [outer, nodes, inner] of right sides, which the solutions replace.
struct Ladders {
  double* values;
  std::int64_t outer;
  std::int64_t nodes;
  std::int64_t inner;
  bool periodic;
  std::array<bool, 2> fixed_ends;
  /// The weight of either neighbour. A node's shunt is the sum of `shift` and the two eigenvalues.
  double coupling;
  double shift;
  const double* outer_eigenvalues;
  const double* inner_eigenvalues;

  [[nodiscard]] GS_INLINE std::int64_t intervals() const { return periodic ? nodes : nodes - 1; }
  [[nodiscard]] GS_INLINE double& at(std::int64_t plane, std::int64_t node, std::int64_t column) const {
    return values[(((plane * nodes) + (node < nodes ? node : 0)) * inner) + column];
  }
};

/// A stretch of a ladder, as seen from its two end nodes: the link between them, and at each a shunt to
/// ground and a load.
struct Stretch {
  double link;
  std::array<double, 2> shunts;
  std::array<double, 2> loads;

  /// Returns one over the diagonal of the node between this and the next stretch.
  [[nodiscard]] GS_INLINE double inverse_pivot(const Stretch& next) const {
    return Lanes<double>::reciprocal(link + next.link + (shunts[1] + next.shunts[0]));
  }

  [[nodiscard]] GS_INLINE Stretch joined(const Stretch& next, double inverse) const {
    const double shunt = (shunts[1] + next.shunts[0]) * inverse;
    const double load = (loads[1] + next.loads[0]) * inverse;
    return {link * next.link * inverse,
            {shunts[0] + (link * shunt), next.shunts[1] + (next.link * shunt)},
            {loads[0] + (link * load), next.loads[1] + (next.link * load)}};
  }
};

inline constexpr int ladder_radix = 16;

/// The ladders as `count` stretches of `length` intervals each, or fewer in the last. The finest level is not
/// stored: an interval takes half of the shunt and load of each of its nodes, which also mirrors a free end.
template <bool finest>
struct LadderLevel {
  Ladders ladders;
  std::int64_t length;
  std::int64_t count;
  /// The five parts of the stretches, as [outer, count, 5, inner].
  double* parts = nullptr;

  [[nodiscard]] GS_INLINE double* part(std::int64_t plane, std::int64_t k, std::int64_t column) const {
    return parts + (((plane * count) + k) * 5 * ladders.inner) + column;
  }
  [[nodiscard]] GS_INLINE Stretch get(std::int64_t plane, std::int64_t k, std::int64_t column) const {
    if constexpr (finest) {
      const double shunt =
          (ladders.outer_eigenvalues[plane] + ladders.inner_eigenvalues[column] + ladders.shift) / 2;
      return {ladders.coupling,
              {shunt, shunt},
              {ladders.at(plane, k, column) / 2, ladders.at(plane, k + 1, column) / 2}};
    } else {
      const double* first = part(plane, k, column);
      const std::int64_t step = ladders.inner;
      return {first[0], {first[step], first[2 * step]}, {first[3 * step], first[4 * step]}};
    }
  }
  /// Returns the value at the first node of stretch k, or at the ladder's end if k is past the last.
  [[nodiscard]] GS_INLINE double& value(std::int64_t plane, std::int64_t k, std::int64_t column) const {
    return ladders.at(plane, std::min(k * length, ladders.intervals()), column);
  }

  /// Joins the stretches of one group. It first calls visit(k, those so far, the next, their inverse pivot)
  /// for each node between them.
  template <class Visit>
  GS_INLINE Stretch join(std::int64_t plane, std::int64_t group, std::int64_t column,
                         const Visit& visit) const {
    const std::int64_t first = group * ladder_radix;
    Stretch whole = get(plane, first, column);
    GS_UNROLL
    for (int k = 1; k < ladder_radix; ++k) {
      // A short last group loads its last stretch again, so that no load waits on a branch.
      const Stretch next = get(plane, std::min(first + k, count - 1), column);
      const double inverse = whole.inverse_pivot(next);
      visit(k, whole, next, inverse);
      if (first + k < count) whole = whole.joined(next, inverse);
    }
    return whole;
  }
};

template <bool finest>
struct ReduceLadders {
  LadderLevel<finest> level;
  LadderLevel<false> coarser;

  GS_INLINE void operator()(std::int64_t plane, std::int64_t group, std::int64_t column) const {
    const Stretch whole =
        level.join(plane, group, column, [](int, const Stretch&, const Stretch&, double) {});
    const std::array parts{whole.link, whole.shunts[0], whole.shunts[1], whole.loads[0], whole.loads[1]};
    GS_UNROLL
    for (int k = 0; k < 5; ++k) coarser.part(plane, group, column)[k * level.ladders.inner] = parts[k];
  }
};

/// Solves for the end nodes of ladders that are one stretch each. A singular one gets zero at its first node.
struct SolveLadderEnds {
  LadderLevel<false> level;

  GS_INLINE void operator()(std::int64_t plane, std::int64_t column) const {
    const auto over = [](double a, double b) { return b != 0 ? a / b : 0; };
    const auto [link, shunts, loads] = level.get(plane, 0, column);
    const auto [low_fixed, high_fixed] = level.ladders.fixed_ends;
    double& low = level.value(plane, 0, column);
    if (level.ladders.periodic) {
      low = over(loads[0] + loads[1], shunts[0] + shunts[1]);
      return;
    }
    low = high_fixed ? over(loads[0], shunts[0] + link)
                     : over((loads[0] * (shunts[1] + link)) + (link * loads[1]),
                            (shunts[0] * shunts[1]) + (link * (shunts[0] + shunts[1])));
    if (low_fixed) low = 0;
    level.value(plane, 1, column) = high_fixed ? 0 : over(loads[1] + (link * low), shunts[1] + link);
  }
};

/// Given the values at a group's ends, finds those between its stretches.
template <bool finest>
struct FillLadders {
  LadderLevel<finest> level;

  GS_INLINE void operator()(std::int64_t plane, std::int64_t group, std::int64_t column) const {
    const std::int64_t first = group * ladder_radix;
    const double low = level.value(plane, first, column);
    double value = level.value(plane, first + ladder_radix, column);
    // A node's value is its offset, plus its slope times the value of the next node.
    std::array<double, ladder_radix> offsets;
    std::array<double, ladder_radix> slopes;
    level.join(plane, group, column,
               [&](int k, const Stretch& whole, const Stretch& next, double inverse) GS_INLINE_LAMBDA {
                 offsets[k] = (whole.loads[1] + next.loads[0] + (whole.link * low)) * inverse;
                 slopes[k] = next.link * inverse;
               });
    GS_UNROLL
    for (int k = ladder_radix - 1; k > 0; --k) {
      if (first + k < level.count)
        level.value(plane, first + k, column) = value = offsets[k] + (slopes[k] * value);
    }
  }
};

template <bool finest>
void solve_ladder_level(Context& context, const LadderLevel<finest>& level) {  // NOLINT(misc-no-recursion)
  runtime::Workspace work(context);
  const Ladders& ladders = level.ladders;
  const auto groups = divide_up<std::int64_t>(level.count, ladder_radix);
  const LadderLevel<false> coarser{
      ladders, level.length * ladder_radix, groups,
      work.take(Element::f64, Shape{ladders.outer, groups, 5, ladders.inner}).template as<double>()};
  for_each(context, ladders.outer, groups, ladders.inner, ReduceLadders<finest>{level, coarser});
  if (groups > 1) {
    solve_ladder_level(context, coarser);
  } else {
    for_each(context, ladders.outer, ladders.inner, SolveLadderEnds{coarser});
  }
  for_each(context, ladders.outer, groups, ladders.inner, FillLadders<finest>{level});
}

inline void solve_ladders(Context& context, const Ladders& ladders) {
  solve_ladder_level(context, LadderLevel<true>{ladders, 1, ladders.intervals()});
}

}  // namespace gridstride::grid
