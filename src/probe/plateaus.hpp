#pragma once

#include <array>
#include <vector>

namespace gridstride::probing {

/// Finds the plateaus of a rising curve of (x, y), and returns the last x and the middle y of each. A plateau
/// needs three points unless it ends the curve. One that is hardly above the previous one replaces it.
inline std::vector<std::array<double, 2>> plateaus(const std::vector<std::array<double, 2>>& curve) {
  constexpr double level_within = 1.3;
  std::vector<std::array<double, 2>> found;
  for (std::size_t first = 0, end = 0; first < curve.size();) {
    for (end = first + 1; end < curve.size() && curve[end][1] < level_within * curve[first][1];) ++end;
    const bool counts = end - first >= 3 || end == curve.size();
    const double middle = curve[(first + end) / 2][1];
    if (counts && !found.empty() && middle < level_within * found.back()[1]) found.pop_back();
    if (counts) found.push_back({curve[end - 1][0], middle});
    first = counts ? end : first + 1;
  }
  return found;
}

}  // namespace gridstride::probing
