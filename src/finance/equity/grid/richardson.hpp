/// Combines the results from meshes of which each halves the spacings of the one before.
#pragma once

#include <cmath>

namespace gridstride::finance::equity::grid {

/// Removes an error of second order by Richardson extrapolation.
inline double richardson(double coarse, double fine) {
  return fine + ((fine - coarse) / 3);
}

/// Estimates the error of `value`, which came from the second and third of three. Two extrapolations may
/// agree by chance, so a share of the last correction counts too.
inline double uncertainty_of(double value, double first, double second, double third) {
  return (0.5 * std::abs(value - richardson(first, second))) + (0.05 * std::abs(third - second));
}

}  // namespace gridstride::finance::equity::grid
