#include "cli/warning_log.hpp"

#include <fmt/format.h>

#include <iostream>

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

}  // namespace gridstride::cli
