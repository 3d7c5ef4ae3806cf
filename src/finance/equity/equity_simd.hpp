#pragma once

#include <cstdint>
#include <memory>

#include "finance/equity/program.hpp"
#include "finance/exercise_rule.hpp"
#include "parallel/cpu_tiles.hpp"
#include "runtime/instruction_set.hpp"

namespace gridstride::finance::equity {

/// equity_simd.cpp is compiled once for each instruction set, and exports only this.
template <runtime::InstructionSet set, class Real>
std::unique_ptr<parallel::TileRunner> simd_entry(const Program<Real>& program, std::int64_t paths,
                                                 Recording<Real> samples);

}  // namespace gridstride::finance::equity
