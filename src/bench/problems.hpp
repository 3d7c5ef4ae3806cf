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

void rates_price(Trial& trial);
void rates_greeks(Trial& trial);
void heston_greeks(Trial& trial);
void nine_point_derivative(Trial& trial);
void electrodes(Trial& trial);
void long_filter(Trial& trial);
void merging_vortices(Trial& trial);
void many_spheres(Trial& trial);
void exact_total(Trial& trial);

}  // namespace gridstride::standard
