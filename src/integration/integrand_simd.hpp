#pragma once

#include <memory>

#include "gridstride/device/integrate.hpp"
#include "montecarlo/cpu_tiles.hpp"
#include "runtime/instruction_set.hpp"

namespace gridstride::integration {

/// integrand_simd.cpp is compiled once for each instruction set, and exports only this. The library makes the
/// draws, so that their speed does not depend on the flags of the caller's compiler.
template <runtime::InstructionSet set>
std::unique_ptr<montecarlo::TileRunner> simd_entry(const detail::Integrand& integrand,
                                                   const detail::SampleSource& source);

}  // namespace gridstride::integration
