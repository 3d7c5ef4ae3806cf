#include "finance/rates/correlation.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "core/require.hpp"

namespace gridstride::finance::rates {

Factors principal_factors(std::span<const double> fixing_times, double decay, int count) {
  const auto size = static_cast<Eigen::Index>(fixing_times.size());
  Factors factors{.loadings = std::vector<double>(size * count), .variances = std::vector<double>(count)};
  if (count == 1 || decay == 0) {
    // The leading eigenvector of a positive matrix is positive, so rescaling turns it into ones.
    for (Eigen::Index i = 0; i < size; ++i) factors.loadings[i * count] = 1;
    factors.variances[0] = 1;
    return factors;
  }

  Eigen::MatrixXd correlation(size, size);
  for (Eigen::Index i = 0; i < size; ++i) {
    for (Eigen::Index j = 0; j < size; ++j) {
      correlation(i, j) = std::exp(-decay * std::abs(fixing_times[i] - fixing_times[j]));
    }
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(correlation);

  Eigen::Map<Eigen::MatrixXd> loadings(factors.loadings.data(), count, size);  // a column for each forward
  for (int k = 0; k < count; ++k) {
    const auto vector = solver.eigenvectors().col(size - 1 - k);
    factors.variances[k] = std::max(solver.eigenvalues()[size - 1 - k], 0.0);
    loadings.row(k) = std::copysign(std::sqrt(factors.variances[k]), vector[0]) * vector.transpose();
  }
  require(
      solver.info() == Eigen::Success && loadings.colwise().norm().minCoeff() > 1e-6,
      "correlation_decay = {} leaves the forwards nearly independent, so {} factors cannot drive them all; "
      "lower it, or use full rank",
      decay, count);
  loadings.colwise().normalize();
  return factors;
}

}  // namespace gridstride::finance::rates
