#pragma once

#include <vector>

#include "finance/equity/timeline.hpp"

namespace gridstride::finance::equity {

template <class Real>
struct StepTables {
  /// For the timeline's first `count` steps. No step is averaged yet.
  StepTables(const EquityModel& model, const Timeline& timeline, int count);

  std::vector<Step<Real>> steps;
  /// Under Heston.
  std::vector<HestonSlopes<Real>> slopes;
};

}  // namespace gridstride::finance::equity
