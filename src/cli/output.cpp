#include "cli/output.hpp"

#include <iostream>

#include "core/require.hpp"
#include "io/file.hpp"
#include "io/words.hpp"

namespace gridstride::cli {

void check_output(const CommonFlags& flags, std::span<const std::filesystem::path> inputs) {
  if (!flags.output) return;
  require(!flags.output->empty(), "-o needs a file name");
  for (const auto& input : inputs) {
    std::error_code absent;
    require(!std::filesystem::equivalent(*flags.output, input, absent),
            "{}: it is an input of this run; give -o another file", *flags.output);
  }
  io::check_writable(*flags.output);
}

void emit(const CommonFlags& flags, const std::function<std::string(io::Format)>& report) {
  const auto print = [&] {
    std::cout << report(flags.json ? io::Format::json : io::Format::table) << std::flush;
  };
  // The file comes first, since a reader such as `head` may end the process; its failure must not lose the
  // result.
  try {
    if (flags.output) {
      io::write_whole(*flags.output, report(io::folded(*flags.output).ends_with(".json") ? io::Format::json
                                                                                         : io::Format::csv));
    }
  } catch (const RunError&) {
    print();
    throw;
  }
  print();
  if (!std::cout) throw RunError("cannot write to standard output");
}

void tell(std::string_view kind, std::string_view message) {
  std::cerr << fmt::format("gridstride: {}: {}\n", kind, io::printable(message));
}

}  // namespace gridstride::cli
