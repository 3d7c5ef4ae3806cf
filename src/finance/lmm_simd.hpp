#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "finance/lmm_program.hpp"
#include "runtime/instruction_set.hpp"

namespace gridstride::finance {

/// One CPU thread's memory and kernel.
template <class Real>
class TileRunner {
 public:
  virtual ~TileRunner() = default;
  /// Adds the outputs of the tile's paths to `batch`, and copies what they record to TrainingSet's `samples`.
  virtual void run(std::int64_t tile, std::span<double> batch, Real* samples) noexcept = 0;
};

/// lmm_simd.cpp is compiled once for each instruction set, and exports only this.
template <runtime::InstructionSet set, class Real>
std::unique_ptr<TileRunner<Real>> simd_entry(const Program<Real>& program, std::int64_t paths);

}  // namespace gridstride::finance
