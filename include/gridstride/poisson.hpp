/// Solves ∇²u = f on the nodes of a grid with one to three axes, with the 3-, 5- or 7-point stencil.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "gridstride/array.hpp"
#include "gridstride/error.hpp"

namespace gridstride {

/// The boundary condition at the two ends of an axis, for the nodes there whose values are not fixed.
enum class Sides {
  /// The solution is mirrored, so that its slope at the end node is zero.
  neumann,
  /// The axis wraps around. The array does not repeat its first node at the end.
  periodic,
};

enum class PoissonMethod {
  /// Uses `transforms` where it applies, and otherwise `multigrid`.
  automatic,
  /// Conjugate gradients with a multigrid preconditioner.
  multigrid,
  /// A direct solve by Fourier transforms, for a plain box whose fixed nodes are exactly whole sides.
  transforms,
};

struct PoissonOptions {
  /// Each has an entry for each axis, slowest first, or one for all.
  std::vector<double> spacing{1};
  std::vector<Sides> sides{Sides::neumann};
  /// The bound on PoissonResult::residual. By default the solver stops at 1e-10 or at the limit of rounding.
  std::optional<double> tolerance{};
  int max_iterations = 200;
  PoissonMethod method = PoissonMethod::automatic;
  /// If this is set and no node is fixed, the solver subtracts any nonzero mean from the source.
  bool balance = false;
  /// A callback that runs before each multigrid iteration. An exception from it ends the solve.
  std::function<void()> on_iteration{};
};

struct PoissonResult {
  PoissonMethod method = PoissonMethod::multigrid;
  int iterations = 0;
  /// ‖r‖₂ / ‖b‖₂ over the free nodes, computed afresh from `u` as it is returned. b includes the fixed
  /// values' contribution.
  double residual = 0;
  /// Whether no node is fixed. In that case `u` is the solution whose mean is zero.
  bool singular = false;
};

/// The error thrown when the solver does not reach its tolerance. The contents of `u` are then unspecified.
class NotConverged : public RunError {
 public:
  NotConverged(const std::string& message, const PoissonResult& reached)
      : RunError(message), reached_(reached) {}
  [[nodiscard]] const PoissonResult& reached() const { return reached_; }

 private:
  PoissonResult reached_;
};

/// `fixed` holds u where that is given and NaN where it is free. `source` is f, which fixed nodes ignore, or
/// `{}` for Laplace's equation. The three are of one shape, and f32 or f64; the iteration is in f64 for both.
///
/// With no fixed node, the source's mean must be zero, where a node on a Neumann side counts half for each
/// such side. Otherwise it throws InputError.
PoissonResult poisson(Context& context, const ConstView& fixed, const ConstView& source, const View& u,
                      const PoissonOptions& options = {});

}  // namespace gridstride
