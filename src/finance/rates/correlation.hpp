#pragma once

#include <span>
#include <vector>

namespace gridstride::finance::rates {

/// Independent factors that drive the forwards.
struct Factors {
  /// The loadings, indexed by [forward][factor]. Each forward's vector of loadings has unit length.
  std::vector<double> loadings;
  /// Each factor's eigenvalue, largest first.
  std::vector<double> variances;
};

/// Returns the `count` leading principal components of exp(-decay |T_i - T_j|), rescaled to a unit diagonal.
/// Each factor's sign makes the first forward's loading positive.
Factors principal_factors(std::span<const double> fixing_times, double decay, int count);

}  // namespace gridstride::finance::rates
