#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>

namespace gridstride::cli {

/// While it lives, draws a bar on a terminal once a run has taken a second, and turns a first Ctrl-C into a
/// request to stop. A second one ends the process as usual.
class Progress {
 public:
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// Returns whether to go on.
  bool update(std::int64_t done, std::int64_t total);

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  struct sigaction previous_{};
  double drawn_at_ = 0;
};

}  // namespace gridstride::cli
