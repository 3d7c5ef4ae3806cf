#pragma once

#include <string>
#include <string_view>
#include <vector>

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

}  // namespace gridstride::cli
