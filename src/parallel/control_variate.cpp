#include "parallel/control_variate.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::parallel {
namespace {

/// A slope from a control that paid in fewer groups than this would add noise.
constexpr int fewest_paying = 16;

/// Of values y and misses x, each a sum over n paths.
struct Moments {
  double n = 0;
  double x = 0;
  double y = 0;
  double xx = 0;
  double xy = 0;

  void add(const ControlledSum& group, double mean, double sign) {
    if (group.paths == 0) return;
    const double miss = group.control - (group.paths * mean);
    n += sign * group.paths;
    x += sign * miss;
    y += sign * group.value;
    xx += sign * miss * miss / group.paths;
    xy += sign * miss * group.value / group.paths;
  }
};

}  // namespace

void apply_control(std::span<ControlledSum> groups, double mean) {
  if (std::ranges::count_if(groups, [](const auto& group) { return group.control != 0; }) < fewest_paying)
    return;
  Moments all;
  for (const ControlledSum& group : groups) all.add(group, mean, 1);
  // A control may match its payoff on every path so far and not on a rare one. Holding back this much leaves
  // in the error what one such path would move.
  const double trust = 1 - (1 / std::sqrt(all.n));
  for (ControlledSum& group : groups) {
    Moments others = all;
    others.add(group, mean, -1);
    const double variance = others.xx - (others.x * others.x / others.n);
    if (!(variance > 1e-9 * all.xx)) continue;
    const double slope = (others.xy - (others.x * others.y / others.n)) / variance;
    group.value -= trust * slope * (group.control - (group.paths * mean));
  }
}

}  // namespace gridstride::parallel
