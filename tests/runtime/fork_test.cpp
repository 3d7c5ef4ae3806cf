#include "runtime/fork.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <thread>

#include "gridstride/error.hpp"
#include "runtime/threads.hpp"

namespace gridstride::runtime {
namespace {

/// Returns false if `check` does in a forked child, or if the child hangs.
bool holds_in_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(Fork, AChildHasThreadsOfItsOwn) {
  const auto adds_up = [] {
    std::atomic<std::int64_t> total = 0;
    share_each(3, 100, [&](std::int64_t k) { total += k; });
    return total == 4950;
  };
  ASSERT_TRUE(adds_up());
  EXPECT_TRUE(holds_in_child(adds_up));
  EXPECT_TRUE(adds_up());
}

TEST(Fork, AChildFindsAMutexFreeThatAnotherThreadHeld) {
  std::mutex& mutex = fork_safe_mutex<struct HeldByAnother>();
  std::atomic<bool> held = false;
  const std::jthread holder([&] {
    const std::scoped_lock lock(mutex);
    held = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  });
  while (!held) std::this_thread::yield();
  EXPECT_TRUE(holds_in_child([&] { return mutex.try_lock(); }));
}

TEST(Fork, AChildIsRefusedTheCudaOfItsParent) {
  const auto is_refused = [] {
    try {
      require_own_cuda();
      return false;
    } catch (const RunError& error) {
      return std::string_view(error.what()).find("spawn") != std::string_view::npos;
    }
  };
  EXPECT_TRUE(holds_in_child([&] {
    note_cuda_started();
    return !is_refused() && holds_in_child(is_refused);
  }));
}

}  // namespace
}  // namespace gridstride::runtime
