#include "finance/assets/correlation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "finance/assets/market.hpp"

namespace gridstride::finance::assets {
namespace {

/// Solves a lower triangular system for the first `count` entries of `values`, in place. An entry whose pivot
/// is zero becomes zero.
void solve_lower(std::span<const double> lower, std::size_t size, std::size_t count, double* values) {
  for (std::size_t j = 0; j < count; ++j) {
    const double* row = &lower[j * size];
    values[j] = row[j] > 0 ? (values[j] - std::inner_product(row, row + j, values, 0.0)) / row[j] : 0;
  }
}

}  // namespace

Correlation::Correlation(const EquityMarket& market, std::span<const int> assets)
    : cholesky(assets.size() * assets.size()), dual(cholesky) {
  const std::vector<double> whole = correlation_matrix(market);
  for (const int i : assets) {
    for (const int j : assets) matrix.push_back(whole[(i * market.assets.size()) + j]);
  }
  // This is Cholesky's method without pivoting, so that a small change of the matrix changes each path
  // little.
  const std::size_t size = assets.size();
  for (std::size_t i = 0; i < size; ++i) {
    double* row = &cholesky[i * size];
    std::copy_n(&matrix[i * size], i, row);
    solve_lower(cholesky, size, i, row);
    const double own_variance = 1 - std::inner_product(row, row + i, row, 0.0);
    row[i] = own_variance > 1e-9 ? std::sqrt(own_variance) : 0;
    singular = singular || row[i] == 0;
  }
  for (std::size_t i = 0; i < size; ++i) {
    dual[i * (size + 1)] = 1;
    solve_lower(cholesky, size, size, &dual[i * size]);
  }
}

}  // namespace gridstride::finance::assets
