/// The operators on the grids of a multigrid hierarchy. A coarse one is the Galerkin product Pᵀ A P. The
/// finest P is zero at fixed nodes, so a fixed plate or point still acts on grids that have no node on it.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "grid/coarsening.hpp"
#include "grid/poisson_problem.hpp"

namespace gridstride::grid {

template <int rank>
inline constexpr int stencil_size = rank == 2 ? 9 : 27;

/// Calls body(k) for each k below `count`, with k a compile-time constant. A pragma would not do, because
/// nvcc does not pass it on to the host compiler.
template <int count, class Body>
GS_INLINE void unrolled(const Body& body) {
  if constexpr (count > 0) {
    unrolled<count - 1>(body);
    body(std::integral_constant<int, count - 1>());
  }
}

/// Returns the index stride along an axis within a 3 × 3 × 3 stencil.
GS_INLINE constexpr int stencil_step(int axis) {
  return (axis < 2 ? 3 : 1) * (axis < 1 ? 3 : 1);
}

/// A row of a symmetric operator, with the row sum stored in place of the diagonal. That sum is tiny beside
/// the entries, and the smoothest modes depend on it, so it must not be computed from them.
template <int rank, class Real>
struct Row : std::array<Real, stencil_size<rank>> {
  static constexpr int centre = stencil_size<rank> / 2;

  /// Returns the sum of measure(entry) over the off-diagonal entries.
  template <class Measure>
  [[nodiscard]] GS_INLINE Real total(const Measure& measure) const {
    Real sum = 0;
    unrolled<stencil_size<rank>>([&](auto k) GS_INLINE_LAMBDA {
      if (k != centre) sum += measure((*this)[k]);
    });
    return sum;
  }
  [[nodiscard]] GS_INLINE Real diagonal() const {
    return (*this)[centre] - total([](Real entry) { return entry; });
  }
};

template <class Real>
struct Vectors {
  Real* right_side;
  Real* u;
  Real* spare;
};

template <int dimensions, class Precision>
struct FineLevel {
  static constexpr int rank = dimensions;
  using Real = Precision;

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
      const auto offset = [&](int axis) GS_INLINE_LAMBDA {
        const int side = axis < 3 - rank ? 1 : k / stencil_step(axis) % 3;
        return (side == 0 ? node.below[axis] : 0) + (side == 2 ? node.above[axis] : 0);
      };
      sum += entries[(k * pitch) + node.index] *
             (k == Row<rank, Real>::centre ? *own : own[offset(0) + offset(1) + offset(2)] - *own);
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

/// The tables of coarsening.hpp, on the device.
struct Transfer {
  std::array<const Parents*, 3> parents;
  std::array<const Children*, 3> children;
  std::array<const Shares*, 3> shares;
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
    // The diagonal is raised where needed to keep Gershgorin's bound at 2, which the smoother relies on.
    const Real own = entries.diagonal();
    const Real diagonal =
        std::max(own, (std::abs(own) + entries.total([](Real entry) { return std::abs(entry); })) / 2);
    coarse.entries[(stencil_size<rank> * coarse.pitch) + index] =
        diagonal > std::numeric_limits<Real>::min() ? 1 / diagonal : 0;
  }
};

}  // namespace gridstride::grid
