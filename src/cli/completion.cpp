#include "cli/completion.hpp"

#include <algorithm>
#include <map>

#include "gridstride/probe.hpp"
#include "io/grid_words.hpp"
#include "io/scene/image_file.hpp"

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

template <class Enum>
Words names() {
  return {io::names_of<Enum>.begin(), io::names_of<Enum>.end()};
}

Words values_of(const std::string& command, const std::string& flag) {
  if (flag == "--method") {
    if (command == "poisson") return names<PoissonMethod>();
    return command == "convolve" ? names<ConvolveMethod>() : names<DerivativeMethod>();
  }
  std::map<std::string, Words> values{
      {"--device", {"auto", "cpu", "gpu"}}, {"--instruction-set", {"auto", "sse2", "avx2", "avx512"}},
      {"--precision", names<Precision>()},  {"--greeks", names<Greeks>()},
      {"--scheme", names<Scheme>()},        {"--sampler", names<Sampler>()},
      {"--index", names<Index>()},          {"--sides", names<Sides>()},
      {"--mode", names<ConvolveMode>()},    {"--tone-map", names<io::ToneMap>()},
      {"--unit", {"%", "bp", "decimal"}},   {"--dates", {"day-first", "month-first"}},
      {"--passes", names<RenderPass>()}};
  return values[flag];
}

Words candidates(const CommandWords& command, const std::string& before, const std::string& word) {
  if (std::ranges::count(command.flags_with_values, before) > 0) return values_of(command.name, before);
  if (word.starts_with('-')) return command.flags;
  if (command.name == "bench") return bench_solvers();
  if (command.name == "completion") return {shells.begin(), shells.end()};
  Words found;
  if (command.name == "probe")
    std::ranges::transform(experiments(), std::back_inserter(found), &Experiment::name);
  return found;
}

}  // namespace

Words completions(const std::vector<CommandWords>& commands, std::span<const std::string> typed) {
  Words found;
  if (typed.size() == 1) {
    std::ranges::transform(commands, std::back_inserter(found), &CommandWords::name);
    if (typed[0].starts_with('-')) found = {"--help", "--version"};
  } else if (!typed.empty()) {
    const auto command = std::ranges::find(commands, typed[0], &CommandWords::name);
    if (command != commands.end()) found = candidates(*command, typed.end()[-2], typed.back());
  }
  std::erase_if(found, [&](const std::string& word) { return !word.starts_with(typed.back()); });
  return found;
}

std::string_view completion_script(std::string_view shell) {
  return scripts[io::choose("shell", shell, shells)];
}

}  // namespace gridstride::cli
