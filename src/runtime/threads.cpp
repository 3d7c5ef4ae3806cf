#include "runtime/threads.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include "core/require.hpp"
#include "gridstride/device/detail/portable.hpp"

namespace gridstride::runtime {

int threads_or_cores(int threads) {
  constexpr int max_threads = 4096;
  require(threads >= 0 && threads <= max_threads,
          "threads is {}; it must be from 1 to {}, or 0 for one a core", threads, max_threads);
  return threads > 0 ? threads : omp_get_max_threads();
}

void share_out(int threads, std::int64_t count, std::int64_t grain, const Stretch& body) {
  if (count <= 0) return;
  if (threads == 1 || count <= grain) {
    body(0, count);
    return;
  }
  constexpr std::int64_t stretches_a_thread = 8;  // to even out uneven work
  const std::int64_t length = round_up(divide_up(count, threads * stretches_a_thread), grain);
  const std::int64_t stretches = divide_up(count, length);
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (std::int64_t k = 0; k < stretches; ++k) {
    try {
      if (!failed) body(k * length, std::min((k + 1) * length, count));
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace gridstride::runtime
