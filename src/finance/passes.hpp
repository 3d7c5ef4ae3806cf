#pragma once

#include <cstdint>
#include <functional>

#include "gridstride/simulation.hpp"

namespace gridstride::finance {

/// Shows several passes over the paths to the caller as one run, and remembers if the caller ended it.
class Passes {
 public:
  /// Passes that nobody watches.
  Passes() = default;
  Passes(const ProgressCallback& progress, std::int64_t count)
      : progress_(progress ? std::cref(progress) : ProgressCallback()), count_(count) {}

  /// `body` takes a ProgressCallback, and returns whether it ran to its end. So does this.
  template <class Body>
  bool run(const Body& body) {
    const auto report = [&](std::int64_t done, std::int64_t total) {
      go_on_ = progress_((finished_ * total) + done, count_ * total);
      return go_on_;
    };
    const bool finished = body(progress_ ? ProgressCallback(report) : nullptr);
    if (finished) ++finished_;
    return finished;
  }

  void skip() { ++finished_; }
  [[nodiscard]] bool go_on() const { return go_on_; }
  [[nodiscard]] bool complete() const { return finished_ == count_; }

 private:
  ProgressCallback progress_;
  std::int64_t count_ = 1;
  std::int64_t finished_ = 0;
  bool go_on_ = true;
};

}  // namespace gridstride::finance
