/// The standard problems. Each sets itself up, checks its answer, and hands a call to the timer.
#pragma once

#include "probe/experiment_context.hpp"

namespace gridstride::standard {

struct Trial {
  probing::ExperimentContext& experiment;
  std::string label;
  /// Makes the call once, inside the NVTX range that tools/count_work.py looks for, and then times it.
  void time(const probing::ExperimentContext::Work& call);

  /// The problem fills these in: its description, and the number of paths, points or rays in one call.
  std::string description{};
  std::int64_t units = 0;
  probing::Sample seconds{};
};

using Problem = void(Trial& trial);
Problem rates_price, rates_greeks, heston_greeks, nine_point_derivative, electrodes, long_filter,
    merging_vortices, many_spheres, exact_total;

}  // namespace gridstride::standard
