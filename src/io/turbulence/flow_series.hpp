#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "gridstride/flow.hpp"

namespace gridstride::io {

/// A diagnostic that is kept at each output time: one number for a member, or one for each shell.
struct FlowSeries {
  std::string name;
  std::string meaning;
  bool by_shell;
  std::function<std::vector<double>(const FlowDiagnostics&)> of;
};

std::vector<FlowSeries> series_of(const FlowProblem& problem);

/// The description of each field, indexed by FlowField.
inline constexpr std::array field_meanings{"vorticity dv/dx - du/dy",
                                           "velocity along x",
                                           "velocity along y",
                                           "passive scalar",
                                           "streamfunction, whose Laplacian is the vorticity",
                                           "vorticity with any stretching and topography"};

}  // namespace gridstride::io
