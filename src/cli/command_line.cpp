#include "cli/command_line.hpp"

#include <iostream>

#include "cli/command_set.hpp"
#include "cli/launch.hpp"
#include "core/require.hpp"
#include "io/text/strings.hpp"

namespace gridstride::cli {
namespace {

/// Returns whether this process has a part in the command.
bool take_part(const CLI::App& command, Spreads spreads, CommonFlags& common) {
  std::string line = std::string(version()) + command.get_name();
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_name() == "--device" || option->get_name() == "--threads") continue;
    for (const std::string& word : option->results()) line += option->get_name() + '=' + word + '\0';
  }
  common.ranks->require_same(std::hash<std::string>()(line),
                             "have different commands; to run each by itself, set GRIDSTRIDE_MPI=off");
  if (spreads == Spreads::no) return run_alone(common, command.get_name());
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional() && option->get_required()) require_shared(common, option->results()[0]);
  }
  return true;
}

/// Refuses the first word that is no command, or no flag of the command, and names the nearest that is.
void refuse_unknown(const CLI::App& app) {
  const std::vector<std::string> extras = app.remaining(true);
  if (extras.empty()) return;
  const std::vector commands = app.get_subcommands();
  const std::string word = extras[0].substr(0, extras[0].find('='));
  require(commands.empty() || word.starts_with('-'), "'{}' is one argument too many; see --help",
          io::excerpt(extras[0]));
  require(!commands.empty() || !word.starts_with('-'), "a command must come before '{}'; see --help",
          io::excerpt(word));
  std::vector<std::string> names;
  if (commands.empty()) {
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  } else {
    for (const CLI::Option* option : commands[0]->get_options()) names.push_back(option->get_name());
    std::erase_if(names, [](const std::string& name) { return !name.starts_with('-'); });
  }
  refuse("unknown {} '{}'; {}", commands.empty() ? "command" : "flag", io::excerpt(word),
         io::suggestion(word, std::vector<std::string_view>(names.begin(), names.end())));
}

ExitStatus run(std::vector<std::string> words, CommonFlags& common) {
  CLI::App app("Monte Carlo pricing with adjoint Greeks, and solvers on grids, on a GPU or a CPU.",
               "gridstride");
  app.set_version_flag("--version", "gridstride " + std::string(version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  CommandSet commands(app, common);
  for (Declaration* declare : declarations) declare(commands);
  app.footer(
      "Under mpirun or srun, price, exposure, calibrate, flow, render, sum and dot spread over the ranks.\n\n"
      "Example:\n  gridstride price examples/rates/job.toml");
  const std::string first = words.empty() ? "" : words[0];
  if (first == "__complete") {  // The shells' completion scripts call this.
    for (const std::string& word : completions(commands, std::span(words).subspan(1)))
      std::cout << word << '\n';
    return done;
  }
  if (first == "help") words[0] = "--help";

  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& help) {
    app.exit(help);
    return done;
  } catch (const CLI::ParseError& error) {
    refuse_unknown(app);
    throw InputError(std::string(error.what()) + "; see --help");
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return bad_input;
  }
  const Command& command = *std::ranges::find(commands.all, app.get_subcommands()[0], &Command::parser);
  return take_part(*command.parser, command.spreads, common) ? command.run() : done;
}

}  // namespace

int run_command_line(const std::vector<std::string>& words) {
  return launch([&](CommonFlags& common) { return run(words, common); });
}

}  // namespace gridstride::cli
