#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "cli/commands.hpp"
#include "io/reports.hpp"

namespace gridstride::cli {

/// Refuses an output file that cannot be written, or that is one of the inputs.
void check_output(const CommonFlags& flags, std::span<const std::filesystem::path> inputs);

/// Prints the report, and writes it to the output file if there is one.
void emit(const CommonFlags& flags, const std::function<std::string(io::Format)>& report);

/// One line on standard error, such as "gridstride: warning: ...".
void tell(std::string_view kind, std::string_view message);

}  // namespace gridstride::cli
