/// How a command is declared. Its name, flags, help, completions and body all stand in its own file.
#pragma once

#include <CLI/CLI.hpp>
#include <list>

#include "cli/common_flags.hpp"

namespace gridstride::cli {

/// Whether a command shares its work among ranks.
enum class Spreads { no, yes };

struct Command {
  CLI::App* parser;
  Spreads spreads;
  std::function<ExitStatus()> run;
  /// The words that a shell offers after each flag, and under "" for an argument.
  std::map<std::string, std::vector<std::string>> offers{};
};

class CommandSet {
 public:
  CommandSet(CLI::App& app, CommonFlags& common) : app_(app), common_(common) {}

  /// Adds a command. It returns the parser to add options to, and the flags to bind them to, which `run`
  /// gets.
  template <class Flags>
  std::pair<CLI::App&, Flags&> add(const std::string& name, const std::string& description, Spreads spreads,
                                   ExitStatus (*run)(const CommonFlags&, const Flags&)) {
    const auto flags = std::make_shared<Flags>();
    all.push_back({app_.add_subcommand(name, description), spreads,
                   [this, flags, run] { return run(common_, *flags); }});
    return {*all.back().parser, *flags};
  }

  /// These two apply to the command that was added last. The first returns its -o.
  CLI::Option* add_common_flags(const std::string& precision_help, const std::string& output_help);
  template <class Words = std::vector<std::string>>
  void offer(const std::string& flag, const Words& words) {
    all.back().offers[flag] = {words.begin(), words.end()};
  }

  std::list<Command> all;

 private:
  CLI::App& app_;
  CommonFlags& common_;
};

inline constexpr const char* report_help = "Also write the result as CSV, or as JSON if FILE ends in .json";
inline constexpr const char* array_precision_help = "f32 or f64 (default: that of the input)";
inline constexpr const char* array_files_help =
    "An array is a .npy file, or FILE.npz:NAME or FILE.nc:NAME.\n";
inline constexpr const char* unused_precision_help = "f32 or f64, which has no effect here";

/// These add a flag with a value, one with values between commas, and a required argument. The help shows
/// `placeholder` for what is typed.
template <class Value>
CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& placeholder,
                       Value& value, const std::string& help) {
  return command.add_option(name, value, help)->type_name(placeholder);
}
void add_list(CLI::App& command, const std::string& name, const std::string& placeholder,
              std::vector<std::string>& values, const std::string& help);
void add_argument(CLI::App& command, const std::string& name, const std::string& placeholder,
                  std::string& value, const std::string& help);
/// Adds a flag for a whole number. CLI11 by itself would read 010 as octal, and refuse 1e3.
CLI::Option* add_whole(CLI::App& command, const std::string& name, int& value, const std::string& help);
/// Checks a count's range, so that a refusal names the flag, and not the file that the flag overrides.
CLI::Validator from(std::uint64_t least, std::uint64_t most = UINT64_MAX);

/// Each declares one command. The help lists them in the order of `declarations`.
using Declaration = void(CommandSet&);
Declaration declare_price, declare_exposure, declare_curve, declare_calibrate, declare_derivative,
    declare_poisson, declare_convolve, declare_flow, declare_render, declare_sum, declare_dot,
    declare_devices, declare_probe, declare_bench, declare_completion;
inline constexpr std::array declarations{
    declare_price,   declare_exposure, declare_curve, declare_calibrate, declare_derivative,
    declare_poisson, declare_convolve, declare_flow,  declare_render,    declare_sum,
    declare_dot,     declare_devices,  declare_probe, declare_bench,     declare_completion};

/// Returns the words that may complete the last of those typed.
std::vector<std::string> completions(const CommandSet& commands, std::span<const std::string> typed);

}  // namespace gridstride::cli
