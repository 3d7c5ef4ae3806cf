#pragma once

#include <fmt/format.h>

#include <utility>

#include "gridstride/error.hpp"

namespace gridstride {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

/// Throws InputError unless `condition` holds. State the condition positively, so that a NaN fails it.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) refuse(message, std::forward<Args>(args)...);
}

/// Runs `body`, and puts `place` (a file, a line) in front of the message of any InputError that it throws.
template <class Body>
decltype(auto) located(std::string_view place, const Body& body) {
  try {
    return body();
  } catch (const InputError& error) {
    refuse("{}: {}", place, error.what());
  }
}

}  // namespace gridstride
