#include "runtime/instruction_set.hpp"

#include <array>

#include "core/require.hpp"

namespace gridstride::runtime {

std::string_view name(InstructionSet set) {
  constexpr std::array<std::string_view, 4> names{"sse2", "avx2", "avx512", "neon"};
  return names.at(static_cast<std::size_t>(set));
}

// These match the flags in cmake/InstructionSets.cmake.
bool cpu_supports(InstructionSet set) {
#ifdef GRIDSTRIDE_BASELINE_ONLY
  return set == baseline_set;
#else
  if (set == InstructionSet::sse2 || set == InstructionSet::neon) return set == baseline_set;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return false;
  return set == InstructionSet::avx2 ||
         (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
          __builtin_cpu_supports("avx512vl"));
#endif
}

InstructionSet choose_instruction_set(std::string_view wanted) {
  for (const auto set :
       {InstructionSet::avx512, InstructionSet::avx2, InstructionSet::sse2, InstructionSet::neon}) {
    if (wanted != "auto" && wanted != name(set)) continue;
    if (cpu_supports(set)) return set;
    if (wanted != "auto") throw RunError(fmt::format("this CPU does not have {}", wanted));
  }
  refuse("unknown instruction set '{}': use auto, sse2, avx2, avx512 or neon", wanted);
}

}  // namespace gridstride::runtime
