#include "cli/command_set.hpp"

#include "core/require.hpp"
#include "io/text/numbers.hpp"
#include "io/text/strings.hpp"

namespace gridstride::cli {

void add_list(CLI::App& command, const std::string& name, const std::string& placeholder,
              std::vector<std::string>& values, const std::string& help) {
  add_value(command, name, placeholder, values, help)->delimiter(',')->allow_extra_args(false);
}

void add_argument(CLI::App& command, const std::string& name, const std::string& placeholder,
                  std::string& value, const std::string& help) {
  add_value(command, name, placeholder, value, help)->required();
}

CLI::Option* add_whole(CLI::App& command, const std::string& name, int& value, const std::string& help) {
  const auto read = [name, &value](const std::string& text) {
    const bool negative = text.starts_with('-');
    value = (negative ? -1 : 1) * io::parse_count<int>(name, text.substr(negative ? 1 : 0));
  };
  return command.add_option_function<std::string>(name, read, help)->type_name("N");
}

CLI::Validator from(std::uint64_t least, std::uint64_t most) {
  const auto check = [=](const std::string& text) -> std::string {
    try {
      const auto count = io::parse_count<std::uint64_t>("it", text);
      if (count >= least && count <= most) return "";
    } catch (const InputError&) {
      return "";  // the command has the message for that
    }
    return most == UINT64_MAX ? fmt::format("it must be at least {}", least)
                              : fmt::format("it must be from {} to {}", least, most);
  };
  return {check, ""};
}

CLI::Option* CommandSet::add_common_flags(const std::string& precision_help, const std::string& output_help) {
  CLI::App& command = *all.back().parser;
  const auto normalized = [](const std::string& word) { return io::normalized(word); };
  add_value(command, "--device", "DEVICE", common_.context.device,
            all.back().spreads == Spreads::yes ? "auto (the default), cpu, gpu, gpu:N or gpu:0,1"
                                               : "auto (the default), cpu, gpu or gpu:N")
      ->transform(normalized);
  add_whole(command, "--threads", common_.context.threads, "CPU threads (default: one a core)");
  add_value(command, "--instruction-set", "SET", common_.context.instruction_set,
            "auto (the widest), sse2, avx2, avx512 or neon")
      ->transform(normalized);
  add_value(command, "--precision", "TYPE", common_.precision, precision_help);
  command.add_flag("--json", common_.json, "Print one JSON document in place of the table");
  offer("--device", {"auto", "cpu", "gpu"});
  offer("--instruction-set", {"auto", "sse2", "avx2", "avx512", "neon"});
  offer("--precision", io::names_of<Precision>);
  return add_value(command, "-o,--output", "FILE", common_.output, output_help);
}

}  // namespace gridstride::cli
