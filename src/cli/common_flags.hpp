#pragma once

#include <optional>
#include <string>

#include "cli/warning_log.hpp"
#include "gridstride/context.hpp"
#include "runtime/ranks.hpp"

namespace gridstride::cli {

enum ExitStatus { done = 0, run_failed = 1, bad_input = 2, interrupted = 130, terminated = 143 };

/// The flags of every command, as typed.
struct CommonFlags {
  ContextOptions context;
  std::optional<std::string> precision;
  bool json = false;
  std::optional<std::string> output;
  /// The processes that run the command. Only the one that leads prints, and checks and writes files.
  std::shared_ptr<runtime::Ranks> ranks;
  mutable WarningLog warnings;

  [[nodiscard]] bool leads() const { return ranks->leads(); }
};

}  // namespace gridstride::cli
