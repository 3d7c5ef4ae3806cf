/// Two operations on small symmetric matrices, which are stored row by row. They spare their callers the
/// compiling of Eigen.
#pragma once

#include <span>
#include <vector>

namespace gridstride::linalg {

double least_eigenvalue(std::span<const double> matrix, int size);

/// Only the matrix's upper triangle is read.
std::vector<double> solve_positive_definite(std::span<const double> matrix,
                                            std::span<const double> right_side);

}  // namespace gridstride::linalg
