/// What the two kinds of multigrid hierarchy share. In both, a coarse operator is the Galerkin product Pᵀ A
/// P. The finest P is zero at fixed nodes, so a fixed plate or point still acts on grids that have no node on
/// it.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "grid/poisson/coarsening.hpp"
#include "runtime/workspace.hpp"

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

/// Returns −1, 0 or 1: the side on which a stencil's entry `k` lies along an axis.
template <int rank>
GS_INLINE constexpr int side_of(int k, int axis) {
  return axis < 3 - rank ? 0 : (k / stencil_step(axis) % 3) - 1;
}

/// Returns the index offset from a node to the neighbour of its stencil's entry `k`.
template <int rank>
GS_INLINE std::int64_t offset_of(const Node& node, int k) {
  const auto along = [&](int axis) GS_INLINE_LAMBDA {
    const int side = side_of<rank>(k, axis);
    return (side < 0 ? node.below[axis] : 0) + (side > 0 ? node.above[axis] : 0);
  };
  return along(0) + along(1) + along(2);
}

/// Returns the stride between a level's arrays. A multiple of the page size would map all of them to the same
/// set of a CPU's cache.
inline std::int64_t pitch_for(const Lattice& lattice) {
  return round_up<std::int64_t>(lattice.size(), 1024) + 96;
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
  /// Returns the smoother's inverse diagonal, or 0 for an empty row. The diagonal is raised where needed to
  /// keep Gershgorin's bound at 2, which the smoother relies on.
  template <class Stored>
  [[nodiscard]] GS_INLINE Stored inverse_diagonal() const {
    const Real own = diagonal();
    const Real raised =
        std::max(own, (std::abs(own) + total([](Real entry) { return std::abs(entry); })) / 2);
    return raised > std::numeric_limits<Stored>::min() ? static_cast<Stored>(1 / raised) : 0;
  }
};

/// The tables of coarsening.hpp, on the device.
struct Transfer {
  std::array<const Parents*, 3> parents;
  std::array<const Children*, 3> children;
  std::array<const Shares*, 3> shares;
};

/// Calls body(coarse lattice, transfer) for each coarser grid in turn. The tables last as long as `work`.
template <class Body>
void for_each_coarsening(runtime::Workspace& work, const Lattice& finest,
                         const std::array<double, 3>& spacing, const Body& body) {
  for (const auto& axes : coarsen(finest, spacing)) {
    Lattice lattice = finest;
    Transfer transfer{};
    for (int axis = finest.extents[0] > 1 ? 0 : 1; axis < 3; ++axis) {
      lattice.extents[axis] = std::ssize(axes[axis].children);
      transfer.parents[axis] = work.keep(axes[axis].parents);
      transfer.children[axis] = work.keep(axes[axis].children);
      transfer.shares[axis] = work.keep(axes[axis].shares);
    }
    body(lattice, transfer);
  }
}

}  // namespace gridstride::grid
