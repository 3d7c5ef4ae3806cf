#pragma once

#include <chrono>

namespace gridstride::runtime {

class Stopwatch {
 public:
  /// Returns the seconds since the stopwatch was constructed.
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace gridstride::runtime
