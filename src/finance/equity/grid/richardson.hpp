/// Combines the results from meshes of which each halves the spacings of the one before.
#pragma once

#include <cmath>

namespace gridstride::finance::equity::grid {

/// Removes an error of second order by Richardson extrapolation.
inline double richardson(double coarse, double fine) {
  return fine + ((fine - coarse) / 3);
}

/// Estimates the error of `value`, which came from the two finer meshes. Two extrapolations may agree by
/// chance, so a share of the last correction counts too.
inline double uncertainty_of(double value, double coarsest, double coarse, double fine) {
  return (0.5 * std::abs(value - richardson(coarsest, coarse))) + (0.05 * std::abs(fine - coarse));
}

}  // namespace gridstride::finance::equity::grid
