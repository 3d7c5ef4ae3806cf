#pragma once

#include <stdexcept>

namespace gridstride {

/// The base of every exception that the library raises on purpose.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's input is wrong. The message names the file, key or trade, and the cause.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The input was valid but the run failed: no such GPU, no memory, a result that is not finite.
class RunError : public Error {
 public:
  using Error::Error;
};

}  // namespace gridstride
