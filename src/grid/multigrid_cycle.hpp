/// A V-cycle that is symmetric, as conjugate gradients require. The smoother is Jacobi with Chebyshev
/// weights. It visits nodes in no particular order, so it gives the same bits however the work is divided.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "grid/multigrid_levels.hpp"
#include "grid/sweep.hpp"
#include "gridstride/device/for_each.hpp"

namespace gridstride::grid {

/// Sets spare = u + weight D⁻¹ (right side − A u). If `last`, it also sums right side · spare.
template <class Level, bool last = false>
struct Smooth {
  using Real = Level::Real;
  Level level;
  Vectors<Real> vectors;
  Real weight;

  [[nodiscard]] GS_INLINE std::array<Real, 2> read(const Node& node) const {
    const Real right = vectors.right_side[node.index];
    return {vectors.u[node.index] +
                (weight * level.inverse_diagonal(node) * (right - level.apply(vectors.u, node))),
            right};
  }
  [[nodiscard]] GS_INLINE auto write(const Node& node, const std::array<Real, 2>& found) const {
    vectors.spare[node.index] = found[0];
    if constexpr (last) {
      return Terms<1>{static_cast<double>(found[0]) * (found[1] * node.volume)};
    } else {
      return Terms<0>{};
    }
  }
};

template <class Level>
struct Defect {
  using Real = Level::Real;
  Level level;
  Vectors<Real> vectors;

  [[nodiscard]] GS_INLINE Real read(const Node& node) const {
    return level.weight(node) * (vectors.right_side[node.index] - level.apply(vectors.u, node));
  }
  GS_INLINE void write(const Node& node, Real defect) const { vectors.spare[node.index] = defect; }
};

/// Restricts the defect to the coarse grid, and takes the first smoothing step there, from zero.
template <int rank, class Real>
struct Restrict {
  Lattice fine;
  const Real* defect;
  Transfer transfer;
  CoarseLevel<rank, Real> coarse;
  Vectors<Real> vectors;
  Real weight;

  template <int axis>
  [[nodiscard]] GS_INLINE Real gather(const Node& node, std::int64_t index) const {
    if constexpr (axis == 3) {
      return defect[index];
    } else {
      const Children& children = transfer.children[axis][node.at[axis]];
      Real sum = 0;
      GS_UNROLL
      for (int k = 0; k < 3; ++k)
        sum +=
            children.weights[k] * gather<axis + 1>(node, (index * fine.extents[axis]) + children.places[k]);
      return sum;
    }
  }
  [[nodiscard]] GS_INLINE std::array<Real, 2> read(const Node& node) const {
    return {gather<3 - rank>(node, 0), coarse.inverse_diagonal(node)};
  }
  GS_INLINE void write(const Node& node, const std::array<Real, 2>& found) const {
    vectors.right_side[node.index] = found[0];
    vectors.u[node.index] = weight * found[1] * found[0];
  }
};

template <class Level>
struct Interpolate {
  using Real = Level::Real;
  Level level;
  Real* u;
  Transfer transfer;
  Lattice coarse;
  const Real* correction;

  template <int axis>
  [[nodiscard]] GS_INLINE Real blend(const Node& node, std::int64_t index) const {
    if constexpr (axis == 3) {
      return correction[index];
    } else {
      const Parents& parents = transfer.parents[axis][node.at[axis]];
      const Real low = blend<axis + 1>(node, (index * coarse.extents[axis]) + parents.low);
      return low +
             (parents.weight * (blend<axis + 1>(node, (index * coarse.extents[axis]) + parents.high) - low));
    }
  }
  [[nodiscard]] GS_INLINE Real read(const Node& node) const {
    return u[node.index] + (level.mask(node) * blend<3 - Level::rank>(node, 0));
  }
  GS_INLINE void write(const Node& node, Real value) const { u[node.index] = value; }
};

template <int rank, class Real>
class Cycle {
 public:
  Cycle(Context& context, runtime::Workspace& work, const PoissonProblem& problem)
      : context_(context), fine_{problem.lattice, Laplacian<rank, Real>(problem), problem.free} {
    const auto add_stage = [&](const Lattice& lattice) {
      const std::int64_t pitch = pitch_for(lattice);
      Real* first = work.take(element_of<Real>, {3, pitch}).template as<Real>();
      stages_.push_back({{first, first + pitch, first + (2 * pitch)}, smoothing_weights(lattice.size())});
    };
    add_stage(fine_.lattice);
    for (const auto& axes : coarsen(problem.lattice, problem.spacing)) {
      Lattice lattice = problem.lattice;
      Transfer& transfer = stages_.back().to_coarser;
      for (int axis = 3 - rank; axis < 3; ++axis) {
        lattice.extents[axis] = std::ssize(axes[axis].children);
        transfer.parents[axis] = work.keep(axes[axis].parents);
        transfer.children[axis] = work.keep(axes[axis].children);
        transfer.shares[axis] = work.keep(axes[axis].shares);
      }
      const std::int64_t pitch = pitch_for(lattice);
      const Coarse next{lattice, pitch,
                        work.take(element_of<Real>, {stencil_size<rank> + 1, pitch}).template as<Real>()};
      coarse_.empty() ? multiply_out(fine_, next, transfer) : multiply_out(coarse_.back(), next, transfer);
      coarse_.push_back(next);
      add_stage(lattice);
    }
  }

  /// Before run(), the caller sets right_side, and u = first_weight() · right_side. Then u gets the result.
  [[nodiscard]] const Vectors<Real>& vectors() const { return stages_[0].vectors; }
  [[nodiscard]] Real first_weight() const { return stages_[0].weights[0]; }

  /// Returns the inner product of the right side and the result.
  double run() {
    descend(fine_, 0);
    for (std::size_t k = 1; k < coarse_.size(); ++k) descend(coarse_[k - 1], k);
    for (std::size_t k = coarse_.size() - 1; k > 0; --k) ascend(coarse_[k - 1], k, 0);
    ascend(fine_, 0, 1);
    return smooth<true>(fine_, stages_[0], 0)[0];
  }

 private:
  using Coarse = CoarseLevel<rank, Real>;

  struct Stage {
    Vectors<Real> vectors;
    std::vector<Real> weights;
    Transfer to_coarser{};
  };

  /// Avoids a multiple of the page size, which would map all the arrays to the same set of a CPU's cache.
  static std::int64_t pitch_for(const Lattice& lattice) {
    return round_up<std::int64_t>(lattice.size(), 1024) + 96;
  }

  /// Small grids are smoothed more. That costs little, and keeps thin plates from needing more iterations
  /// with each level.
  [[nodiscard]] std::vector<Real> smoothing_weights(std::int64_t size) const {
    if (size == 1) return {1};
    const int steps = 12 * size > fine_.lattice.size() ? 2 : 4;
    const double lowest = steps == 2 ? 0.4 : 0.15;
    std::vector<Real> weights(steps);
    for (int k = 0; k < steps; ++k)
      weights[k] = static_cast<Real>(
          2 / (2 + lowest + ((2 - lowest) * std::cos(std::numbers::pi * (k + 0.5) / steps))));
    return weights;
  }

  template <class Level>
  void multiply_out(const Level& level, const Coarse& next, const Transfer& transfer) {
    const auto [planes, rows, columns] = next.lattice.extents;
    for_each(context_, planes, rows, columns, Galerkin<Level>{level, next, transfer});
  }

  template <bool last = false, class Level>
  auto smooth(const Level& level, Stage& stage, std::size_t step) {
    const auto totals =
        sweep(context_, level.lattice, Smooth<Level, last>{level, stage.vectors, stage.weights[step]});
    std::swap(stage.vectors.u, stage.vectors.spare);
    return totals;
  }

  template <class Level>
  void descend(const Level& level, std::size_t depth) {
    Stage& stage = stages_[depth];
    const Stage& next = stages_[depth + 1];
    for (std::size_t step = 1; step < stage.weights.size(); ++step) smooth(level, stage, step);
    sweep(context_, level.lattice, Defect<Level>{level, stage.vectors});
    sweep(context_, coarse_[depth].lattice,
          Restrict<rank, Real>{level.lattice, stage.vectors.spare, stage.to_coarser, coarse_[depth],
                               next.vectors, next.weights[0]});
  }

  /// Smooths in reverse order, and leaves the last `spared` steps to the caller.
  template <class Level>
  void ascend(const Level& level, std::size_t depth, std::size_t spared) {
    Stage& stage = stages_[depth];
    sweep(context_, level.lattice,
          Interpolate<Level>{level, stage.vectors.u, stage.to_coarser, coarse_[depth].lattice,
                             stages_[depth + 1].vectors.u});
    for (std::size_t step = stage.weights.size(); step-- > spared;) smooth(level, stage, step);
  }

  Context& context_;
  FineLevel<rank, Real> fine_;
  std::vector<Coarse> coarse_;
  /// The finest grid's stage comes first, followed by one for each coarse grid.
  std::vector<Stage> stages_;
};

}  // namespace gridstride::grid
