/// Places a problem's nodes in the state, in the variance and in time.
#pragma once

#include <vector>

#include "finance/assets/grid/problem.hpp"

namespace gridstride::finance::assets::grid {

/// One step backwards in time, or with a length of zero one date of exercise.
struct Stage {
  /// The earlier end of the step.
  double time;
  double length;
  /// The number of dividends that have been paid, and the slice of the local volatility.
  int paid;
  int slice;
};

struct Mesh {
  /// These are the logarithms of the state over the pure spot. One of them is 0.
  std::vector<double> log_states;
  /// Without Heston there is only the variance 1.
  std::vector<double> variances;
  /// They run from the expiry to today. A Bermudan's date today is not among them.
  std::vector<Stage> stages;

  [[nodiscard]] double work() const {
    return static_cast<double>(log_states.size() * variances.size() * stages.size());
  }
};

/// Each level halves every spacing of the level before, as Richardson extrapolation needs.
Mesh make_mesh(const Problem& problem, int level);

}  // namespace gridstride::finance::assets::grid
