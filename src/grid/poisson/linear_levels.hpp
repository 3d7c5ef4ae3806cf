/// The multigrid hierarchy of the plain Laplacian, whose interpolation is linear along each axis.
#pragma once

#include "grid/poisson/cycle.hpp"
#include "grid/poisson/operators.hpp"
#include "gridstride/device/for_each.hpp"

namespace gridstride::grid {

template <int dimensions, class Precision>
struct FineLevel {
  static constexpr int rank = dimensions;
  using Real = Precision;
  /// Whether each node's equation is that of L multiplied by the node's volume.
  static constexpr bool is_times_volume = false;

  Lattice lattice;
  Laplacian<rank, Real> laplacian;
  const std::uint8_t* free;

  [[nodiscard]] GS_INLINE Real apply(const Real* u, const Node& node) const { return laplacian(u, node); }
  [[nodiscard]] GS_INLINE Real inverse_diagonal(const Node& node) const { return free[node.index]; }
  [[nodiscard]] GS_INLINE Real mask(const Node& node) const { return free[node.index]; }
  /// Returns the factor that scales the node's equation to the symmetric form that row() gives.
  [[nodiscard]] GS_INLINE Real weight(const Node& node) const { return mask(node) * node.volume; }

  GS_INLINE static constexpr bool has_entry(int k) {
    const int distance = std::max(k - (stencil_size<rank> / 2), (stencil_size<rank> / 2) - k);
    return distance <= 1 || distance == 3 || distance == 9;
  }
  [[nodiscard]] GS_INLINE Row<rank, Real> row(const Node& node) const {
    Row<rank, Real> row{};
    GS_UNROLL
    for (int axis = 3 - rank; axis < 3; ++axis) {
      const Real coupling = weight(node) * laplacian.couplings[axis];
      const Real below = coupling * free[node.index + node.below[axis]];
      const Real above = coupling * free[node.index + node.above[axis]];
      // At a mirrored end, the missing neighbour's coupling goes to the neighbour on the other side.
      const bool first = !lattice.periodic[axis] && node.at[axis] == 0;
      const bool last = !lattice.periodic[axis] && node.at[axis] == lattice.extents[axis] - 1;
      row[row.centre - stencil_step(axis)] =
          first ? 0 : -below - (last ? above : 0);  // NOLINT(*-nested-conditional-operator)
      row[row.centre + stencil_step(axis)] =
          last ? 0 : -above - (first ? below : 0);  // NOLINT(*-nested-conditional-operator)
      row[row.centre] += (coupling - below) + (coupling - above);
    }
    return row;
  }
};

template <int dimensions, class Precision>
struct CoarseLevel {
  static constexpr int rank = dimensions;
  using Real = Precision;

  Lattice lattice;
  /// The stride between the arrays in `entries`: one for each entry of a Row, then the inverse diagonals.
  std::int64_t pitch;
  Real* entries;

  [[nodiscard]] GS_INLINE Real apply(const Real* u, const Node& node) const {
    const Real* own = u + node.index;
    Real sum = 0;
    unrolled<stencil_size<rank>>([&](auto k) GS_INLINE_LAMBDA {
      sum += entries[(k * pitch) + node.index] *
             (k == Row<rank, Real>::centre ? *own : own[offset_of<rank>(node, k)] - *own);
    });
    return sum;
  }
  [[nodiscard]] GS_INLINE Real inverse_diagonal(const Node& node) const {
    return entries[(stencil_size<rank> * pitch) + node.index];
  }
  GS_INLINE static Real mask(const Node& /*node*/) { return 1; }
  GS_INLINE static Real weight(const Node& /*node*/) { return 1; }

  GS_INLINE static constexpr bool has_entry(int /*k*/) { return true; }
  [[nodiscard]] GS_INLINE Row<rank, Real> row(const Node& node) const {
    Row<rank, Real> row;
    GS_UNROLL
    for (int k = 0; k < stencil_size<rank>; ++k) row[k] = entries[(k * pitch) + node.index];
    return row;
  }
};

template <int rank, class Real>
struct LinearInterpolation {
  Transfer transfer;
  Lattice fine;
  Lattice coarse;

  /// Returns Pᵀ `defect` at a coarse node.
  template <int axis = 3 - rank>
  [[nodiscard]] GS_INLINE Real gather(const Real* defect, const Node& node, std::int64_t index = 0) const {
    if constexpr (axis == 3) {
      return defect[index];
    } else {
      const Children& children = transfer.children[axis][node.at[axis]];
      Real sum = 0;
      GS_UNROLL
      for (int k = 0; k < 3; ++k)
        sum += children.weights[k] *
               gather<axis + 1>(defect, node, (index * fine.extents[axis]) + children.places[k]);
      return sum;
    }
  }

  /// Returns P `correction` at a fine node.
  template <int axis = 3 - rank>
  [[nodiscard]] GS_INLINE Real blend(const Real* correction, const Node& node, std::int64_t index = 0) const {
    if constexpr (axis == 3) {
      return correction[index];
    } else {
      const Parents& parents = transfer.parents[axis][node.at[axis]];
      const Real low = blend<axis + 1>(correction, node, (index * coarse.extents[axis]) + parents.low);
      const Real high = blend<axis + 1>(correction, node, (index * coarse.extents[axis]) + parents.high);
      return low + (parents.weight * (high - low));
    }
  }
};

/// Fills the rows of a coarse level with the Galerkin product Pᵀ A P.
template <class Level>
struct Galerkin {
  static constexpr int rank = Level::rank;
  using Real = Level::Real;
  using Entries = Row<rank, Real>;

  Level fine;
  CoarseLevel<rank, Real> coarse;
  Transfer transfer;

  /// A row with its true diagonal, and its sum.
  struct Full {
    Entries entries;
    Real sum;
  };

  /// Returns a row of the operator coarsened along `axis` and the later axes, where its position is `at`.
  /// Along the earlier axes it is still fine, and its position is that of `node`.
  template <int axis>
  [[nodiscard]] GS_INLINE Full gather(const std::array<std::int64_t, 3>& at, const Node& node) const {
    Full total{};
    if constexpr (axis == 3) {
      total.entries = fine.row(node);
      total.sum = total.entries[Entries::centre];
      total.entries[Entries::centre] = total.entries.diagonal();
    } else {
      const Children& children = transfer.children[axis][at[axis]];
      GS_NO_UNROLL
      for (int child = 0; child < 3; ++child) {
        if (children.weights[child] == 0) continue;
        const Full part =
            gather<axis + 1>(at, fine.lattice.template along<axis>(node, children.places[child]));
        add<stencil_step(axis)>(total, part, children.weights[child],
                                &transfer.shares[axis][at[axis]][child]);
      }
    }
    return total;
  }

  template <int step>
  GS_INLINE static void add(Full& total, const Full& part, Real weight, const std::array<float, 3>* shares) {
    total.sum += weight * part.sum;
    std::array<std::array<Real, 3>, 3> weights;
    for (int k = 0; k < 9; ++k) weights[k / 3][k % 3] = weight * shares[k / 3][k % 3];
    unrolled<stencil_size<rank>>([&](auto k) GS_INLINE_LAMBDA {
      constexpr int side = decltype(k)::value / step % 3;
      if constexpr (step > 1 || Level::has_entry(decltype(k)::value)) {
        for (int to = 0; to < 3; ++to)
          total.entries[k + ((to - side) * step)] += weights[side][to] * part.entries[k];
      }
    });
  }

  GS_INLINE void operator()(std::int64_t plane, std::int64_t row, std::int64_t column) const {
    auto [entries, sum] = gather<3 - rank>({plane, row, column}, {});
    entries[Entries::centre] = sum;
    const std::int64_t index =
        (((plane * coarse.lattice.extents[1]) + row) * coarse.lattice.extents[2]) + column;
    GS_UNROLL
    for (int k = 0; k < stencil_size<rank>; ++k) coarse.entries[(k * coarse.pitch) + index] = entries[k];
    coarse.entries[(stencil_size<rank> * coarse.pitch) + index] = entries.template inverse_diagonal<Real>();
  }
};

template <int rank, class Real>
auto linear_cycle(Context& context, runtime::Workspace& work, const PoissonProblem& problem) {
  using Fine = FineLevel<rank, Real>;
  using Coarse = CoarseLevel<rank, Real>;
  Cycle<Fine, Coarse, LinearInterpolation<rank, Real>> cycle(
      context, work, {problem.lattice, Laplacian<rank, Real>(problem), problem.free});
  for_each_coarsening(
      work, problem.lattice, problem.spacing, [&](const Lattice& lattice, const Transfer& transfer) {
        const std::int64_t pitch = pitch_for(lattice);
        const Coarse next{lattice, pitch,
                          work.take(element_of<Real>, {stencil_size<rank> + 1, pitch}).template as<Real>()};
        cycle.with_coarsest([&]<class Level>(const Level& level) {
          const auto [planes, rows, columns] = lattice.extents;
          for_each(context, planes, rows, columns, Galerkin<Level>{level, next, transfer});
          cycle.add_level(next, {transfer, level.lattice, lattice});
        });
      });
  return cycle;
}

}  // namespace gridstride::grid
