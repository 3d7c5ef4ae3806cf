#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "cli/common_flags.hpp"
#include "io/jobs/job_runs.hpp"

namespace gridstride::cli {

/// Refuses an output file that cannot be written, or that is one of the inputs.
void check_output(const std::optional<std::string>& file, std::span<const std::filesystem::path> inputs);
/// Makes the same check for the -o of a command that writes its report there.
void check_report_output(const CommonFlags& flags, std::span<const std::filesystem::path> inputs);
/// Refuses two flags that name the same file.
using NamedFile = std::pair<std::string_view, std::optional<std::string>>;
void check_apart(std::initializer_list<NamedFile> files);
/// Refuses a name whose ending is another format's.
void check_ending(std::string_view flag, const std::optional<std::string>& file, std::string_view ending);

/// Warns of a name whose ending is that of a format other than those that `flag` writes, such as ".csv
/// .json".
void doubt_ending(const CommonFlags& flags, std::string_view flag, const std::optional<std::string>& file,
                  std::string_view endings);

/// Checks that a GPU which is asked for by name is usable, even if the command needs no device.
void check_device(const CommonFlags& flags);

using Report = std::function<std::string(io::Format)>;

/// Calls `write_files`, and prints the report even if that fails. Warnings that were kept for later follow
/// it.
void print(const CommonFlags& flags, const Report& report, const std::function<void()>& write_files);
/// Does the same for a result whose warnings start with all that the log has.
void print(const CommonFlags& flags, const io::Reported& result, const std::function<void()>& write_files);
/// Writes the report to the output file, if there is one.
void write_output(const CommonFlags& flags, const Report& report);

}  // namespace gridstride::cli
