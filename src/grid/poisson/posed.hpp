/// Turns the caller's arrays and options into a PoissonProblem on the device.
#pragma once

#include "grid/poisson/problem.hpp"
#include "gridstride/poisson.hpp"

namespace gridstride::grid {

/// Throws InputError for whatever is wrong with the arguments of poisson(), short of their values.
void check_poisson(const ConstView& fixed, const ConstView& source, const View& u,
                   const PoissonOptions& options);

class PosedProblem {
 public:
  /// The arrays last as long as `work`. If `u` is of f64, the solution is found in it.
  PosedProblem(Context& context, runtime::Workspace& work, const ConstView& fixed, const ConstView& source,
               const View& u, const PoissonOptions& options);

  PoissonProblem problem;
  FixedSides sides{};
  bool by_transforms = false;
  bool singular = false;
  /// The factor that the equation was divided by.
  double diagonal = 0;
  /// The sum of the nodes' volumes, as the solvers weigh them, and the true size of their unit.
  double volume = 1;
  double unit_volume = 1;

 private:
  double* take_vector();
  void lay_out(const Shape& shape);
  void find_sides(const ConstView& fixed);
  void load_medium();
  void tabulate_radii();
  /// Returns whether λ is anywhere other than zero.
  bool load_helmholtz();
  /// Returns the sum of the magnitudes that it added to the source.
  double load_slopes();

  Context& context_;
  runtime::Workspace& work_;
  const PoissonOptions& options_;
  /// The lattice's axis for each of the caller's.
  std::vector<int> places_;
};

}  // namespace gridstride::grid
