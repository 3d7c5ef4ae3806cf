#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gridstride/context.hpp"
#include "runtime/ranks.hpp"

namespace gridstride::cli {

/// Prints one line on standard error, such as "gridstride: error: ...".
void tell(std::string_view kind, std::string_view message);

/// A run's warnings, which go both to standard error and into its JSON.
class WarningLog {
 public:
  /// Shows it now.
  void warn(std::string_view warning);
  void warn(const std::vector<std::string>& warnings);
  /// Shows it after the result, where a terminal leaves it in view.
  void warn_later(std::string_view warning) { all_.emplace_back(warning); }
  void warn_later(const std::vector<std::string>& warnings);
  /// Shows those that have not been shown.
  void show();

  [[nodiscard]] const std::vector<std::string>& all() const { return all_; }

 private:
  std::vector<std::string> all_;
  std::size_t shown_ = 0;
};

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
