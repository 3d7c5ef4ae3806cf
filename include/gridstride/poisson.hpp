/// Solves ∇·(c∇u) + λu = f on the nodes of a grid with one to three axes, by finite volumes. With c = 1 and
/// λ = 0, the defaults, that is Poisson's equation on the 3-, 5- or 7-point stencil.
#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "gridstride/array.hpp"
#include "gridstride/error.hpp"

namespace gridstride {

/// The boundary condition at the two ends of an axis, for the nodes there whose values are not fixed.
enum class Sides {
  /// The slope at the end node is zero, or is given by PoissonOptions::slopes.
  neumann,
  /// The axis wraps around. The array does not repeat its first node at the end.
  periodic,
};

enum class PoissonMethod {
  /// Uses `transforms` where it applies, and otherwise `multigrid`.
  automatic,
  /// Conjugate gradients with a multigrid preconditioner.
  multigrid,
  /// A direct solve by Fourier transforms, for a plain box: its fixed nodes are exactly whole sides, c and λ
  /// are numbers, and it is not axisymmetric.
  transforms,
};

/// One number for every node, or an array of reals with a value for each.
struct NodeValues {
  double uniform = 0;
  /// If it is not empty, it takes the place of `uniform`.
  ConstView array{};

  NodeValues(double uniform = 0) : uniform(uniform) {}
  template <class Values>
    requires std::is_convertible_v<const Values&, ConstView>
  NodeValues(const Values& values) : array(static_cast<ConstView>(values)) {}

  [[nodiscard]] bool varies() const { return array.shape != ConstView().shape; }
};

/// The outward derivative of u on one side. An array has the grid's shape without that axis.
struct SideSlope {
  int axis = 0;
  /// Whether the side is that of the axis's last nodes, and not of its first.
  bool at_end = false;
  NodeValues outward{};
};

/// What to find out about the electrodes. The capacitance matrix takes one more solve for each of them.
enum class ElectrodeReport { none, charges, capacitance };

struct PoissonOptions {
  /// Each has an entry for each axis, slowest first, or one for all.
  std::vector<double> spacing{1};
  std::vector<Sides> sides{Sides::neumann};
  /// The bound on PoissonResult::residual. By default the solver stops at 1e-10 or at the limit of rounding.
  std::optional<double> tolerance{};
  int max_iterations = 1000;
  PoissonMethod method = PoissonMethod::automatic;
  /// If this is set and no node is fixed, the solver subtracts any nonzero mean from the source.
  bool balance = false;
  /// A callback that runs before each multigrid iteration. An exception from it ends the solve.
  std::function<void()> on_iteration{};
  /// The coefficient c, which is above zero. The face between two nodes takes the harmonic mean of theirs.
  NodeValues coefficient = 1;
  /// The Helmholtz term's λ, which is k² for waves and −1 / length² for screening.
  NodeValues helmholtz = 0;
  /// If this is set, the grid is [z, r] or [r] of a body of revolution, and r starts at `inner_radius`.
  bool axisymmetric = false;
  double inner_radius = 0;
  std::vector<SideSlope> slopes{};
  ElectrodeReport report = ElectrodeReport::none;
  /// The number of each fixed node's electrode, or 0 for none. By default an electrode is a set of fixed
  /// nodes that touch and have one value, and they are numbered from 1 in the order of their first nodes.
  ConstView electrodes{};
};

struct Electrode {
  int number = 0;
  /// The index of its first node along each axis, and how many nodes it has.
  Shape first_node;
  std::int64_t nodes = 0;
  /// The mean of its fixed values.
  double potential = 0;
  /// The flux of −c∇u out of it. On a grid of two axes that is for a unit of depth, and on one for a unit of
  /// area. An axisymmetric grid gives the whole revolution.
  double charge = 0;
};

struct PoissonResult {
  PoissonMethod method = PoissonMethod::multigrid;
  int iterations = 0;
  /// ‖r‖₂ / ‖b‖₂ over the free nodes, computed afresh from `u` as it is returned. b includes the fixed
  /// values' contribution. Each node's equation is first divided by its diagonal.
  double residual = 0;
  /// Whether no node is fixed and λ is zero. In that case `u` is the solution whose mean is zero.
  bool singular = false;
  std::vector<Electrode> electrodes{};
  /// Maxwell's matrix: [i][j] is the charge on electrode i when j is at 1 and every other fixed node is at 0,
  /// with no source or slopes.
  std::vector<std::vector<double>> capacitance{};
};

/// The error thrown when the solver does not reach its tolerance. The contents of `u` are then unspecified.
class NotConverged : public RunError {
 public:
  NotConverged(const std::string& message, PoissonResult reached)
      : RunError(message), reached_(std::move(reached)) {}
  [[nodiscard]] const PoissonResult& reached() const { return reached_; }

 private:
  PoissonResult reached_;
};

/// `fixed` holds u where that is given and NaN where it is free. `source` is f, which fixed nodes ignore, or
/// `{}` for Laplace's equation. The three are of one shape, and f32 or f64; the iteration is in f64 for both.
///
/// With no fixed node and no Helmholtz term, the source's integral must equal the flux that the slopes give.
/// A node on a Neumann side counts half for each such side. Otherwise it throws InputError.
PoissonResult poisson(Context& context, const ConstView& fixed, const ConstView& source, const View& u,
                      const PoissonOptions& options = {});

}  // namespace gridstride
