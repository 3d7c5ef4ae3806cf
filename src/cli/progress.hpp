#pragma once

#include <csignal>
#include <cstdint>
#include <map>
#include <string_view>

#include "gridstride/simulation.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {

/// While it lives, draws a bar on a terminal once a run has taken a second, and turns a first Ctrl-C into a
/// request to stop. A second one ends the process as usual. `and_terminate` treats SIGTERM in the same way.
class Progress {
 public:
  explicit Progress(bool and_terminate = false);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// It reports to this.
  ProgressCallback callback() {
    return [this](std::int64_t done, std::int64_t total) {
      return update(static_cast<double>(done) / static_cast<double>(total));
    };
  }
  /// Returns whether to go on.
  bool update(double share, std::string_view note = {});
  /// The signal that asked for a stop, or 0.
  [[nodiscard]] static int stopped_by();

 private:
  runtime::Stopwatch stopwatch_;
  /// What each signal did before.
  std::map<int, struct sigaction> previous_;
  double drawn_at_ = 0;
};

}  // namespace gridstride::cli
