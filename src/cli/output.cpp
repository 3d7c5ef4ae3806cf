#include "cli/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/text/strings.hpp"

namespace gridstride::cli {

void tell(std::string_view kind, std::string_view message) {
  std::cerr << fmt::format("gridstride: {}: {}\n", kind, io::printable(message));
}

void WarningLog::warn(std::string_view warning) {
  warn_later(warning);
  show();
}

void WarningLog::warn(const std::vector<std::string>& warnings) {
  warn_later(warnings);
  show();
}

void WarningLog::warn_later(const std::vector<std::string>& warnings) {
  all_.insert(all_.end(), warnings.begin(), warnings.end());
}

void WarningLog::show() {
  // One warning may list thousands of trades.
  constexpr std::size_t longest = 500;
  for (; shown_ < all_.size(); ++shown_) {
    const std::string& warning = all_[shown_];
    tell("warning",
         warning.size() <= longest ? warning : io::excerpt(warning, longest) + " (--json has the rest)");
  }
}

void check_output(const std::optional<std::string>& file, std::span<const std::filesystem::path> inputs) {
  if (!file) return;
  require(!file->empty(), "an output file needs a name");
  require(*file != "-", "for standard output, name the file /dev/stdout");
  for (const auto& input : inputs) {
    std::error_code absent;
    require(!std::filesystem::equivalent(*file, input, absent),
            "{}: it is an input of this run; write to another file", *file);
  }
  io::check_writable(*file);
}

void check_report_output(const CommonFlags& flags, std::span<const std::filesystem::path> inputs) {
  if (flags.leads()) check_output(flags.output, inputs);
  doubt_ending(flags, "-o", flags.output, ".csv or .json");
}

void check_apart(std::initializer_list<NamedFile> files) {
  std::map<std::filesystem::path, std::string_view> flag_of;
  for (const auto& [flag, file] : files) {
    if (!file || file->empty()) continue;
    std::error_code unreadable;
    const auto [other, added] = flag_of.emplace(
        std::filesystem::weakly_canonical(std::filesystem::absolute(*file), unreadable), flag);
    require(added || unreadable, "{} and {} name the same file", other->second, flag);
  }
}

void check_ending(std::string_view flag, const std::optional<std::string>& file, std::string_view ending) {
  const std::string found = io::normalized(std::filesystem::path(file.value_or("")).extension().string());
  require(found.empty() || found == ending, "{} writes {}, not {}", flag, ending, found);
}

void doubt_ending(const CommonFlags& flags, std::string_view flag, const std::optional<std::string>& file,
                  std::string_view endings) {
  constexpr std::array formats{".csv", ".json", ".npy", ".npz",  ".nc",  ".png",
                               ".jpg", ".html", ".pdf", ".xlsx", ".toml"};
  const std::string found = io::normalized(std::filesystem::path(file.value_or("")).extension().string());
  if (std::ranges::count(formats, found) > 0 && endings.find(found) == std::string_view::npos)
    flags.warnings.warn(
        fmt::format("{} writes {}, whatever the name {} says", flag, endings, file.value_or("")));
}

void check_device(const CommonFlags& flags) {
  ContextOptions wanted = flags.context;
  if (wanted.device == "auto") wanted.device = "cpu";
  const Context usable(wanted);
}

void print(const CommonFlags& flags, const Report& report, const std::function<void()>& write_files) {
  if (!flags.leads()) return;
  const auto show = [&] {
    std::cout << report(flags.json ? io::Format::json : io::Format::table) << std::flush;
    flags.warnings.show();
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

void print(const CommonFlags& flags, const io::Reported& result, const std::function<void()>& write_files) {
  flags.warnings.warn_later(
      std::vector(result.warnings.begin() + std::ssize(flags.warnings.all()), result.warnings.end()));
  print(flags, result.report, write_files);
}

void write_output(const CommonFlags& flags, const Report& report) {
  if (!flags.output) return;
  io::write_whole(*flags.output, report(io::normalized(*flags.output).ends_with(".json") ? io::Format::json
                                                                                         : io::Format::csv));
}

}  // namespace gridstride::cli
