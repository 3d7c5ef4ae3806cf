/// The multigrid hierarchy of an operator that varies: black box multigrid (Dendy, 1982). Interpolation
/// follows the operator, so that it keeps the flux continuous across a jump in the coefficient, and not the
/// slope.
///
/// Every level here wraps round along every axis. An axis that is not periodic has no link across its seam.
#pragma once

#include "grid/poisson/cycle.hpp"
#include "grid/poisson/operators.hpp"
#include "gridstride/device/for_each.hpp"

namespace gridstride::grid {

/// A symmetric operator as a network: each node has links to its neighbours, and one to ground, which is its
/// row's sum. A link is stored once, at the first of its nodes. The finest level has no diagonal links.
template <int dimensions, bool finest>
struct LinkLevel {
  static constexpr int rank = dimensions;
  using Real = float;
  static constexpr bool is_times_volume = true;
  static constexpr int centre = stencil_size<rank> / 2;
  static constexpr int links = finest ? rank : centre;
  /// The arrays in `entries` are the links, and then these two.
  static constexpr int to_ground = links;
  static constexpr int inverse = links + 1;

  Lattice lattice;
  std::int64_t pitch;
  float* entries;

  static LinkLevel allocate(runtime::Workspace& work, const Lattice& lattice) {
    const std::int64_t pitch = pitch_for(lattice);
    return {{lattice.extents, {true, true, true}},
            pitch,
            work.take(Element::f32, Shape{links + 2, pitch}).template as<float>()};
  }

  /// Returns the entry of a stencil that a stored link stands for.
  GS_INLINE static constexpr int entry_of(int link) {
    return centre + (finest ? stencil_step(2 - link) : 1 + link);
  }
  [[nodiscard]] GS_INLINE float& at(int array, std::int64_t index) const {
    return entries[(array * pitch) + index];
  }

  /// Calls visit(entry of the stencil, offset of the neighbour, link) for each of a node's neighbours.
  template <class Visit>
  GS_INLINE void for_each_link(const Node& node, const Visit& visit) const {
    unrolled<links>([&](auto link) GS_INLINE_LAMBDA {
      const int ahead = entry_of(link);
      const std::int64_t back = offset_of<rank>(node, (2 * centre) - ahead);
      visit(ahead, offset_of<rank>(node, ahead), at(link, node.index));
      visit((2 * centre) - ahead, back, at(link, node.index + back));
    });
  }

  [[nodiscard]] GS_INLINE float apply(const float* u, const Node& node) const {
    const float* own = u + node.index;
    float sum = at(to_ground, node.index) * *own;
    for_each_link(node, [&](int, std::int64_t offset, float link)
                            GS_INLINE_LAMBDA { sum += link * (*own - own[offset]); });
    return sum;
  }
  [[nodiscard]] GS_INLINE float inverse_diagonal(const Node& node) const { return at(inverse, node.index); }
  GS_INLINE static float mask(const Node& /*node*/) { return 1; }
  GS_INLINE static float weight(const Node& /*node*/) { return 1; }
};

/// Fills the finest level from L. A fixed node has no links, and those that led to it lead to ground. The
/// Helmholtz term counts by its magnitude, which keeps the cycle positive definite (Laird and Giles, 2002).
template <int rank>
struct FillLinks {
  using Level = LinkLevel<rank, true>;
  using Entries = std::array<float, Level::links + 2>;
  PoissonProblem problem;
  VaryingOperator<rank> varying;
  Level level;

  [[nodiscard]] GS_INLINE Entries read(const Node& node) const {
    const std::uint8_t* free = problem.free + node.index;
    const double volume = *free * varying.volume(node);
    double to_ground = std::abs(varying.shift(node));
    double diagonal = to_ground;
    Entries entries;
    unrolled<rank>([&](auto link) GS_INLINE_LAMBDA {
      const int axis = 2 - link;
      const auto [below, above] = varying.faces(node, axis);
      to_ground += (below * (1 - free[node.below[axis]])) + (above * (1 - free[node.above[axis]]));
      diagonal += below + above;
      // At a mirrored end, both faces lead to the same neighbour.
      const bool first = !problem.lattice.periodic[axis] && node.at[axis] == 0;
      const bool last = !problem.lattice.periodic[axis] && node.at[axis] == problem.lattice.extents[axis] - 1;
      entries[link] =
          last ? 0 : static_cast<float>(volume * free[node.above[axis]] * (above + (first ? below : 0)));
    });
    entries[Level::to_ground] = static_cast<float>(volume * to_ground);
    entries[Level::inverse] = static_cast<float>(*free / (varying.volume(node) * diagonal));
    return entries;
  }
  GS_INLINE void write(const Node& node, const Entries& entries) const {
    unrolled<Level::links + 2>([&](auto k) GS_INLINE_LAMBDA { level.at(k, node.index) = entries[k]; });
  }
};

/// Calls body(k) for each entry of a stencil, with the centre of each axis before its sides. The loop is
/// unrolled in two dimensions, and in three would compile for too long.
template <int rank, class Body>
GS_INLINE void from_the_centre_out(const Body& body) {
  const auto visit = [&](int turn) GS_INLINE_LAMBDA {
    const auto part = [&](int step) GS_INLINE_LAMBDA { return step * (((turn / step) + 1) % 3); };
    body(part(1) + part(3) + (rank == 3 ? part(9) : 0));
  };
  if constexpr (rank == 2) {
    unrolled<9>(visit);
  } else {
    GS_NO_UNROLL
    for (int turn = 0; turn < 27; ++turn) visit(turn);
  }
}

/// P as the basis function of each coarse node: its values at the fine nodes of a stencil around that node.
template <int rank>
struct OperatorInterpolation {
  Transfer transfer;
  Lattice fine;
  Lattice coarse;
  std::int64_t pitch;
  float* basis;

  [[nodiscard]] GS_INLINE float& weight(int k, std::int64_t coarse_index) const {
    return basis[(k * pitch) + coarse_index];
  }

  /// Returns whether the fine node at entry `k` of a coarse node's stencil takes a share of its value.
  [[nodiscard]] GS_INLINE bool reaches(const Node& node, int k) const {
    bool reached = true;
    for (int axis = 3 - rank; axis < 3; ++axis)
      reached = reached && transfer.children[axis][node.at[axis]].weights[1 + side_of<rank>(k, axis)] > 0;
    return reached;
  }
  [[nodiscard]] GS_INLINE Node child(const Node& node, int k) const {
    const auto place = [&](int axis) GS_INLINE_LAMBDA {
      return axis < 3 - rank ? 0 : transfer.children[axis][node.at[axis]].places[1 + side_of<rank>(k, axis)];
    };
    return fine.along<2>(fine.row_start(place(0), place(1)), place(2));
  }

  /// Returns Pᵀ `defect` at a coarse node.
  [[nodiscard]] GS_INLINE float gather(const float* defect, const Node& node) const {
    float sum = 0;
    unrolled<stencil_size<rank>>(
        [&](auto k) GS_INLINE_LAMBDA { sum += weight(k, node.index) * defect[child(node, k).index]; });
    return sum;
  }

  /// Returns P `correction` at a fine node.
  template <int axis = 3 - rank>
  [[nodiscard]] GS_INLINE float blend(const float* correction, const Node& node, std::int64_t index = 0,
                                      int k = 0) const {
    if constexpr (axis == 3) {
      return weight(k, index) * correction[index];
    } else {
      const Parents& parents = transfer.parents[axis][node.at[axis]];
      const bool between = parents.weight > 0;
      index *= coarse.extents[axis];
      const float low = blend<axis + 1>(correction, node, index + parents.low, (3 * k) + (between ? 2 : 1));
      return between ? low + blend<axis + 1>(correction, node, index + parents.high, 3 * k) : low;
    }
  }
};

/// Finds a coarse node's basis function, from its centre outward. A fine node takes the value that solves its
/// own equation, with the stencil collapsed along the axes on which it is level with the coarse node.
template <class Level>
struct FindBasis {
  static constexpr int rank = Level::rank;
  static constexpr int size = stencil_size<rank>;
  Level level;
  OperatorInterpolation<rank> interpolation;

  [[nodiscard]] GS_INLINE float value_at(const Node& child, int place,
                                         const std::array<float, size>& found) const {
    std::array<float, size> collapsed{};
    level.for_each_link(child, [&](int k, std::int64_t, float link) GS_INLINE_LAMBDA {
      for (int axis = 3 - rank; axis < 3; ++axis)
        k -= side_of<rank>(place, axis) == 0 ? side_of<rank>(k, axis) * stencil_step(axis) : 0;
      collapsed[k] += link;
    });
    float inflow = 0;
    float diagonal = std::max(level.at(Level::to_ground, child.index), 0.0F);
    unrolled<size>([&](auto k) GS_INLINE_LAMBDA {
      if (k == Level::centre || !(collapsed[k] > 0)) return;
      diagonal += collapsed[k];
      // The basis function is zero at the neighbours that lie further out.
      bool inward = true;
      for (int axis = 3 - rank; axis < 3; ++axis)
        inward = inward && side_of<rank>(k, axis) * side_of<rank>(place, axis) <= 0;
      if (inward) inflow += collapsed[k] * found[place + k - Level::centre];
    });
    return diagonal > 0 ? inflow / diagonal : 0;
  }

  GS_INLINE void operator()(std::int64_t plane, std::int64_t row, std::int64_t column) const {
    const Node node =
        interpolation.coarse.template along<2>(interpolation.coarse.row_start(plane, row), column);
    std::array<float, size> found{};
    found[Level::centre] = 1;
    from_the_centre_out<rank>([&](int k) GS_INLINE_LAMBDA {
      if (k != Level::centre && interpolation.reaches(node, k))
        found[k] = value_at(interpolation.child(node, k), k, found);
    });
    if (level.inverse_diagonal(interpolation.child(node, Level::centre)) == 0) found[Level::centre] = 0;
    unrolled<size>([&](auto k) GS_INLINE_LAMBDA { interpolation.weight(k, node.index) = found[k]; });
  }
};

/// Fills a coarse level with Pᵀ A P. The sums are in f64, because the link to ground is what is left of
/// entries that are larger than it by the coefficient's contrast.
template <class Level>
struct MultiplyOut {
  static constexpr int rank = Level::rank;
  static constexpr int size = stencil_size<rank>;
  using Coarse = LinkLevel<rank, false>;
  /// Values at the fine nodes that are at most two from a coarse node along each axis.
  using Patch = std::array<double, rank == 2 ? 25 : 125>;
  Level level;
  OperatorInterpolation<rank> interpolation;
  Coarse coarse;

  GS_INLINE static constexpr int in_patch(int k) {
    return (((side_of<rank>(k, 0) * 5) + side_of<rank>(k, 1)) * 5) + side_of<rank>(k, 2);
  }
  static constexpr int middle = rank == 2 ? 12 : 62;

  /// Returns A times a coarse node's basis function.
  [[nodiscard]] GS_INLINE Patch response_to(const Node& node) const {
    Patch response{};
    from_the_centre_out<rank>([&](int place) GS_INLINE_LAMBDA {
      const double value = interpolation.weight(place, node.index);
      if (value == 0) return;
      const Node child = interpolation.child(node, place);
      double diagonal = level.at(Level::to_ground, child.index);
      level.for_each_link(child, [&](int k, std::int64_t, float link) GS_INLINE_LAMBDA {
        response[middle + in_patch(place) + in_patch(k)] -= value * link;
        diagonal += link;
      });
      response[middle + in_patch(place)] += value * diagonal;
    });
    return response;
  }

  /// Returns the inner product of `response` with the basis function of the coarse neighbour at `entry`.
  [[nodiscard]] GS_INLINE double overlap(const Patch& response, const Node& node, int entry) const {
    int its_centre = 0;
    for (int axis = 3 - rank; axis < 3; ++axis) {
      const int side = side_of<rank>(entry, axis);
      const bool has_node_between =
          interpolation.transfer.children[axis][node.at[axis]].weights[1 + side] > 0;
      its_centre = (5 * its_centre) + (has_node_between ? 2 * side : side);
    }
    const std::int64_t neighbour = node.index + offset_of<rank>(node, entry);
    double sum = 0;
    unrolled<size>([&](auto k) GS_INLINE_LAMBDA {
      for (int axis = 3 - rank; axis < 3; ++axis) {
        if (side_of<rank>(k, axis) * side_of<rank>(entry, axis) > 0) return;  // its far side is out of reach
      }
      sum += interpolation.weight(k, neighbour) * response[middle + its_centre + in_patch(k)];
    });
    return sum;
  }

  GS_INLINE void operator()(std::int64_t plane, std::int64_t row, std::int64_t column) const {
    const Node node = coarse.lattice.template along<2>(coarse.lattice.row_start(plane, row), column);
    const Patch response = response_to(node);
    Row<rank, double> entries{};
    from_the_centre_out<rank>([&](int k) GS_INLINE_LAMBDA {
      const double entry = overlap(response, node, k);
      entries[Coarse::centre] += entry;
      // Along an axis of one node, the neighbours are the node itself.
      for (int axis = 3 - rank; axis < 3; ++axis)
        k -= coarse.lattice.extents[axis] == 1 ? side_of<rank>(k, axis) * stencil_step(axis) : 0;
      if (k != Coarse::centre) entries[k] += entry;
    });
    unrolled<Coarse::links>([&](auto link) GS_INLINE_LAMBDA {
      coarse.at(link, node.index) = static_cast<float>(-entries[Coarse::entry_of(link)]);
    });
    coarse.at(Coarse::to_ground, node.index) = static_cast<float>(entries[Coarse::centre]);
    coarse.at(Coarse::inverse, node.index) = entries.template inverse_diagonal<float>();
  }
};

template <int rank>
LinkLevel<rank, true> finest_links(Context& context, runtime::Workspace& work,
                                   const PoissonProblem& problem) {
  const auto level = LinkLevel<rank, true>::allocate(work, problem.lattice);
  sweep(context, problem.lattice, FillLinks<rank>{problem, VaryingOperator<rank>(problem), level});
  return level;
}

template <int rank>
using BlackBoxCycle = Cycle<LinkLevel<rank, true>, LinkLevel<rank, false>, OperatorInterpolation<rank>>;

template <int rank>
BlackBoxCycle<rank> black_box_cycle(Context& context, runtime::Workspace& work, const PoissonProblem& problem,
                                    const LinkLevel<rank, true>& finest) {
  BlackBoxCycle<rank> cycle(context, work, finest);
  for_each_coarsening(
      work, problem.lattice, problem.spacing, [&](const Lattice& lattice, const Transfer& transfer) {
        const auto next = LinkLevel<rank, false>::allocate(work, lattice);
        cycle.with_coarsest([&]<class Level>(const Level& level) {
          const OperatorInterpolation<rank> interpolation{
              transfer, level.lattice, next.lattice, next.pitch,
              work.take(Element::f32, Shape{stencil_size<rank>, next.pitch}).template as<float>()};
          const auto [planes, rows, columns] = lattice.extents;
          for_each(context, planes, rows, columns, FindBasis<Level>{level, interpolation});
          for_each(context, planes, rows, columns, MultiplyOut<Level>{level, interpolation, next});
          cycle.add_level(next, interpolation);
        });
      });
  return cycle;
}

}  // namespace gridstride::grid
