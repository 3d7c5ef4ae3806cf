#include "montecarlo/control_variate.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::montecarlo {
namespace {

/// The control is used only if it is nonzero in this many groups. A slope from fewer would add noise.
constexpr int fewest_paying = 16;

/// The regression's sums over n paths, where y is the value and x is the control minus its known mean.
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

void apply_control(std::span<ControlledSum> groups, const ControlVariate& control) {
  const double mean = control.mean;
  if (std::ranges::count_if(groups, [](const auto& group) { return group.control != 0; }) < fewest_paying)
    return;
  Moments all;
  for (const ControlledSum& group : groups) all.add(group, mean, 1);
  // A control may match its payoff on every path so far and still differ on a rare one. So the slope is
  // shrunk, until the part of the control's noise that is left is that of a few such paths.
  constexpr double unseen_paths = 4;
  const double variance_of_sum = all.n * all.xx / static_cast<double>(groups.size());
  const double trust = 1 - (control.rare_size * std::sqrt(unseen_paths / variance_of_sum));
  if (!(trust > 0)) return;
  for (ControlledSum& group : groups) {
    Moments others = all;
    others.add(group, mean, -1);
    const double variance = others.xx - (others.x * others.x / others.n);
    if (!(variance > 1e-9 * all.xx)) continue;
    const double slope = (others.xy - (others.x * others.y / others.n)) / variance;
    group.value -= trust * slope * (group.control - (group.paths * mean));
  }
}

}  // namespace gridstride::montecarlo
