#pragma once

#include <functional>

#include "gridstride/simulation.hpp"

namespace gridstride::finance {

/// Tells the caller how far training has come. It throws if the caller has ended the run, since half-trained
/// rules are of no use. It involves no other rank, so ranks may call it at different times.
class TrainingWatch {
 public:
  explicit TrainingWatch(std::function<void(double share)> report) : report_(std::move(report)) {}

  void operator()(double share) const { report_(share); }
  /// For a step that takes the whole from the share `from` to the share `to`.
  [[nodiscard]] TrainingWatch part(double from, double to) const {
    return TrainingWatch([*this, from, to](double share) { report_(from + (share * (to - from))); });
  }
  /// For a simulation that is a step of training.
  [[nodiscard]] ProgressCallback callback() const {
    return [*this](std::int64_t done, std::int64_t total) {
      report_(static_cast<double>(done) / static_cast<double>(total));
      return true;
    };
  }

 private:
  std::function<void(double)> report_;
};

}  // namespace gridstride::finance
