/// Places the nodes in the spot, in the variance and in time.
#pragma once

#include <optional>
#include <vector>

#include "finance/equity/grid/unit_put.hpp"

namespace gridstride::finance::equity::grid {

/// One step backwards in time.
struct TimeStep {
  double length;
  bool exercises_throughout;
  bool ends_on_date;
};

struct Mesh {
  /// The first spot is 0, where the equation needs no boundary condition.
  std::vector<double> spots;
  /// Black-Scholes has no variance axis, and this is empty.
  std::vector<double> variances;
  std::vector<TimeStep> steps;
};

/// The log spots at which a mesh is fine, besides the strike.
struct Focus {
  /// The mesh serves the log spots within `served_deviations` of this one.
  double centre = 0;
  /// Today's exercise boundary, if it is known and there is one.
  std::optional<double> boundary{};
};

inline constexpr double served_deviations = 4;

/// Returns the centre of the mesh that serves this spot. It is 0 for all but far strikes.
double centre_for(const UnitPut& put, double spot);

/// Returns the relative error, which no level removes, of replacing most dates of a dense schedule.
double schedule_error(const UnitPut& put);

/// Returns the deviation of the log spot at expiry, widened for the tails that a random variance gives it.
double heavy_deviation(const UnitPut& put);

/// Returns the variance axis of make_mesh(), under Heston.
std::vector<double> variance_nodes(const UnitPut& put, int level);

/// Each level halves every spacing of the level before, as Richardson extrapolation needs.
Mesh make_mesh(const UnitPut& put, const Focus& focus, int level);

}  // namespace gridstride::finance::equity::grid
