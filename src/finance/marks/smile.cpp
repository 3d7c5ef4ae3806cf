#include "finance/marks/smile.hpp"

#include <algorithm>
#include <array>
#include <numbers>

namespace gridstride::finance {
namespace {

constexpr double root_two_pi = std::numbers::sqrt2 / std::numbers::inv_sqrtpi;

/// An option this many deviations from the money is worth under 1e-50 of one at the money. It shapes nothing.
bool is_valueless(const SmilePoint& point) {
  return std::abs(point.moneyness.value) > 15 * point.deviation.value;
}

/// The slope of prices between two strikes. Its parts are kept apart, since that of the intrinsic values is
/// often exactly 0 or -1, and would swamp the other.
struct PriceSlope {
  PriceSlope(const SmilePoint& low, const SmilePoint& high) {
    const Active width = high.moneyness - low.moneyness;
    of_time_value =
        (bachelier(high.moneyness, high.deviation) - bachelier(low.moneyness, low.deviation)) / width;
    of_intrinsic = (intrinsic_value(high.moneyness, 1) - intrinsic_value(low.moneyness, 1)) / width;
  }

  [[nodiscard]] Active call_spread() const { return -(of_time_value + of_intrinsic); }
  [[nodiscard]] Active put_spread() const { return of_time_value + (of_intrinsic + 1); }
  [[nodiscard]] Active butterfly(const PriceSlope& next) const {
    return (next.of_time_value - of_time_value) + (next.of_intrinsic - of_intrinsic);
  }

  Active of_time_value;
  Active of_intrinsic;
};

/// The integral of (1 - t) exp(a + (b - a) t) for t from 0 to 1, and its derivative by b. That by a is the
/// rest of the integral. `start` and `end` are exp(a) and exp(b).
struct RampIntegral {
  RampIntegral(double rise, double start, double end) {
    const auto series = [&](std::array<double, 6> terms) {
      double sum = 0;
      for (const double term : terms) sum = (sum * rise) + term;
      return start * sum;
    };
    const bool is_flat = std::abs(rise) < 0.02;
    value = is_flat ? series({1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2})
                    : (end - (start * (1 + rise))) / (rise * rise);
    by_end = is_flat ? series({1.0 / 6720, 1.0 / 1008, 1.0 / 180, 1.0 / 40, 1.0 / 12, 1.0 / 6})
                     : (((end - start) / rise) - (2 * value)) / rise;
  }

  double value;
  double by_end;
};

/// The density between two neighbouring points, as t goes from 0 at the lower to 1 at the higher.
struct Cell {
  Cell(std::span<const SmilePoint> points, const Actives& shape, std::size_t k)
      : width(points[k + 1].moneyness - points[k].moneyness),
        bulge(width * width / (2 * points[k].deviation * points[k + 1].deviation)),
        low(shape[k]),
        high(shape[k + 1]) {}

  /// Returns the integrals of the density times 1 - t and times t, between two values of t. The log density
  /// is linear over each of a few pieces, so they have closed forms however steep it is.
  [[nodiscard]] std::pair<Active, Active> ramps(const Active& from, const Active& to) const {
    // Each integral has its value, and its derivatives by `low`, `high` and `bulge`.
    std::array<std::array<double, 4>, 2> sums{};
    const Point first = at(from.value);
    Point start = first;
    for (int corner = 1; corner <= pieces; ++corner) {
      const double t = std::min(static_cast<double>(corner) / pieces, to.value);
      if (!(t > start.t)) continue;
      const Point end = at(t);
      add_ramp(start, end, sums);
      add_ramp(end, start, sums);
      start = end;
    }
    const auto integral = [&](const std::array<double, 4>& sum, double weight_at_from, double weight_at_to) {
      return width * with_slopes(sum[0], {{low, sum[1]},
                                          {high, sum[2]},
                                          {bulge, sum[3]},
                                          {from, -weight_at_from * first.density},
                                          {to, weight_at_to * start.density}});
    };
    return {integral(sums[0], 1 - from.value, 1 - to.value), integral(sums[1], from.value, to.value)};
  }

  Active width;
  Active bulge;
  Active low;
  Active high;

 private:
  static constexpr int pieces = 4;
  /// The log density at t is the sum of `low`, `high` and `bulge` with these weights.
  struct Point {
    double t;
    std::array<double, 3> weights;
    double log;
    double density;
  };

  [[nodiscard]] Point at(double t) const {
    const double corner = std::clamp(std::floor(t * pieces), 0.0, pieces - 1.0) / pieces;
    const double arch = (corner * (1 - corner)) + ((t - corner) * (1 - (2 * corner) - (1.0 / pieces)));
    const double log = ((1 - t) * low.value) + (t * high.value) + (arch * bulge.value);
    return {t, {1 - t, t, arch}, log, std::exp(log)};
  }

  /// Adds the part of a piece's integrals whose weight falls from 1 at the point `near` to 0 at `far`.
  static void add_ramp(const Point& near, const Point& far, std::array<std::array<double, 4>, 2>& sums) {
    const RampIntegral ramp(far.log - near.log, near.density, far.density);
    const double length = std::abs(far.t - near.t);
    for (std::size_t k = 0; k < 4; ++k) {
      const double part =
          k == 0 ? ramp.value
                 : (near.weights[k - 1] * (ramp.value - ramp.by_end)) + (far.weights[k - 1] * ramp.by_end);
      sums[0][k] += (1 - near.t) * length * part;
      sums[1][k] += near.t * length * part;
    }
  }
};

/// The density beyond the lowest point (`outward` is -1) or the highest (1): a multiple of a Gaussian's about
/// the forward rate.
struct Tail {
  Tail(std::span<const SmilePoint> points, const Actives& shape, double outward) : outward(outward) {
    const std::size_t k = outward < 0 ? 0 : points.size() - 1;
    width = exp_of(shape[points.size() + (outward < 0 ? 0 : 1)]);
    start = points[k].moneyness;
    const Active z = start / width;
    multiple = root_two_pi * width * exp_of(shape[k] + (z * z / 2));
  }

  [[nodiscard]] Active mass() const { return multiple * normal_tail(outward * start / width); }
  /// Returns the price of an option that pays in the tail.
  [[nodiscard]] Active price(const Active& moneyness) const {
    return multiple * (bachelier(moneyness, width) + intrinsic_value(moneyness, outward));
  }

  double outward;
  Active start;
  Active width;
  Active multiple;
};

Active price_at(const SmilePoint& point, double direction) {
  return bachelier(point.moneyness, point.deviation) + intrinsic_value(point.moneyness, direction);
}

/// Returns the logs of the density's prices over the quoted ones: for a butterfly at each inner point, a
/// spread at each end, and the outermost put and call. Together these fix the price at every point.
Actives density_misses(const Actives& inputs, const Actives& shape) {
  std::vector<SmilePoint> points;
  for (std::size_t k = 0; k < inputs.size(); k += 2) points.push_back({inputs[k], inputs[k + 1]});
  const Tail lower(points, shape, -1);
  const Tail upper(points, shape, 1);
  Actives misses;
  Active from_below = lower.mass();
  std::vector<PriceSlope> slopes;
  for (std::size_t k = 0; k + 1 < points.size(); ++k) {
    slopes.emplace_back(points[k], points[k + 1]);
    const auto [falling, rising] = Cell(points, shape, k).ramps(0, 1);
    misses.push_back(log_of((from_below + falling) /
                            (k == 0 ? slopes[0].put_spread() : slopes[k - 1].butterfly(slopes[k]))));
    from_below = rising;
  }
  misses.push_back(log_of((from_below + upper.mass()) / slopes.back().call_spread()));
  misses.push_back(log_of(lower.price(lower.start) / price_at(points.front(), -1)));
  misses.push_back(log_of(upper.price(upper.start) / price_at(points.back(), 1)));
  return misses;
}

/// Finds the best chain of points along which prices are convex, by dynamic programming over its last two.
class ConvexChain {
 public:
  explicit ConvexChain(std::vector<SmilePoint> points)
      : points_(std::move(points)), count_(points_.size()), links_(count_ * count_) {
    for (std::size_t high = 0; high < count_; ++high) {
      for (std::size_t low = 0; low < high; ++low) link(low, high);
    }
  }

  [[nodiscard]] std::vector<bool> members() const {
    std::vector<bool> kept(count_);
    if (best_.score == 0) {
      const auto distance = [](const SmilePoint& point) { return std::abs(point.moneyness.value); };
      kept[std::ranges::min_element(points_, {}, distance) - points_.begin()] = true;
    }
    for (std::size_t at = best_.before; at != none; at = links_[at].before)
      kept[at / count_] = kept[at % count_] = true;
    return kept;
  }

 private:
  static constexpr std::size_t none = SIZE_MAX;
  /// The score of the best chain that ends with two points, and the link before that one.
  struct Link {
    double score = 0;
    std::size_t before = none;
  };

  /// A point counts for 1, and for a little more at the money.
  [[nodiscard]] double worth(std::size_t k) const { return points_[k].moneyness.value == 0 ? 1.5 : 1; }

  /// Among chains of as many points, the smoothest is best.
  [[nodiscard]] double roughness(std::size_t left, std::size_t middle, std::size_t right) const {
    const auto slope = [&](std::size_t a, std::size_t b) {
      return (points_[b].deviation.value - points_[a].deviation.value) /
             (points_[b].moneyness.value - points_[a].moneyness.value);
    };
    return 1e-3 * std::min(std::abs(slope(middle, right) - slope(left, middle)), 1.0);
  }

  void link(std::size_t low, std::size_t high) {
    if (!(points_[high].moneyness.value - points_[low].moneyness.value > 1e-9)) return;
    const PriceSlope slope(points_[low], points_[high]);
    // A price this small beside the slope is lost in the rounding of quotes.
    const double least = 1e-6 * std::abs(slope.of_time_value.value);
    Link& own = links_[(low * count_) + high];
    if (slope.put_spread().value > least) own.score = worth(low) + worth(high);
    for (std::size_t first = 0; first < low; ++first) {
      const std::size_t before = (first * count_) + low;
      const double score = links_[before].score + worth(high) - roughness(first, low, high);
      if (links_[before].score > 0 && score > own.score &&
          PriceSlope(points_[first], points_[low]).butterfly(slope).value > least)
        own = {score, before};
    }
    if (own.score > best_.score && slope.call_spread().value > least)
      best_ = {own.score, (low * count_) + high};
  }

  std::vector<SmilePoint> points_;
  std::size_t count_;
  std::vector<Link> links_;
  Link best_;
};

}  // namespace

std::vector<bool> find_arbitrages(std::span<const SmilePoint> points) {
  std::vector<SmilePoint> valued;
  for (const SmilePoint& point : points) {
    if (!is_valueless(point)) valued.push_back({point.moneyness.value, point.deviation.value});
  }
  std::vector<bool> arbitrages(points.size());
  if (valued.empty()) return arbitrages;
  const std::vector<bool> kept = ConvexChain(valued).members();
  for (std::size_t k = 0, next = 0; k < points.size(); ++k)
    arbitrages[k] = !is_valueless(points[k]) && !kept[next++];
  return arbitrages;
}

Smile::Smile(std::span<const SmilePoint> points) {
  std::ranges::copy_if(points, std::back_inserter(points_), std::not_fn(is_valueless));
  if (points_.empty()) points_.push_back(points[0]);
  if (points_.size() == 1) return;
  Actives inputs;
  std::vector<double> guess;
  for (const auto& [moneyness, deviation] : points_) {
    inputs.insert(inputs.end(), {moneyness, deviation});
    guess.push_back(-std::log(root_two_pi * deviation.value) -
                    (std::pow(moneyness.value / deviation.value, 2) / 2));
  }
  guess.insert(guess.end(),
               {std::log(points_.front().deviation.value), std::log(points_.back().deviation.value)});
  shape_ = solve(inputs, guess, density_misses).unknowns;
}

Active Smile::time_value(const Active& moneyness) const {
  if (points_.size() == 1) return bachelier(moneyness, points_[0].deviation);
  const double x = moneyness.value;
  if (x < points_.front().moneyness.value || x > points_.back().moneyness.value) {
    const Tail tail(points_, shape_, x < points_.front().moneyness.value ? -1 : 1);
    return tail.price(moneyness) - intrinsic_value(moneyness, tail.outward);
  }
  const auto above = std::ranges::upper_bound(points_.begin() + 1, points_.end() - 1, x, {},
                                              [](const SmilePoint& point) { return point.moneyness.value; });
  const SmilePoint& below = above[-1];
  const Cell cell(points_, shape_, above - points_.begin() - 1);
  const Active t = (moneyness - below.moneyness) / cell.width;
  // The price is the chord between its neighbours, less the density's integral against Green's function.
  const double side = is_call_side(moneyness) ? 1 : -1;
  const Active chord = ((1 - t) * price_at(below, side)) + (t * price_at(*above, side));
  const Active value =
      chord - (cell.width * (((1 - t) * cell.ramps(0, t).second) + (t * cell.ramps(t, 1).first)));
  return value.value > 0 ? value : Active(0);
}

}  // namespace gridstride::finance
