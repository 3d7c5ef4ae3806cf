#include "cli/signals.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <string_view>

#include "cli/common_flags.hpp"
#include "io/files/temporary_file.hpp"

namespace gridstride::cli {
namespace {

// NOLINTBEGIN(*-non-const-global-variables): a signal handler can reach no other
std::atomic<bool> stops_by_itself = false;
/// When the first request came, in seconds on the monotonic clock; 0 until then.
std::atomic<double> requested_at = 0;
std::atomic<int> requested_by = 0;
// NOLINTEND(*-non-const-global-variables)

extern "C" void end_by_signal(int signal) {
  io::TemporaryFile::remove_all();
  if (signal == SIGINT) {
    constexpr std::string_view message = "\ngridstride: interrupted, with no result\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
    _exit(interrupted);
  }
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

extern "C" void end_unless_stopping(int /*alarm*/) {
  if (!stops_by_itself) end_by_signal(SIGINT);
}

void set_handler(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

extern "C" void request_stop(int signal) {
  timespec clock{};
  clock_gettime(CLOCK_MONOTONIC, &clock);
  const double now = static_cast<double>(clock.tv_sec) + (1e-9 * static_cast<double>(clock.tv_nsec));
  requested_by = signal;
  if (double first = 0; !requested_at.compare_exchange_strong(first, now)) {
    // Wrappers such as `timeout` deliver one signal twice, which is not a second key press.
    if (now - first > 0.2) end_by_signal(signal);
  } else if (signal == SIGINT) {
    set_handler(SIGALRM, end_unless_stopping);
    const itimerval half_a_second{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_usec = 500'000}};
    setitimer(ITIMER_REAL, &half_a_second, nullptr);
  }
}

}  // namespace

void handle_signals() {
  set_handler(SIGINT, request_stop);
  for (const int signal : {SIGTERM, SIGHUP, SIGPIPE}) {
    // A signal that is ignored stays so, as under nohup.
    if (std::signal(signal, SIG_IGN) != SIG_IGN) set_handler(signal, end_by_signal);
  }
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

void set_stops_by_itself(bool stops) {
  stops_by_itself = stops;
}

void stop_on_terminate() {
  set_handler(SIGTERM, request_stop);
}

int stop_requested_by() {
  return requested_by;
}

}  // namespace gridstride::cli
