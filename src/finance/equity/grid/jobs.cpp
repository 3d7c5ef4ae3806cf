#include "finance/equity/grid/jobs.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <thread>

#include "runtime/threads.hpp"

namespace gridstride::finance::equity::grid {
namespace {

/// Unwinds a job after another has failed.
struct Abandoned : std::exception {};

}  // namespace

void run_jobs(std::span<const Job> jobs, int threads, const TrainingWatch& watch) {
  using Clock = std::chrono::steady_clock;
  using namespace std::chrono_literals;
  const auto count = std::ssize(jobs);
  if (count == 0) return;
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<std::ptrdiff_t> started = 0;
  std::atomic<std::ptrdiff_t> finished = 0;
  std::atomic<bool> failed = false;
  std::atomic<bool> caller_works = false;
  Clock::time_point next_report{};
  const Poll poll = [&] {
    if (failed) throw Abandoned();
    if (std::this_thread::get_id() != caller || Clock::now() < next_report) return;
    watch(static_cast<double>(finished) / static_cast<double>(count));
    next_report = Clock::now() + 50ms;
  };
  const auto work = [&] {
    for (auto k = started++; k < count; k = started++) {
      poll();
      jobs[k](poll);
      ++finished;
    }
    // The caller keeps reporting while the others finish. At first it only yields, as most jobs are short.
    const Clock::time_point idle_since = Clock::now();
    while (std::this_thread::get_id() == caller && finished < count) {
      poll();
      Clock::now() < idle_since + 5ms ? std::this_thread::yield() : std::this_thread::sleep_for(500us);
    }
  };
  runtime::share_each(threads, threads, [&](std::int64_t) {
    // The others wait for the caller, or they might take every turn and leave nobody to report.
    if (std::this_thread::get_id() == caller) caller_works = true;
    while (!caller_works) std::this_thread::yield();
    try {
      work();
    } catch (const Abandoned&) {
      return;
    } catch (...) {
      failed = true;
      throw;
    }
  });
}

}  // namespace gridstride::finance::equity::grid
