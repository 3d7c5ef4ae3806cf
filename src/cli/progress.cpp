#include "cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <string>

#include "cli/signals.hpp"

namespace gridstride::cli {

Progress::~Progress() {
  set_stops_by_itself(started_ && stop_requested_by() != 0);
  if (drawn_at_ > 0) std::cerr << "\r\x1b[K";
}

ProgressCallback Progress::callback() {
  return [this](std::int64_t done, std::int64_t total) {
    return update(static_cast<double>(done) / static_cast<double>(total));
  };
}

ProgressCallback Progress::training_callback() {
  return [this](std::int64_t done, std::int64_t total) {
    // Later training, for a ladder's rungs, is a part of the run's own bar.
    if (!started_) started_at_ = stopwatch_.seconds();
    if (!started_ && is_time_to_draw())
      draw(static_cast<double>(done) / static_cast<double>(total), "training exercise rules");
    return stop_requested_by() == 0;
  };
}

bool Progress::update(double share, std::string_view note) {
  started_ = true;
  set_stops_by_itself(true);
  if (share > 0 && is_time_to_draw()) {
    const double left = (stopwatch_.seconds() - started_at_) * (1 - share) / share;
    draw(share, fmt::format("{}{:.0f} s left  (Ctrl-C stops early)", note, left));
  }
  return stop_requested_by() == 0;
}

bool Progress::is_time_to_draw() const {
  const double elapsed = stopwatch_.seconds();
  return elapsed > 1 && elapsed > drawn_at_ + 0.1 && isatty(STDERR_FILENO) != 0;
}

void Progress::draw(double share, std::string_view text) {
  constexpr int width = 30;
  std::cerr << fmt::format("\r[{:<{}}] {:3.0f}%  {}\x1b[K", std::string(static_cast<int>(share * width), '#'),
                           width, 100 * share, text);
  drawn_at_ = stopwatch_.seconds();
}

}  // namespace gridstride::cli
