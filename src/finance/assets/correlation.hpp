#pragma once

#include <span>
#include <vector>

#include "gridstride/equity_market.hpp"

namespace gridstride::finance::assets {

/// The correlations of some of a market's assets. Each matrix is row by row, as ModelProgram has them.
struct Correlation {
  Correlation(const EquityMarket& market, std::span<const int> assets);

  std::vector<double> matrix;
  std::vector<double> cholesky;
  std::vector<double> dual;
  /// Whether some asset's return is fixed by the others'. It then has no noise of its own, which gamma and
  /// the risk to correlations need. The matrices have zeros for that noise.
  bool singular = false;
};

}  // namespace gridstride::finance::assets
