#include "finance/exposure/normal_equations.hpp"

#include <algorithm>

#include "core/clones.hpp"
#include "linalg/symmetric.hpp"

namespace gridstride::finance::exposure {
namespace {

/// The sums have room for what a tile adds past the last column.
std::size_t row_length(std::size_t columns) {
  return columns + 3;
}

using Eight [[gnu::vector_size(32), gnu::may_alias]] = float;

/// Adds the products of all pairs of columns, two by four so that their sums stay in registers. Each
/// processor takes its widest clone. All keep eight partial sums, and so give the same bits.
GS_CLONES("avx2")
void add_column_products(std::span<const Block> columns, std::span<double> sums) {
  constexpr std::size_t height = 2;
  constexpr std::size_t width = 4;
  const std::size_t count = columns.size();
  const auto column = [&](std::size_t k) { return columns[std::min(k, count - 1)].at.data(); };
  for (std::size_t i = 0; i + 1 < count; i += height) {
    for (std::size_t j = i; j < count; j += width) {
      const std::array rows{column(i), column(i + 1)};
      const std::array others{column(j), column(j + 1), column(j + 2), column(j + 3)};
      Eight products[height * width] = {};  // NOLINT(*-avoid-c-arrays): a template would lose the attributes
#pragma GCC unroll 2
      for (std::size_t path = 0; path < block_paths; path += 8) {
#pragma GCC unroll 8
        for (std::size_t k = 0; k < height * width; ++k)
          products[k] += *reinterpret_cast<const Eight*>(rows[k / width] + path) *
                         *reinterpret_cast<const Eight*>(others[k % width] + path);
      }
      // Each round adds neighbouring partial sums, until the first vector has the total of each of the eight.
#pragma GCC unroll 6
      for (std::size_t k = 0; k < 6; ++k) {
        const Eight a = products[k < 4 ? 2 * k : 2 * (k - 4)];
        const Eight b = products[(k < 4 ? 2 * k : 2 * (k - 4)) + 1];
        products[k % 4] = __builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14) +
                          __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
      }
      const Eight totals = __builtin_shufflevector(products[0], products[1], 0, 1, 2, 3, 8, 9, 10, 11) +
                           __builtin_shufflevector(products[0], products[1], 4, 5, 6, 7, 12, 13, 14, 15);
#pragma GCC unroll 8
      for (std::size_t k = 0; k < height * width; ++k)
        sums[((i + (k / width)) * row_length(count)) + j + (k % width)] += totals[k];
    }
  }
}

}  // namespace

NormalEquations::NormalEquations(std::size_t functions)
    : functions_(functions), sums_((functions + 1) * row_length(functions + 1)) {}

void NormalEquations::add(std::span<const Block> columns) {
  add_column_products(columns, sums_);
}

std::vector<double> NormalEquations::solve(double ridge) const {
  std::vector<double> matrix;
  std::vector<double> right_side;
  for (std::size_t i = 0; i < functions_; ++i) {
    const std::span row = std::span(sums_).subspan(i * row_length(functions_ + 1), functions_ + 1);
    matrix.insert(matrix.end(), row.begin(), row.end() - 1);
    right_side.push_back(row.back());
    // The second term outweighs the rounding of the sums, and so keeps the matrix positive definite.
    if (i > 0) matrix[i * (functions_ + 1)] += ridge + (2e-6 * row[i]);
  }
  return linalg::solve_positive_definite(matrix, right_side);
}

}  // namespace gridstride::finance::exposure
