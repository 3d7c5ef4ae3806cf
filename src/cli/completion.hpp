/// Completion for shells. Their scripts only ask the executable, so they never fall behind its flags.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gridstride::cli {

struct CommandWords {
  std::string name;
  std::vector<std::string> flags;
  std::vector<std::string> flags_with_values;
};

/// What the last of `typed` may become. With none, the shell offers files.
std::vector<std::string> completions(const std::vector<CommandWords>& commands,
                                     std::span<const std::string> typed);

std::string_view completion_script(std::string_view shell);

}  // namespace gridstride::cli
