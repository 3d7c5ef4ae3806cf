#include "finance/exposure/normal_equations.hpp"

#include <algorithm>

#include "linalg/symmetric.hpp"

namespace gridstride::finance::exposure {
namespace {

/// Adds the products of all pairs of columns, three by three so that their sums stay in registers. Each
/// processor takes its widest clone. All keep eight partial sums, and so give the same bits.
[[gnu::target_clones("avx2", "default")]] void add_column_products(std::span<const Block> columns,
                                                                   std::span<double> sums) {
  using Eight [[gnu::vector_size(32), gnu::may_alias]] = float;
  constexpr std::size_t side = 3;
  const std::size_t count = columns.size();
  for (std::size_t i = 0; i + 1 < count; i += side) {
    for (std::size_t j = i; j < count; j += side) {
      const auto column = [&](std::size_t k) { return columns[std::min(k, count - 1)].at.data(); };
      const std::array rows{column(i), column(i + 1), column(i + 2)};
      const std::array others{column(j), column(j + 1), column(j + 2)};
      Eight products[side * side] = {};  // NOLINT(*-avoid-c-arrays): a template would lose the attributes
      for (std::size_t path = 0; path < block_paths; path += 8) {
#pragma GCC unroll 9
        for (std::size_t k = 0; k < side * side; ++k)
          products[k] += *reinterpret_cast<const Eight*>(rows[k / side] + path) *
                         *reinterpret_cast<const Eight*>(others[k % side] + path);
      }
#pragma GCC unroll 9
      for (std::size_t k = 0; k < side * side; ++k) {
        if (i + (k / side) + 1 >= count || j + (k % side) >= count) continue;
        const Eight& own = products[k];
        sums[((i + (k / side)) * count) + j + (k % side)] +=
            ((own[0] + own[4]) + (own[2] + own[6])) + ((own[1] + own[5]) + (own[3] + own[7]));
      }
    }
  }
}

}  // namespace

NormalEquations::NormalEquations(std::size_t functions)
    : functions_(functions), sums_(functions * (functions + 1)) {}

void NormalEquations::add(std::span<const Block> columns) {
  add_column_products(columns, sums_);
}

std::vector<double> NormalEquations::solve(double ridge) const {
  std::vector<double> matrix;
  std::vector<double> right_side;
  for (std::size_t i = 0; i < functions_; ++i) {
    const std::span row = std::span(sums_).subspan(i * (functions_ + 1), functions_ + 1);
    matrix.insert(matrix.end(), row.begin(), row.end() - 1);
    right_side.push_back(row.back());
    // The second term outweighs the rounding of the sums, and so keeps the matrix positive definite.
    if (i > 0) matrix[i * (functions_ + 1)] += ridge + (2e-6 * row[i]);
  }
  return linalg::solve_positive_definite(matrix, right_side);
}

}  // namespace gridstride::finance::exposure
