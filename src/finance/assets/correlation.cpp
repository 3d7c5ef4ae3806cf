#include "finance/assets/correlation.hpp"

#include <cmath>

#include "finance/assets/market.hpp"

namespace gridstride::finance::assets {

Correlation::Correlation(const EquityMarket& market, std::span<const int> assets)
    : cholesky(assets.size() * assets.size()), dual(cholesky) {
  const std::vector<double> whole = correlation_matrix(market);
  for (const int i : assets) {
    for (const int j : assets) matrix.push_back(whole[(i * market.assets.size()) + j]);
  }
  // This is Cholesky's method without pivoting, so that a small change of the matrix changes each path
  // little.
  const std::size_t count = assets.size();
  const auto divided = [&](double value, std::size_t column) {
    const double pivot = cholesky[column * (count + 1)];
    return pivot > 0 ? value / pivot : 0;
  };
  for (std::size_t i = 0; i < count; ++i) {
    double* row = &cholesky[i * count];
    for (std::size_t j = 0; j <= i; ++j) {
      double rest = matrix[(i * count) + j];
      for (std::size_t k = 0; k < j; ++k) rest -= row[k] * cholesky[(j * count) + k];
      row[j] = j < i ? divided(rest, j) : std::sqrt(rest > 1e-9 ? rest : 0);
    }
    singular = singular || row[i] == 0;
    for (std::size_t j = 0; j <= i; ++j) {
      double rest = i == j ? 1 : 0;
      for (std::size_t k = j; k < i; ++k) rest -= row[k] * dual[(j * count) + k];
      dual[(j * count) + i] = divided(rest, i);
    }
  }
}

}  // namespace gridstride::finance::assets
