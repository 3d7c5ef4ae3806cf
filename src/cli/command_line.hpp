#pragma once

#include <string>
#include <vector>

namespace gridstride::cli {

/// Runs the words that follow `gridstride`, and returns the exit status. It takes over the process's signals.
int run_command_line(const std::vector<std::string>& words);

}  // namespace gridstride::cli
