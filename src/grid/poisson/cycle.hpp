/// A V-cycle that is symmetric, as conjugate gradients require. The smoother is Jacobi with Chebyshev
/// weights. It visits nodes in no particular order, so it gives the same bits however the work is divided.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "grid/poisson/levels.hpp"
#include "grid/sweep.hpp"

namespace gridstride::grid {

template <class Real>
struct Vectors {
  Real* right_side;
  Real* u;
  Real* spare;
};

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
template <class Level, class Interpolation>
struct Restrict {
  using Real = Level::Real;
  const Real* defect;
  Interpolation interpolation;
  Level coarse;
  Vectors<Real> vectors;
  Real weight;

  [[nodiscard]] GS_INLINE std::array<Real, 2> read(const Node& node) const {
    return {interpolation.gather(defect, node), coarse.inverse_diagonal(node)};
  }
  GS_INLINE void write(const Node& node, const std::array<Real, 2>& found) const {
    vectors.right_side[node.index] = found[0];
    vectors.u[node.index] = weight * found[1] * found[0];
  }
};

template <class Level, class Interpolation>
struct Interpolate {
  using Real = Level::Real;
  Level level;
  Real* u;
  Interpolation interpolation;
  const Real* correction;

  [[nodiscard]] GS_INLINE Real read(const Node& node) const {
    return u[node.index] + (level.mask(node) * interpolation.blend(correction, node));
  }
  GS_INLINE void write(const Node& node, Real value) const { u[node.index] = value; }
};

/// Takes a residual as the right side of the next cycle, with the first smoothing step from zero.
template <class Level>
struct CycleInlet {
  using Real = Level::Real;
  Level level;
  Vectors<Real> vectors;
  Real weight;

  [[nodiscard]] GS_INLINE Real read(const Node& node) const { return weight * level.inverse_diagonal(node); }
  GS_INLINE void write(const Node& node, Real factor, double residual, double volume) const {
    const auto right_side = static_cast<Real>(Level::is_times_volume ? residual * volume : residual);
    vectors.right_side[node.index] = right_side;
    vectors.u[node.index] = factor * right_side;
  }
};

template <class Fine, class Coarse, class Interpolation>
class Cycle {
 public:
  using Real = Fine::Real;

  Cycle(Context& context, runtime::Workspace& work, const Fine& fine)
      : context_(context), work_(work), fine_(fine) {
    add_stage(fine.lattice);
  }

  /// Calls `body` with a copy of the coarsest level so far.
  template <class Body>
  void with_coarsest(const Body& body) const {
    coarse_.empty() ? body(fine_) : body(Coarse(coarse_.back()));
  }
  void add_level(const Coarse& level, const Interpolation& from_it) {
    stages_.back().from_coarser = from_it;
    coarse_.push_back(level);
    add_stage(level.lattice);
  }

  [[nodiscard]] CycleInlet<Fine> inlet() const { return {fine_, stages_[0].vectors, stages_[0].weights[0]}; }
  [[nodiscard]] const Real* result() const { return stages_[0].vectors.u; }

  /// Returns the inner product of the right side and the result.
  double run() {
    descend(fine_, 0);
    for (std::size_t k = 1; k < coarse_.size(); ++k) descend(coarse_[k - 1], k);
    for (std::size_t k = coarse_.size() - 1; k > 0; --k) ascend(coarse_[k - 1], k, 0);
    ascend(fine_, 0, 1);
    return smooth<true>(fine_, stages_[0], 0)[0];
  }

 private:
  struct Stage {
    Vectors<Real> vectors;
    std::vector<Real> weights;
    Interpolation from_coarser{};
  };

  void add_stage(const Lattice& lattice) {
    const std::int64_t pitch = pitch_for(lattice);
    Real* first = work_.take(element_of<Real>, {3, pitch}).template as<Real>();
    stages_.push_back({{first, first + pitch, first + (2 * pitch)}, smoothing_weights(lattice.size())});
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
          Restrict<Coarse, Interpolation>{stage.vectors.spare, stage.from_coarser, coarse_[depth],
                                          next.vectors, next.weights[0]});
  }

  /// Smooths in reverse order, and leaves the last `spared` steps to the caller.
  template <class Level>
  void ascend(const Level& level, std::size_t depth, std::size_t spared) {
    Stage& stage = stages_[depth];
    sweep(context_, level.lattice,
          Interpolate<Level, Interpolation>{level, stage.vectors.u, stage.from_coarser,
                                            stages_[depth + 1].vectors.u});
    for (std::size_t step = stage.weights.size(); step-- > spared;) smooth(level, stage, step);
  }

  Context& context_;
  runtime::Workspace& work_;
  Fine fine_;
  std::vector<Coarse> coarse_;
  /// The finest grid's stage comes first, followed by one for each coarse grid.
  std::vector<Stage> stages_;
};

}  // namespace gridstride::grid
