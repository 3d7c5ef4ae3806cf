#include "cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <iostream>
#include <string>

namespace gridstride::cli {
namespace {

// NOLINTBEGIN(*-non-const-global-variables): a signal handler can reach no other
/// When the first signal came, in seconds on the monotonic clock; 0 until then.
std::atomic<double> interrupted_at = 0;
std::atomic<int> last_signal = 0;
// NOLINTEND(*-non-const-global-variables)

extern "C" void on_interrupt(int signal) {
  timespec clock{};
  clock_gettime(CLOCK_MONOTONIC, &clock);
  const double now = static_cast<double>(clock.tv_sec) + (1e-9 * static_cast<double>(clock.tv_nsec));
  double first = 0;
  last_signal = signal;
  // Wrappers such as `timeout` deliver one interrupt twice, which is not a second key press.
  if (interrupted_at.compare_exchange_strong(first, now) || now - first < 0.2) return;
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

}  // namespace

Progress::Progress(bool and_terminate) {
  struct sigaction action{};
  action.sa_handler = on_interrupt;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &previous_[SIGINT]);
  if (and_terminate) sigaction(SIGTERM, &action, &previous_[SIGTERM]);
}

Progress::~Progress() {
  for (const auto& [signal, action] : previous_) {
    if (stopped_by() == 0) sigaction(signal, &action, nullptr);
  }
  if (drawn_at_ > 0) std::cerr << "\r\x1b[K";
}

bool Progress::update(double share, std::string_view note) {
  const double elapsed = stopwatch_.seconds();
  if (share > 0 && elapsed > 1 && elapsed > drawn_at_ + 0.1 && isatty(STDERR_FILENO) != 0) {
    constexpr int width = 30;
    std::cerr << fmt::format("\r[{:<{}}] {:3.0f}%  {}{:.0f} s left  (Ctrl-C stops early)\x1b[K",
                             std::string(static_cast<int>(share * width), '#'), width, 100 * share, note,
                             elapsed * (1 - share) / share);
    drawn_at_ = elapsed;
  }
  return stopped_by() == 0;
}

int Progress::stopped_by() {
  return last_signal;
}

}  // namespace gridstride::cli
