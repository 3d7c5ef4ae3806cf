/// ∇²u = f on the nodes of a grid with one to three axes, by the three-, five- or seven-point stencil.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "gridstride/array.hpp"
#include "gridstride/error.hpp"

namespace gridstride {

/// What lies beyond the two ends of an axis, for those nodes there that are free.
enum class Sides {
  /// The mirror image, so that the slope at the end node is zero.
  neumann,
  /// The other end. The array does not repeat it.
  periodic,
};

enum class PoissonMethod {
  /// Transforms where they apply.
  automatic,
  /// Conjugate gradients with a multigrid preconditioner.
  multigrid,
  /// For a plain box, whose fixed nodes are just whole sides.
  transforms,
};

struct PoissonOptions {
  /// Each has an entry for each axis, slowest first, or one for all.
  std::vector<double> spacing{1};
  std::vector<Sides> sides{Sides::neumann};
  /// A bound on PoissonResult::residual. Without one, the solver goes on to 1e-10 or to the limit of
  /// rounding.
  std::optional<double> tolerance{};
  int max_iterations = 200;
  PoissonMethod method = PoissonMethod::automatic;
  /// With no fixed node, subtracts the mean from a source that does not balance.
  bool balance = false;
  /// Called before each iteration of multigrid. An exception from it ends the solve.
  std::function<void()> on_iteration{};
};

struct PoissonResult {
  PoissonMethod method = PoissonMethod::multigrid;
  int iterations = 0;
  /// ‖r‖₂ / ‖b‖₂ over the free nodes, computed afresh from `u` as it is returned. b includes the fixed
  /// values' contribution.
  double residual = 0;
  /// No node is fixed, so `u` is the solution whose mean is zero.
  bool singular = false;
};

/// What `u` holds is then unspecified.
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
