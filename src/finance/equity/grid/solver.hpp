/// Steps the unit put back from expiry to today on one mesh.
#pragma once

#include <functional>
#include <vector>

#include "finance/equity/grid/mesh.hpp"

namespace gridstride::finance::equity::grid {

/// The put with early exercise, and the European that is its control. Together they fill one SSE2 register.
using PutPair = double __attribute__((vector_size(16)));
inline constexpr int early = 0;
inline constexpr int european = 1;

/// Today's values at each spot of the mesh. If today is one of a list of dates, they are those of holding on.
struct Solution {
  std::vector<PutPair> values;
  /// The derivatives by v0, under Heston.
  std::vector<PutPair> by_v0;
  /// Whether holding on is worth no more than exercising.
  std::vector<bool> exercised;
};

/// Calls `poll` at every step, so that it may throw to cancel.
Solution solve(const UnitPut& put, const Mesh& mesh, const std::function<void()>& poll);

}  // namespace gridstride::finance::equity::grid
