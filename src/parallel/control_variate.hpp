#pragma once

#include <span>

namespace gridstride::parallel {

/// The sums over one independent group of paths.
struct ControlledSum {
  double paths = 0;
  double value = 0;
  double control = 0;
};

/// Subtracts from each value a multiple of its control's miss from `mean`. Each group's multiple is regressed
/// on the other groups alone, so the total has no bias and the spread of the values still gives its error.
void apply_control(std::span<ControlledSum> groups, double mean);

}  // namespace gridstride::parallel
