#include <iostream>

#include "cli/command_set.hpp"
#include "io/text/strings.hpp"

namespace gridstride::cli {
namespace {

using Words = std::vector<std::string>;

constexpr auto shells = std::to_array<std::string_view>({"bash", "zsh", "fish"});
constexpr auto scripts = std::to_array<std::string_view>({
    R"sh(_gridstride() {
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _gridstride gridstride
)sh",
    R"sh(#compdef gridstride
_gridstride() {
  local -a found=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _gridstride ]]; then _gridstride "$@"; else compdef _gridstride gridstride; fi
)sh",
    R"sh(function __gridstride_words
  set -l typed (commandline -opc)
  set -l last (commandline -ct)
  $typed[1] __complete $typed[2..] "$last" 2>/dev/null
end
complete -c gridstride -f -n 'count (__gridstride_words) >/dev/null' -a '(__gridstride_words)'
)sh"});

Words candidates(const Command& command, const std::string& before, const std::string& word) {
  const auto offered = [&](const std::string& flag) {
    return command.offers.contains(flag) ? command.offers.at(flag) : Words();
  };
  const CLI::Option* last = before.starts_with('-') ? command.parser->get_option_no_throw(before) : nullptr;
  if (last != nullptr && last->get_items_expected_max() > 0 && !last->get_type_name().empty())
    return offered(before);
  if (!word.starts_with('-')) return offered("");
  Words flags;
  for (const CLI::Option* option : command.parser->get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  return flags;
}

ExitStatus run_completion(const CommonFlags& /*common*/, const std::string& shell) {
  return std::cout << scripts[io::choose("shell", shell, shells)] << std::flush ? done : run_failed;
}

}  // namespace

Words completions(const CommandSet& commands, std::span<const std::string> typed) {
  Words found;
  for (const Command& command : commands.all) {
    if (typed.size() == 1) found.push_back(command.parser->get_name());
    if (typed.size() > 1 && typed[0] == command.parser->get_name())
      found = candidates(command, typed.end()[-2], typed.back());
  }
  if (typed.size() == 1 && typed[0].starts_with('-')) found = {"--help", "--version"};
  std::erase_if(found, [&](const std::string& word) { return !word.starts_with(typed.back()); });
  return found;
}

void declare_completion(CommandSet& commands) {
  auto [command, shell] =
      commands.add<std::string>("completion", "Print a script that completes commands and flags in a shell",
                                Spreads::no, run_completion);
  add_argument(command, "shell", "SHELL", shell, "bash, zsh or fish");
  command.footer("Example:\n  source <(gridstride completion bash)");
  commands.offer("", shells);
}

}  // namespace gridstride::cli
