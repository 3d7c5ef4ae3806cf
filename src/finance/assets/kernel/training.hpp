/// Gathers the regression that fits an exercise rule, on the CPU.
#pragma once

#include <memory>
#include <span>

#include "finance/assets/kernel/program.hpp"
#include "runtime/instruction_set.hpp"

namespace gridstride::finance::assets {

/// Some of the training paths of a program's only trade.
class TrainingPaths {
 public:
  static constexpr int count = 256;
  /// A row of the normal equations has the products with each function of the basis, and then with the
  /// target.
  static constexpr int row_size = basis_size + 1;

  virtual ~TrainingPaths() = default;
  /// Writes the upper triangle of the normal equations for a stage's continuation value. The target is the
  /// mean of the next stage's value over inner paths, so the program must have the rule for that stage.
  virtual void write_equations(int stage, std::span<double> equations) = 0;
};

/// Simulates the paths of some tiles. It keeps a reference to the program.
template <runtime::InstructionSet set>
std::unique_ptr<TrainingPaths> training_simd_entry(const Program<float>& program, std::int64_t first_tile);

}  // namespace gridstride::finance::assets
