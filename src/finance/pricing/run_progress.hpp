#pragma once

#include <atomic>
#include <cmath>
#include <cstdint>
#include <functional>

#include "core/require.hpp"
#include "finance/exercise/training_watch.hpp"
#include "gridstride/simulation.hpp"
#include "runtime/ranks.hpp"

namespace gridstride::finance {

/// Shows several passes over the paths to the caller as one run, and remembers if the caller ended it.
class RunProgress {
 public:
  /// This one is for passes that are a part of training.
  explicit RunProgress(const TrainingWatch& watch) : progress_(watch.callback()) {}
  /// This one is for passes on another thread, which are not shown. They end once `stopped` is set.
  explicit RunProgress(const std::atomic<bool>& stopped)
      : progress_([&stopped](std::int64_t /*done*/, std::int64_t /*total*/) { return !stopped; }) {}
  RunProgress(runtime::Ranks& ranks, const Simulation& simulation)
      : progress_(ranks.agreed(simulation.progress)),
        training_progress_(ranks.calls_back() ? simulation.training_progress : nullptr) {}
  /// The callback is held by reference, so a temporary would be gone before it is called.
  RunProgress(runtime::Ranks& ranks, const Simulation&& simulation) = delete;

  /// Expects this many passes in all.
  void plan(std::int64_t passes) { count_ = passes; }

  TrainingWatch training() {
    return TrainingWatch([this](double share) {
      constexpr std::int64_t whole = 1'000'000;
      if (!training_progress_ || training_progress_(std::llround(share * whole), whole)) return;
      stopped_in_training_ = true;
      throw RunError("the run was stopped while it was being prepared, before it had an estimate");
    });
  }

  /// Runs work that follows the book's own pass. If the caller ends the run while `body` trains, `body` is
  /// abandoned on all ranks, and the estimates so far stand.
  void keeping_results(runtime::Ranks& ranks, const std::function<void()>& body) {
    try {
      ranks.together(body);
    } catch (const RunError&) {
      if (!ranks.any(stopped_in_training_)) throw;
      go_on_ = false;
    }
  }

  /// Runs one pass. `body` takes a ProgressCallback, and returns whether it ran to its end, as this does.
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

  /// Counts passes that were left out, or that ran elsewhere.
  void skip(std::int64_t passes = 1) { finished_ += passes; }
  /// Tells the caller how many passes are finished.
  void report() {
    if (progress_ && go_on_) go_on_ = progress_(finished_, count_);
  }
  [[nodiscard]] bool go_on() const { return go_on_; }
  [[nodiscard]] bool complete() const { return finished_ == count_; }

 private:
  ProgressCallback progress_;
  ProgressCallback training_progress_;
  bool stopped_in_training_ = false;
  std::int64_t count_ = 1;
  std::int64_t finished_ = 0;
  bool go_on_ = true;
};

}  // namespace gridstride::finance
