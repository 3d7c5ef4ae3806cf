#include "linalg/symmetric.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace gridstride::linalg {

double least_eigenvalue(std::span<const double> matrix, int size) {
  const Eigen::MatrixXd whole = Eigen::Map<const Eigen::MatrixXd>(matrix.data(), size, size);
  return Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(whole, Eigen::EigenvaluesOnly).eigenvalues()[0];
}

std::vector<double> solve_positive_definite(std::span<const double> matrix,
                                            std::span<const double> right_side) {
  const auto size = std::ssize(right_side);
  // Eigen stores columns, so it sees the upper triangle as the lower one, which is the one that it reads.
  const Eigen::MatrixXd transposed = Eigen::Map<const Eigen::MatrixXd>(matrix.data(), size, size);
  const Eigen::VectorXd known = Eigen::Map<const Eigen::VectorXd>(right_side.data(), size);
  const Eigen::VectorXd solution = Eigen::LLT<Eigen::MatrixXd>(transposed).solve(known);
  return {solution.begin(), solution.end()};
}

}  // namespace gridstride::linalg
