#include "finance/assets/grid/mesh.hpp"

#include <algorithm>
#include <cmath>

#include "finance/equity/grid/mesh.hpp"
#include "finance/equity/grid/sinh_map.hpp"

namespace gridstride::finance::assets::grid {
namespace {

/// Differences over still closer nodes would be mostly rounding error.
constexpr double least_width = 2e-5;

/// A time at which every level has a node.
struct Knot {
  double time;
  /// Whether the holder may exercise once any dividend of that time is paid, and whether just before it is.
  bool is_date = false;
  bool is_cum_dividend = false;
  /// Whether the value changes fast just before, so that the steps there must be short.
  bool is_sharp = false;
};

/// Returns the best time to exercise if the price follows its forward.
double best_certain_time(const Problem& problem) {
  const EarlyOption& option = problem.option;
  const auto worth = [&](double time) {
    return option.sign * std::exp(log_discount(problem.market, time)) *
           (problem.carry.forward(time) - option.strike);
  };
  constexpr int samples = 64;
  double best = option.expiry / 2;
  for (int zoom = 0; zoom < 4; ++zoom) {
    const double reach = option.expiry / 2 / std::pow(samples, zoom);
    const double centre = best;
    for (int k = -samples; k <= samples; ++k) {
      const double time = std::clamp(centre + (reach * k / samples), 0.0, option.expiry);
      if (worth(time) > worth(best)) best = time;
    }
  }
  return best;
}

/// Adds the times at which an American's payoff turns.
void add_turns(const Problem& problem, std::vector<Knot>& knots) {
  for (const DividendYield& point : problem.asset.dividend_curve) knots.push_back({point.time});
  if (problem.market.curve) {
    for (const auto& pillar : problem.market.curve->pillars()) knots.push_back({pillar.time});
  }
  // With so little noise, nearly all paths are exercised at one time.
  if (problem.deviation(problem.option.expiry) < 0.01) knots.push_back({best_certain_time(problem)});
}

/// Returns the knots from the expiry back to today.
std::vector<Knot> knots_of(const Problem& problem) {
  const EarlyOption& option = problem.option;
  const bool is_american = problem.is_american();
  std::vector<Knot> knots;
  knots.reserve(option.dates.size());
  for (const double date : option.dates) knots.push_back({.time = date, .is_date = true, .is_sharp = true});
  for (const CashDividend& dividend : problem.asset.dividends)
    knots.push_back(
        {.time = dividend.time, .is_cum_dividend = is_american && option.sign > 0, .is_sharp = is_american});
  if (problem.local != nullptr) {
    for (const LocalVolatility::Slice& slice : problem.local->slices) knots.push_back({slice.end});
  }
  if (is_american) add_turns(problem, knots);
  std::ranges::sort(knots, std::greater{}, &Knot::time);

  std::vector<Knot> merged{{.time = option.expiry, .is_date = true, .is_sharp = true}};
  for (const Knot& knot : knots) {
    if (knot.time > option.expiry + same_time || knot.time <= same_time) continue;
    if (knot.time < merged.back().time - same_time) merged.push_back({knot.time});
    merged.back().is_date |= knot.is_date;
    merged.back().is_cum_dividend |= knot.is_cum_dividend;
    merged.back().is_sharp |= knot.is_sharp;
  }
  merged.push_back({0});
  return merged;
}

/// Returns the time after which the carry has outrun the noise. An American near its boundary is exercised by
/// about then, or never.
double deciding_time(const Problem& problem) {
  const double expiry = problem.option.expiry;
  if (!problem.is_american()) return expiry;
  const double carry = std::max(std::abs(problem.carry.log_growth(expiry)), 1e-12);
  return expiry * std::clamp(std::pow(problem.deviation(expiry) / carry, 2), 1e-5, 1.0);
}

/// Counts steps of the coarsest level. They are short near today, and just before a sharp knot.
class StepClock {
 public:
  explicit StepClock(const Problem& problem)
      : expiry_(problem.option.expiry),
        deciding_time_(deciding_time(problem)),
        steps_((problem.heston != nullptr ? 8 : 12) *
               std::sqrt(1 + std::abs(problem.carry.log_growth(expiry_)))) {}

  void set_sharp(double time) { sharp_ = time; }

  [[nodiscard]] double at(double time) const {
    // A kink near today must be smooth by then, for the sake of gamma.
    const double density = std::max(steps_ / std::sqrt(expiry_), 5 / std::sqrt(sharp_));
    return (steps_ * std::asinh(std::sqrt(time / deciding_time_))) - (density * std::sqrt(sharp_ - time));
  }

  [[nodiscard]] double invert(double count, double low, double high) const {
    for (int halving = 0; halving < 30; ++halving) {
      const double middle = (low + high) / 2;
      (at(middle) < count ? low : high) = middle;
    }
    return (low + high) / 2;
  }

 private:
  double expiry_;
  double deciding_time_;
  double steps_;
  double sharp_ = 0;
};

std::vector<Stage> stages_of(const Problem& problem, std::span<const Knot> knots, int level) {
  StepClock clock(problem);
  std::vector<Stage> stages;
  for (std::size_t k = 0; k + 1 < knots.size(); ++k) {
    const Knot& knot = knots[k];
    const double from = knots[k + 1].time;
    const int paid = problem.paid_by(from);
    const int slice = problem.slice_after(from);
    if (knot.is_date) stages.push_back({knot.time, 0, problem.paid_by(knot.time), slice});
    if (knot.is_cum_dividend) stages.push_back({knot.time, 0, paid, slice});
    if (knot.is_sharp) clock.set_sharp(knot.time);
    const double start = clock.at(from);
    const double span = clock.at(knot.time) - start;
    const int count = std::max(static_cast<int>(std::ceil(span)), 1) << level;
    double later = knot.time;
    for (int step = count - 1; step >= 0; --step) {
      const double time = step > 0 ? clock.invert(start + (span * step / count), from, later) : from;
      if (time < later) stages.push_back({time, later - time, paid, slice});
      later = time;
    }
  }
  return stages;
}

/// Returns the log state that lies so many deviations from `from`, each as large as it is where it is taken.
double reach_from(const Problem& problem, double from, double deviations) {
  constexpr int strides = 24;
  // The state is a martingale, so it rises by this much with a chance of less than e^-20.
  constexpr double furthest = 20;
  const double heavy =
      problem.heston != nullptr ? equity::grid::heavy_deviation(problem.variance_axis(*problem.heston)) : 0;
  double log_state = from;
  for (int k = 0; k < strides; ++k)
    log_state += deviations / strides *
                 std::max({problem.deviation(problem.option.expiry, log_state), heavy, 5 * least_width});
  return std::clamp(log_state, from - furthest, from + furthest);
}

std::vector<double> log_states_of(const Problem& problem, std::span<const Knot> knots, int level) {
  const EarlyOption& option = problem.option;
  const double deviation = std::min(problem.deviation(option.expiry), 1.0);
  const auto width_of = [](double width) { return std::max(width, least_width); };

  // The nodes at the spot must resolve the nearest kink, and the layer that a strong carry leaves.
  double nearest =
      problem.local != nullptr ? std::min(problem.local->slices[0].end, option.expiry) : option.expiry;
  for (const Knot& knot : knots) {
    if (knot.is_sharp) nearest = std::min(nearest, knot.time);
  }
  const double near_spot = std::min(0.2 * std::min(deviation, problem.deviation(deciding_time(problem))),
                                    std::max(problem.deviation(nearest), 1e-3 * deviation));
  equity::grid::SinhMap map{{{0, width_of(near_spot), 1}}};
  double low = reach_from(problem, 0, -6);
  double high = reach_from(problem, 0, 6);

  const int paid = problem.paid_by(option.expiry);
  const double at_strike =
      (option.strike * std::exp(-problem.carry.log_growth(option.expiry))) - problem.offset(paid);
  if (at_strike > 0) {
    const double centre = std::log(at_strike / problem.carry.pure_spot());
    if (centre > low && centre < high) {
      const double exposure = std::max(problem.exposed(at_strike, paid) / at_strike, 0.01);
      map.clusters.push_back({centre, width_of(0.4 * deviation * exposure), 1});
      low = std::min(low, reach_from(problem, centre, -3));
      high = std::max(high, reach_from(problem, centre, 3));
    }
  }
  const double cells = (problem.heston != nullptr ? 3.6 : 7) * (map.at(high) - map.at(low));
  return map.nodes(low, 0, high, std::max(cells, 40.0), level);
}

}  // namespace

Mesh make_mesh(const Problem& problem, int level) {
  const std::vector<Knot> knots = knots_of(problem);
  return {.log_states = log_states_of(problem, knots, level),
          .variances = problem.heston != nullptr
                           ? equity::grid::variance_nodes(problem.variance_axis(*problem.heston), level)
                           : std::vector{1.0},
          .stages = stages_of(problem, knots, level)};
}

}  // namespace gridstride::finance::assets::grid
