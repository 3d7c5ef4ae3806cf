#include "finance/script/jumps.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::finance::script {
namespace {

/// The run that measures the bias has kernels this many times as wide.
constexpr double widening = 3;

/// No margin is within a length of zero, so what is returned for that does not matter.
double per(double length) {
  return length > 0 ? 1 / length : 0;
}

/// Returns a kernel on one side, at a `distance` from 0 to 1, as a quadratic with these coefficients. The run
/// that measures the bias takes instead the multiple of Legendre's 6u² - 6u + 1 that has the same second
/// moment, and no other below it.
Value quadratic_kernel(const Value& distance, double constant, double linear, double square) {
  Graph& graph = *distance.graph;
  const double multiple = 30 * ((constant / 3) + (linear / 4) + (square / 5)) / (widening * widening);
  const Value rest =
      fma(graph.constant(square, 6 * multiple), distance, graph.constant(linear, -6 * multiple));
  return fma(rest, distance, graph.constant(constant, multiple));
}

/// Across zero the kernel is Epanechnikov's. Otherwise it is 4 - 6u, which has three times the variance, but
/// no first moment on either side.
Value kernel_at(const Value& distance, const Value& side) {
  const Value across = quadratic_kernel(distance, 1.5, 0, -1.5);
  const Value by_itself = quadratic_kernel(distance, 4, -6, 0);
  const Value is_one_sided = greater(side, static_cast<double>(Jump::Side::both));
  return select(side, by_itself, across) * select(is_one_sided, 1, 0.5);
}

}  // namespace

std::vector<double> half_widths(std::span<const Jump> jumps, std::span<const double> scales,
                                double bandwidth) {
  std::vector<double> times{0};
  for (const Jump& jump : jumps) {
    if (jump.time > times.back()) times.push_back(jump.time);
  }
  times.push_back(HUGE_VAL);
  std::vector<double> widths;
  for (std::size_t k = 0; k < jumps.size(); ++k) {
    const auto own = std::ranges::lower_bound(times, jumps[k].time);
    const double gap = std::min(own[1] - own[0], own[0] - own[-1]);
    // A kernel with less noise must have less bias too.
    const double share = jumps[k].side == Jump::Side::across ? 0.85 : 1;
    widths.push_back(share * bandwidth * scales[k] * std::sqrt(std::max(gap / jumps[k].time, 1e-4)));
  }
  return widths;
}

double bandwidth_for(const Simulation& simulation, std::int64_t paths) {
  // A run to a target error smooths as if it had a fixed number of paths.
  if (simulation.target_error) paths = 1 << 22;
  // Any wider, and the run that measures the bias would reach so far that it missed most of it.
  constexpr double widest = 0.25;
  return std::min(
      (simulation.sampler == Sampler::sobol ? 1 : 1.5) * std::pow(static_cast<double>(paths), -0.2), widest);
}

/// The scale is from the quartiles of the different values, so a value at which many paths stick counts once.
/// But the least of several things may crowd into a far narrower range than that, and a kernel must not reach
/// across such a crowd.
double margin_scale(std::vector<float> samples, Jump::Side side) {
  constexpr std::size_t fewest = 8;
  constexpr double normal_quartiles = 1.349;
  // The densest sixteenth of some normal samples spans about a tenth of their standard deviation.
  const std::size_t crowd = samples.size() / 16;
  constexpr double crowds_in_a_deviation = 8;
  std::erase_if(samples, [](float sample) { return !std::isfinite(sample); });
  std::ranges::sort(samples);
  double scale = HUGE_VAL;
  for (std::size_t first = 0; first + crowd < samples.size(); ++first) {
    const double low = samples[first];
    const double high = samples[first + crowd];
    if ((side == Jump::Side::above && low <= 0) || (side == Jump::Side::below && high >= 0)) continue;
    scale = std::min(scale, std::max({crowds_in_a_deviation * (high - low), low, -high}));
  }
  samples.erase(std::ranges::unique(samples).begin(), samples.end());
  if (samples.size() < fewest) return 0;
  const std::size_t quarter = samples.size() / 4;
  const double overall =
      (double{samples[samples.size() - 1 - quarter]} - samples[quarter]) / normal_quartiles;
  // Chance alone makes some crowds half as wide.
  return scale < overall / 2.5 ? scale : overall;
}

PickedJump pick_jump(Replay& replay, Blocks blocks, const Value& value, std::span<const Jump> jumps,
                     std::span<const double> scales, std::span<const double> widths, const Value& uniform) {
  Graph& graph = *value.graph;

  const auto per_width = [&](std::size_t k) {
    return graph.constant(per(widths[k]), per(widths[k]) / widening);
  };
  const auto is_near = [&](std::size_t k) {
    const Value& margin = jumps[k].margin;
    const Value within = greater(graph.constant(widths[k], widths[k] * widening), absolute(margin));
    if (jumps[k].side <= Jump::Side::both) return within;
    return within * (jumps[k].side == Jump::Side::above ? greater(margin, 0) : greater(0, margin));
  };
  Value near = graph.constant(0);
  for (std::size_t k = 0; k < jumps.size(); ++k, graph.cut()) near += is_near(k);

  // The last condition to be reached with some of the draw left over is the one that is picked.
  Value left = fma(minimum(uniform, 1 - 1e-6), near, 1e-7);
  std::array<Value, 5> picked{graph.constant(0), graph.constant(0), graph.constant(0), graph.constant(0),
                              graph.constant(0)};
  graph.cut();
  for (std::size_t k = 0; k < jumps.size(); ++k, graph.cut()) {
    const Value is_reached = greater(left, 0);
    const std::array own{graph.constant(static_cast<double>(k)), jumps[k].margin, per_width(k),
                         graph.constant(per(scales[k])), graph.constant(static_cast<double>(jumps[k].side))};
    for (std::size_t part = 0; part < own.size(); ++part)
      picked[part] = select(is_reached, own[part], picked[part]);
    left = left - is_near(k);
  }
  const auto [number, margin, per_picked_width, per_scale, side] = picked;
  const Value size = absolute(margin);
  const Value scaled = size * per_scale;
  const Value tolerance = minimum(0.25 * scaled, 1e-4);
  const Value weight = near * per_picked_width * kernel_at(minimum(size * per_picked_width, 1), side);

  // Conditions that cross together, as all those on a running minimum do, are turned over together and share
  // the jump. They have the same margin, or the same in units of its scale.
  Value together = graph.constant(0);
  std::size_t next = 0;
  replay.clear();
  replay.run(blocks, [&](int node) {
    if (next == jumps.size() || node != jumps[next].truth.node) return;
    const Jump& jump = jumps[next];
    const Value own = absolute(jump.margin);
    const Value miss = minimum(absolute(own - size) * per_scale,
                               absolute(fma(own, graph.constant(-per(scales[next++])), scaled)));
    const Value turns = greater(tolerance, miss);
    together += turns;
    replay.change(jump.truth, select(turns, 1 - greater(jump.margin, 0), replay.of(jump.truth)));
  });
  const Value change = replay.of(value) - value;
  const Value jump = select(greater(margin, 0), -change, change);
  return {number, select(near, jump * weight * reciprocal(maximum(together, 1)), 0)};
}

}  // namespace gridstride::finance::script
