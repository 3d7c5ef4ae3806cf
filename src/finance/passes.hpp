#pragma once

#include <cstdint>
#include <functional>

#include "core/require.hpp"
#include "gridstride/simulation.hpp"
#include "runtime/ranks.hpp"

namespace gridstride::finance {

/// Shows several passes over the paths to the caller as one run, and remembers if the caller ended it.
class Passes {
 public:
  /// Passes that nobody watches.
  Passes() = default;
  /// `each` for the whole book, and as many again for each trade if it wants its own Greeks.
  Passes(runtime::Ranks& ranks, const Simulation& simulation, std::int64_t each, std::int64_t trades,
         std::int64_t more = 0)
      : progress_(ranks.agreed(simulation.progress)),
        count_((each * (1 + (simulation.per_trade ? trades : 0))) + more) {
    require(!simulation.per_trade || simulation.greeks != Greeks::none,
            "risk per trade needs greeks to be delta or all");
  }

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
