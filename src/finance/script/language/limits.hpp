/// The limits on a script, which docs/reference/script-language.md states.
#pragma once

#include <cstddef>

#include "core/require.hpp"

namespace gridstride::finance::script::language {

constexpr std::size_t max_text_bytes = 1'000'000;
/// It bounds every recursion: in brackets, in blocks and in lists of lists.
constexpr int max_depth = 100;
constexpr std::size_t max_list_length = 1'000'000;
/// Lists are kept until the script ends, so this bounds their memory.
constexpr std::size_t max_list_items = 5'000'000;
constexpr std::size_t max_steps = 20'000'000;
constexpr std::size_t max_expressions = 1'000'000;
constexpr std::size_t max_actions = 1'000'000;

inline void check_depth(int depth) {
  require(depth <= max_depth, "the nesting is deeper than the limit of {} levels", max_depth);
}

/// How far a script has been read. Errors are thrown without a place, and unroll() adds this line to them.
struct Progress {
  /// It is 0 while no line is at fault.
  int line = 0;
  std::size_t steps = 0;

  /// Whatever takes time in proportion to a script's data must be counted here.
  void spend(std::size_t count = 1) {
    steps += count;
    if (steps > max_steps) refuse("the script takes more than the limit of {} steps to unroll", max_steps);
  }
};

}  // namespace gridstride::finance::script::language
