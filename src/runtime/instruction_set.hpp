#pragma once

#include <string_view>

namespace gridstride::runtime {

/// What vector kernels are compiled for: three levels of x86-64, narrowest first, or 64-bit Arm.
enum class InstructionSet { sse2, avx2, avx512, neon };

/// The set that every processor of this build's architecture has.
#ifdef __aarch64__
inline constexpr InstructionSet baseline_set = InstructionSet::neon;
#else
inline constexpr InstructionSet baseline_set = InstructionSet::sse2;
#endif

std::string_view name(InstructionSet set);
bool cpu_supports(InstructionSet set);

/// Returns the instruction set with that name or, for "auto", the widest that this CPU has.
InstructionSet choose_instruction_set(std::string_view wanted);

/// Calls `body` with the set as its template argument.
template <class Body>
auto dispatch([[maybe_unused]] InstructionSet set, const Body& body) {
#ifndef GRIDSTRIDE_BASELINE_ONLY
  if (set == InstructionSet::avx512) return body.template operator()<InstructionSet::avx512>();
  if (set == InstructionSet::avx2) return body.template operator()<InstructionSet::avx2>();
#endif
  return body.template operator()<baseline_set>();
}

}  // namespace gridstride::runtime
