#include "finance/pricing/side_by_side.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <vector>

#if GRIDSTRIDE_CUDA
#include "runtime/gpu.hpp"
#endif

namespace gridstride::finance {
namespace {

/// Returns resources for each of the threads that should share the passes. There are none if one should run
/// all.
std::vector<runtime::Resources> workers_for([[maybe_unused]] const runtime::Resources& resources,
                                            [[maybe_unused]] std::size_t count) {
  std::vector<runtime::Resources> workers;
#if GRIDSTRIDE_CUDA
  constexpr std::size_t most_workers = 8;
  constexpr std::size_t passes_each = 4;  // a stream and its memory take as long to set up as a few passes
  const auto wanted =
      std::min({most_workers, count / passes_each, static_cast<std::size_t>(resources.threads)});
  if (!resources.gpu || !resources.ranks->alone() || wanted < 2) return workers;
  workers.resize(wanted);
  for (runtime::Resources& worker : workers) {
    worker.ranks = std::make_shared<runtime::Ranks>();
    worker.gpu = resources.gpu->with_new_stream();
    worker.gpu->limits().scratch_bytes /= wanted;
  }
#endif
  return workers;
}

}  // namespace

void run_side_by_side(runtime::Resources& resources, std::size_t count, RunProgress& progress,
                      const NumberedPass& pass) {
  std::vector<runtime::Resources> workers = workers_for(resources, count);
  if (workers.empty()) {
    for (std::size_t index = 0; index < count && progress.go_on(); ++index) pass(resources, index, progress);
    return;
  }

  std::atomic<bool> stopped = !progress.go_on();
  std::atomic<std::size_t> next = 0;
  std::atomic<std::int64_t> finished = 0;
  // Whatever throws, the other threads must stop before they are joined.
  const auto stopping_on_error = [&](const std::function<void()>& body) {
    try {
      body();
    } catch (...) {
      stopped = true;
      throw;
    }
  };
  const auto work = [&](runtime::Resources& worker) {
    for (std::size_t index = next++; index < count && !stopped; index = next++) {
      RunProgress own(stopped);
      pass(worker, index, own);
      if (own.complete()) ++finished;
    }
  };
  std::vector<std::future<void>> threads;
  threads.reserve(workers.size());
  stopping_on_error([&] {
    for (runtime::Resources& worker : workers)
      threads.push_back(std::async(std::launch::async, stopping_on_error, [&] { work(worker); }));
    for (std::future<void>& thread : threads) {
      for (bool running = true; running; stopped = stopped || !progress.go_on()) {
        running = thread.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready;
        progress.skip(finished.exchange(0));
        progress.report();
      }
      thread.get();
    }
  });
}

}  // namespace gridstride::finance
