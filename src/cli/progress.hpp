#pragma once

#include <string_view>

#include "gridstride/simulation.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {

/// Draws a bar on a terminal once a run has taken a second. The first update() says that the run has a
/// result worth keeping, so that Ctrl-C waits for it.
class Progress {
 public:
  Progress() = default;
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// These two report to this object.
  ProgressCallback callback();
  ProgressCallback training_callback();
  /// Returns whether to go on.
  bool update(double share, std::string_view note = {});

 private:
  [[nodiscard]] bool is_time_to_draw() const;
  void draw(double share, std::string_view text);

  runtime::Stopwatch stopwatch_;
  double drawn_at_ = 0;
  /// When training ended, since the time that it took says nothing of the time that is left.
  double started_at_ = 0;
  bool started_ = false;
};

}  // namespace gridstride::cli
