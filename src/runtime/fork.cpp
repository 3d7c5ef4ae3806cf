#include "runtime/fork.hpp"

#include <omp.h>

#include <atomic>

#include "gridstride/error.hpp"

namespace gridstride::runtime {
namespace {

constexpr int never_started = -1;

struct ForkState {
  std::atomic<int> depth = 0;
  std::atomic<int> depth_that_started_cuda = never_started;
};

ForkState& fork_state() {
  static ForkState state;
  return state;
}

/// GCC's OpenMP keeps a pool of threads, and a child would wait for them forever. So the forking thread ends
/// its pool first, and each process makes a new one when it next needs it.
void end_thread_pool() {
  omp_pause_resource_all(omp_pause_soft);
}

// This runs on loading, since another library may fill the same pool before the first call to this one.
[[maybe_unused]] const int fork_handlers =
    pthread_atfork(end_thread_pool, nullptr, [] { ++fork_state().depth; });

}  // namespace

int fork_depth() {
  return fork_state().depth;
}

void note_cuda_started() {
  fork_state().depth_that_started_cuda = fork_depth();
}

void require_own_cuda() {
  const int started = fork_state().depth_that_started_cuda;
  if (started != never_started && started != fork_depth())
    throw RunError(std::string("no usable GPU: ") + forked_cuda_advice);
}

}  // namespace gridstride::runtime
