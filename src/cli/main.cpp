#include <iostream>

#include "cli/completion.hpp"
#include "cli/flags.hpp"
#include "cli/launch.hpp"
#include "core/require.hpp"
#include "io/text/words.hpp"

namespace gridstride::cli {
namespace {

/// What the shells' completion scripts call.
ExitStatus complete(const CLI::App& app, const std::vector<std::string>& typed) {
  std::vector<CommandWords> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    CommandWords& words = commands.emplace_back(CommandWords{command->get_name(), {}, {"-o"}});
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_lnames()) {
        words.flags.push_back("--" + name);
        if (option->get_items_expected_max() > 0 && !option->get_type_name().empty())
          words.flags_with_values.push_back("--" + name);
      }
    }
  }
  for (const std::string& word : completions(commands, typed)) std::cout << word << '\n';
  return done;
}

/// Returns whether this process has a part in the command.
bool take_part(const CLI::App& command, CommonFlags& common) {
  std::string line = std::string(version()) + command.get_name();
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_name() == "--device" || option->get_name() == "--threads") continue;
    for (const std::string& word : option->results()) line += option->get_name() + '=' + word + '\0';
  }
  common.ranks->require_same(std::hash<std::string>()(line),
                             "have different commands; to run each by itself, set GRIDSTRIDE_MPI=off");
  if (!spreads(command)) return run_alone(common, command.get_name());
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

ExitStatus dispatch(const std::string& name, const CommonFlags& common, const AllFlags& flags) {
  if (name == "price") return run_price(common, flags.price);
  if (name == "calibrate") return run_calibrate(common, flags.calibrate);
  if (name == "curve") return run_curve(common, flags.curve);
  if (name == "derivative") return run_derivative(common, flags.derivative);
  if (name == "poisson") return run_poisson(common, flags.poisson);
  if (name == "convolve") return run_convolve(common, flags.convolve);
  if (name == "flow") return run_flow(common, flags.flow);
  if (name == "render") return run_render(common, flags.render);
  if (name == "sum") return run_sum(common, flags.sum);
  if (name == "dot") return run_dot(common, flags.sum);
  if (name == "devices") return run_devices(common);
  if (name == "probe") return run_probe(common, flags.probe);
  if (name == "bench") return run_bench(common, flags.probe);
  return std::cout << completion_script(flags.shell) << std::flush ? done : run_failed;
}

ExitStatus run(std::vector<std::string> words, CommonFlags& common) {
  CLI::App app("Monte Carlo pricing with adjoint Greeks, and solvers on grids, on a GPU or a CPU.",
               "gridstride");
  app.set_version_flag("--version", "gridstride " + std::string(version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  AllFlags flags;
  add_commands(app, common, flags);
  const std::string first = words.empty() ? "" : words[0];
  if (first == "__complete") return complete(app, {words.begin() + 1, words.end()});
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
  const CLI::App& command = *app.get_subcommands()[0];
  return take_part(command, common) ? dispatch(command.get_name(), common, flags) : done;
}

}  // namespace
}  // namespace gridstride::cli

int main(int argc, char** argv) {
  using namespace gridstride::cli;
  return launch([&](CommonFlags& common) { return run({argv + 1, argv + argc}, common); });
}
