/// What stands behind the C interface's handles, and how a call crosses it.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/require.hpp"
#include "gridstride.h"
#include "gridstride/array.hpp"
#include "runtime/keep_device.hpp"

struct gridstride_context {
  std::shared_ptr<gridstride::Context> context;
  std::string device;
};

namespace gridstride::c {

/// Turns an exception into a status and the last error.
int guarded(const std::function<void()>& call) noexcept;

template <class T>
T& given(T* pointer, std::string_view what) {
  if (pointer == nullptr) refuse("{} is NULL", what);
  return *pointer;
}

/// guarded(), for a call that uses a device.
template <class Call>
int on_context(const gridstride_context* handle, const Call& call) noexcept {
  return guarded([&] {
    Context& context = *given(handle, "the context").context;
    const runtime::KeepDevice kept(context.stream() != nullptr);
    call(context);
  });
}

View view_of(const gridstride_array* array, std::string_view what);

/// The value of an enumeration of `count` values.
template <class Enum>
Enum choice_of(int value, int count, std::string_view what) {
  require(value >= 0 && value < count, "{} is {}; it must be from 0 to {}", what, value, count - 1);
  return static_cast<Enum>(value);
}

}  // namespace gridstride::c
