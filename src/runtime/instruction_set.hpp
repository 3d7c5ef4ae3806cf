#pragma once

#include <string_view>

namespace gridstride::runtime {

/// The x86-64 levels that vector kernels are compiled for, narrowest first.
enum class InstructionSet { sse2, avx2, avx512 };

std::string_view name(InstructionSet set);
bool cpu_supports(InstructionSet set);

/// Returns the instruction set with that name or, for "auto", the widest that this CPU has.
InstructionSet choose_instruction_set(std::string_view wanted);

/// Calls `body` with the set as its template argument.
template <class Body>
auto dispatch([[maybe_unused]] InstructionSet set, const Body& body) {
#ifndef GRIDSTRIDE_SSE2_ONLY
  if (set == InstructionSet::avx512) return body.template operator()<InstructionSet::avx512>();
  if (set == InstructionSet::avx2) return body.template operator()<InstructionSet::avx2>();
#endif
  return body.template operator()<InstructionSet::sse2>();
}

}  // namespace gridstride::runtime
