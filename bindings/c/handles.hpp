/// The objects behind the C interface's handles, and the helpers that turn C calls into C++ calls.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "core/require.hpp"
#include "gridstride.h"
#include "gridstride/array.hpp"
#include "runtime/device_guard.hpp"

/// An automatic device is not chosen until a call needs it, so that short jobs never start CUDA.
struct gridstride_context {
  explicit gridstride_context(gridstride::ContextOptions options);

  /// These two start the device, if it has not started.
  [[nodiscard]] std::shared_ptr<gridstride::Context> context() const;
  [[nodiscard]] const std::string& device() const;
  [[nodiscard]] bool has_started() const;
  /// Returns the context for short jobs, or null if they have no other. They have one if the first of them
  /// comes before the device has started, and keep it, so that a job that is run again has the same bits.
  [[nodiscard]] std::shared_ptr<gridstride::Context> for_short_jobs() const;
  void note_short_job() { has_run_short_job_ = true; }

 private:
  gridstride::ContextOptions options_;
  std::atomic<bool> has_run_short_job_ = false;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<gridstride::Context> cpu_;
  mutable std::shared_ptr<gridstride::Context> started_;
  mutable std::string device_;
};

namespace gridstride::c {

/// Runs `call` and returns its status. An exception's message is saved for gridstride_last_error().
int guarded(const std::function<void()>& call) noexcept;

template <class T>
T& given(T* pointer, std::string_view what) {
  if (pointer == nullptr) refuse("{} is NULL", what);
  return *pointer;
}

/// Runs `call`, and then restores the thread's current CUDA context.
template <class Call>
void on_device(Context& context, const Call& call) {
  const runtime::DeviceGuard kept(context.stream() != nullptr);
  call(context);
}

/// Runs `call` on the handle's device, as guarded() does.
template <class Call>
int on_context(const gridstride_context* handle, const Call& call) noexcept {
  return guarded([&] { on_device(*given(handle, "the context").context(), call); });
}

View view_of(const gridstride_array* array, std::string_view what);

/// Converts `value` to an enumeration of `count` values. Throws InputError if it is out of range.
template <class Enum>
Enum choice_of(int value, int count, std::string_view what) {
  require(value >= 0 && value < count, "{} is {}; it must be from 0 to {}", what, value, count - 1);
  return static_cast<Enum>(value);
}

}  // namespace gridstride::c
