#pragma once

#include <span>

namespace gridstride::montecarlo {

/// The sums over one independent group of paths.
struct ControlledSum {
  double paths = 0;
  double value = 0;
  double control = 0;
};

struct ControlVariate {
  double mean = 0;
  /// The most by which the value and the control may differ on a typical rare path. If the control is an
  /// option, that is its mean payoff where it pays.
  double rare_size = 0;
};

/// Applies a control variate. Each group's coefficient is regressed on the
/// other groups alone, so the total is unbiased and the scatter of the values still gives its error.
void apply_control(std::span<ControlledSum> groups, const ControlVariate& control);

}  // namespace gridstride::montecarlo
