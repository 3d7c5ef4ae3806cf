#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "gridstride/device/host_device.hpp"

namespace gridstride {

/// A spin lock for the threads of one device. All-zero bytes mean unlocked, so a new Array<Lock> is ready.
///
/// Taking it has acquire ordering and releasing it release ordering, so ordinary reads and writes under it
/// are safe. Lanes of one warp may contend for it, which needs compute capability 7.0. It is neither fair
/// nor recursive.
class Lock {
 public:
  [[nodiscard]] GRIDSTRIDE_HOST_DEVICE bool try_lock() {
#ifdef __CUDA_ARCH__
    std::uint32_t taken = 0;
    // Test before test-and-set, so that waiters' atomics and fences do not delay the holder's release.
    asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(taken) : "l"(&taken_) : "memory");
    if (taken != 0) return false;
    asm volatile("atom.acquire.gpu.exch.b32 %0, [%1], 1;" : "=r"(taken) : "l"(&taken_) : "memory");
    return taken == 0;
#else
    const std::atomic_ref taken(taken_);
    return taken.load(std::memory_order_relaxed) == 0 && taken.exchange(1, std::memory_order_acquire) == 0;
#endif
  }

  GRIDSTRIDE_HOST_DEVICE void unlock() {
#ifdef __CUDA_ARCH__
    asm volatile("st.release.gpu.u32 [%0], 0;" : : "l"(&taken_) : "memory");
#else
    std::atomic_ref(taken_).store(0, std::memory_order_release);
#endif
  }

  GRIDSTRIDE_HOST_DEVICE void lock() {
    for (unsigned tries = 0; !try_lock(); ++tries) pause(tries);
  }

  /// Runs `body` under the lock. The release is inside the spin loop, so the holder never waits for the rest
  /// of its warp to reconverge while it still has the lock.
  template <class Body>
  GRIDSTRIDE_HOST_DEVICE void hold(const Body& body) {
    for (unsigned tries = 0, done = 0; done == 0; ++tries) {
      if (try_lock()) {
        const Release release{*this};
        body();
        done = 1;
      } else {
        pause(tries);
      }
    }
  }

 private:
  struct Release {
    Lock& lock;
    GRIDSTRIDE_HOST_DEVICE ~Release() { lock.unlock(); }
  };

  GRIDSTRIDE_HOST_DEVICE static void pause([[maybe_unused]] unsigned tries) {
#ifdef __CUDA_ARCH__
    // Sleeping threads wake together, so a long sleep leaves the lock idle. It helps only under contention.
    __nanosleep(32U << (tries < 4096 ? min(tries, 3U) : tries % 9));
#else
    std::this_thread::yield();
#endif
  }

  std::uint32_t taken_ = 0;
};

}  // namespace gridstride
