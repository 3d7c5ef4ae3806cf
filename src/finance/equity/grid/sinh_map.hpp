/// Places nodes along one axis, densely near a few points.
#pragma once

#include <cmath>
#include <vector>

namespace gridstride::finance::equity::grid {

/// Nodes gather within about `width` of `centre`.
struct Cluster {
  double centre;
  double width;
  double weight;
};

/// Nodes are evenly spaced in a sum of inverse hyperbolic sines (Tavella and Randall 2000).
struct SinhMap {
  std::vector<Cluster> clusters;

  [[nodiscard]] double at(double x) const {
    double sum = 0;
    for (const auto& [centre, width, weight] : clusters) sum += weight * std::asinh((x - centre) / width);
    return sum;
  }

  [[nodiscard]] double slope(double x) const {
    double sum = 0;
    for (const auto& [centre, width, weight] : clusters)
      sum += weight / std::sqrt((width * width) + ((x - centre) * (x - centre)));
    return sum;
  }

  /// Finds where the map is `target`, above `low`, by Newton's method with bisection as a safeguard.
  [[nodiscard]] double invert(double target, double low, double spacing) const {
    double high = HUGE_VAL;
    double x = low + (spacing / slope(low));
    for (int iteration = 0; iteration < 100; ++iteration) {
      const double excess = at(x) - target;
      const double next = x - (excess / slope(x));
      if (std::abs(excess) < 1e-3 * spacing) return next;
      (excess > 0 ? high : low) = x;
      x = next > low && next < high ? next : (low + high) / 2;
    }
    return x;
  }

  /// Returns about `cells` times 2^level cells from `low` to `high`. One node is on `anchor`, unless that is
  /// within half a cell of `low`.
  [[nodiscard]] std::vector<double> nodes(double low, double anchor, double high, double cells,
                                          int level) const {
    const double start = at(low);
    const double length = at(high) - start;
    const double to_anchor = at(anchor) - start;
    const int before = static_cast<int>(std::round(cells * to_anchor / length));
    const double coarsest = before > 0 ? to_anchor / before : length / cells;
    const int count = static_cast<int>(std::round(length / coarsest)) << level;
    const double spacing = std::ldexp(coarsest, -level);
    std::vector<double> found{low};
    for (int k = 1; k <= count; ++k)
      found.push_back(k == before << level ? anchor : invert(start + (k * spacing), found.back(), spacing));
    return found;
  }
};

}  // namespace gridstride::finance::equity::grid
