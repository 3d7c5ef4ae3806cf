#pragma once

#include <csignal>
#include <cstdint>

#include "gridstride/simulation.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {

/// While it lives, draws a bar on a terminal once a run has taken a second, and turns a first Ctrl-C into a
/// request to stop. A second one ends the process as usual.
class Progress {
 public:
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// A copy of `simulation` that reports to this.
  Simulation watching(Simulation simulation) {
    simulation.progress = [this](std::int64_t done, std::int64_t total) { return update(done, total); };
    return simulation;
  }
  [[nodiscard]] static bool interrupted();

 private:
  /// Returns whether to go on.
  bool update(std::int64_t done, std::int64_t total);

  runtime::Stopwatch stopwatch_;
  struct sigaction previous_{};
  double drawn_at_ = 0;
};

}  // namespace gridstride::cli
