#include "cli/output.hpp"

#include <iostream>

#include "core/require.hpp"
#include "io/file.hpp"
#include "io/words.hpp"

namespace gridstride::cli {

void check_output(const std::optional<std::string>& file, std::span<const std::filesystem::path> inputs) {
  if (!file) return;
  require(!file->empty(), "an output file needs a name");
  for (const auto& input : inputs) {
    std::error_code absent;
    require(!std::filesystem::equivalent(*file, input, absent),
            "{}: it is an input of this run; write to another file", *file);
  }
  io::check_writable(*file);
}

void check_apart(const std::optional<std::string>& file, const std::optional<std::string>& output,
                 std::string_view flag) {
  const auto whole = [](const std::string& name) {
    return std::filesystem::absolute(name).lexically_normal();
  };
  require(!file || !output || output->empty() || whole(*file) != whole(*output),
          "-o and {} name the same file", flag);
}

void print(const CommonFlags& flags, const Report& report, const std::function<void()>& write_files) {
  const auto show = [&] {
    std::cout << report(flags.json ? io::Format::json : io::Format::table) << std::flush;
  };
  // Files come first, since a reader such as `head` may end the process.
  try {
    write_files();
  } catch (const RunError&) {
    show();
    throw;
  }
  show();
  if (!std::cout) throw RunError("cannot write to standard output");
}

void write_output(const CommonFlags& flags, const Report& report) {
  if (!flags.output) return;
  io::write_whole(*flags.output,
                  report(io::folded(*flags.output).ends_with(".json") ? io::Format::json : io::Format::csv));
}

void warn(const std::vector<std::string>& warnings) {
  constexpr std::size_t most = 20;
  for (std::size_t k = 0; k < std::min(warnings.size(), most); ++k) tell("warning", warnings[k]);
  if (warnings.size() > most)
    tell("warning", fmt::format("and {} more, which --report lists", warnings.size() - most));
}

void tell(std::string_view kind, std::string_view message) {
  std::cerr << fmt::format("gridstride: {}: {}\n", kind, io::printable(message));
}

}  // namespace gridstride::cli
