/// The constants of a model's time steps.
#pragma once

#include <array>

#include "finance/equity/contract.hpp"
#include "gridstride/equity.hpp"

namespace gridstride::finance::equity {

/// With the share as numeraire, the step is that of the spot's reciprocal. Its Heston parameters are v0,
/// kappa - rho xi, kappa theta, xi and -rho, and the derivatives are by those.
template <class Real>
Step<Real> make_step(const EquityModel& model, Numeraire numeraire, double length);

/// The models of the companions on one side of a central difference. Each has one of v0, kappa, theta and xi
/// moved. With the share as numeraire, the third has the product kappa theta moved instead.
class Companions {
 public:
  /// Moves each parameter by a `share` of itself, which is negative for the lower side.
  Companions(const Heston& model, Numeraire numeraire, double share);

  [[nodiscard]] const std::array<double, companion_count>& widths() const { return widths_; }
  template <class Real>
  [[nodiscard]] Bumps<Real> bumps() const;
  template <class Real>
  [[nodiscard]] CompanionSteps<Real> steps(double length) const;

 private:
  Heston model_;
  Numeraire numeraire_;
  std::array<double, companion_count> widths_;
};

}  // namespace gridstride::finance::equity
