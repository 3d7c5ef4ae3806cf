/// The sums of a least-squares fit, taken over blocks of paths.
#pragma once

#include <array>
#include <span>
#include <vector>

namespace gridstride::finance::exposure {

inline constexpr std::size_t block_paths = 128;

/// One function's values on a block of paths.
struct alignas(32) Block {
  std::array<float, block_paths> at;
};

class NormalEquations {
 public:
  explicit NormalEquations(std::size_t functions);

  /// `columns` has each function and then the target. All must be zero on any paths that a block lacks.
  void add(std::span<const Block> columns);
  /// Returns the coefficients. Ridge regression adds `ridge` to the sum of squares of each function but the
  /// first.
  [[nodiscard]] std::vector<double> solve(double ridge) const;

 private:
  std::size_t functions_;
  /// It is [function][function or target] with some padding, and only its upper triangle is complete.
  std::vector<double> sums_;
};

}  // namespace gridstride::finance::exposure
