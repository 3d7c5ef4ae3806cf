#include "runtime/instruction_set.hpp"

#include "core/require.hpp"

namespace gridstride::runtime {

std::string_view name(InstructionSet set) {
  if (set == InstructionSet::avx512) return "avx512";
  return set == InstructionSet::avx2 ? "avx2" : "sse2";
}

// These match the flags in cmake/InstructionSets.cmake.
bool cpu_supports(InstructionSet set) {
  if (set == InstructionSet::sse2) return true;
#ifdef GRIDSTRIDE_SSE2_ONLY
  return false;
#endif
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return false;
  return set == InstructionSet::avx2 ||
         (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
          __builtin_cpu_supports("avx512vl"));
}

InstructionSet choose_instruction_set(std::string_view wanted) {
  for (const auto set : {InstructionSet::avx512, InstructionSet::avx2, InstructionSet::sse2}) {
    if (wanted != "auto" && wanted != name(set)) continue;
    if (cpu_supports(set)) return set;
    if (wanted != "auto") throw RunError(fmt::format("this CPU does not have {}", wanted));
  }
  refuse("unknown instruction set '{}': use auto, sse2, avx2 or avx512", wanted);
}

}  // namespace gridstride::runtime
