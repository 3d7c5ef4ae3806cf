/// The objects behind the C interface's handles, and the helpers that turn C calls into C++ calls.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/require.hpp"
#include "gridstride.h"
#include "gridstride/array.hpp"
#include "runtime/device_guard.hpp"

struct gridstride_context {
  std::shared_ptr<gridstride::Context> context;
  std::string device;
};

namespace gridstride::c {

/// Runs `call` and returns its status. An exception's message is saved for gridstride_last_error().
int guarded(const std::function<void()>& call) noexcept;

template <class T>
T& given(T* pointer, std::string_view what) {
  if (pointer == nullptr) refuse("{} is NULL", what);
  return *pointer;
}

/// Runs `call` as guarded() does, and then restores the thread's current CUDA context.
template <class Call>
int on_context(const gridstride_context* handle, const Call& call) noexcept {
  return guarded([&] {
    Context& context = *given(handle, "the context").context;
    const runtime::DeviceGuard kept(context.stream() != nullptr);
    call(context);
  });
}

View view_of(const gridstride_array* array, std::string_view what);

/// Converts `value` to an enumeration of `count` values. Throws InputError if it is out of range.
template <class Enum>
Enum choice_of(int value, int count, std::string_view what) {
  require(value >= 0 && value < count, "{} is {}; it must be from 0 to {}", what, value, count - 1);
  return static_cast<Enum>(value);
}

}  // namespace gridstride::c
