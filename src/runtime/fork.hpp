/// What a process needs in order to go on after fork(). Its child has only the thread that forked.
#pragma once

#include <pthread.h>

#include <mutex>

namespace gridstride::runtime {

/// Returns how many forks lie between the process that loaded the library and this one.
int fork_depth();

/// Notes that this process has started CUDA, which its children then cannot use.
void note_cuda_started();
/// Throws RunError, with the remedy, if this process was forked from one that had started CUDA.
void require_own_cuda();
/// The end of the message for that, whichever library in the parent started CUDA.
inline constexpr const char* forked_cuda_advice =
    "CUDA does not survive a fork, and this process's parent had started it; use the device \"cpu\", fork "
    "before the first use of a GPU, or in Python use multiprocessing's \"spawn\"";

/// Returns the process's one mutex for `Guarded`. A fork waits for it, so a child never finds it held by a
/// thread that it lacks.
template <class Guarded>
std::mutex& fork_safe_mutex() {
  static std::mutex mutex;
  const auto unlock = [] { mutex.unlock(); };
  [[maybe_unused]] static const int registered = pthread_atfork([] { mutex.lock(); }, unlock, unlock);
  return mutex;
}

}  // namespace gridstride::runtime
