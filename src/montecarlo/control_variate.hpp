#pragma once

#include <span>

namespace gridstride::montecarlo {

/// The sums over one independent group of paths.
struct ControlledSum {
  double paths = 0;
  double value = 0;
  double control = 0;
};

/// Applies a control variate whose expected value is `mean`. Each group's coefficient is regressed on the
/// other groups alone, so the total is unbiased and the scatter of the values still gives its error.
void apply_control(std::span<ControlledSum> groups, double mean);

}  // namespace gridstride::montecarlo
