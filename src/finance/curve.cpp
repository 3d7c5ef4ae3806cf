#include "gridstride/curve.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/require.hpp"

namespace gridstride {
namespace {

constexpr double max_tenor = 200;
constexpr std::size_t max_quotes = 1000;

struct Flow {
  double time;
  double fixed;      // paid whatever the yield
  double per_yield;  // paid per unit of yield
};

/// The payments of the instrument that is worth 1 at its par yield. Coupons roll back from maturity.
std::vector<Flow> par_flows(double tenor) {
  std::vector<Flow> flows{{tenor, 1, std::min(tenor, 0.5)}};
  for (int coupon = 1; tenor - (0.5 * coupon) > 1e-9; ++coupon) {
    const double time = tenor - (0.5 * coupon);
    flows.push_back({time, 0, std::min(time, 0.5)});
  }
  return flows;
}

/// log discount(time) is `weight` times that of pillar `after`, plus the rest times that of the one before.
struct Bracket {
  std::size_t after;
  double weight;
};

Bracket bracket(const std::vector<Curve::Pillar>& pillars, double time) {
  const auto after =
      std::ranges::lower_bound(pillars.begin(), pillars.end() - 1, time, {}, &Curve::Pillar::time);
  const double start = after == pillars.begin() ? 0 : (after - 1)->time;
  return {static_cast<std::size_t>(after - pillars.begin()), (time - start) / (after->time - start)};
}

}  // namespace

double Curve::discount(double time) const {
  const auto [after, weight] = bracket(pillars_, time);
  const double before = after == 0 ? 1 : pillars_[after - 1].discount;
  return before * std::pow(pillars_[after].discount / before, weight);
}

std::vector<double> Curve::log_discount_gradient(double time) const {
  const auto [after, weight] = bracket(pillars_, time);
  std::vector<double> gradient = gradients_[after];
  for (std::size_t k = 0; k < gradient.size(); ++k) {
    gradient[k] = (weight * gradient[k]) + (after == 0 ? 0 : (1 - weight) * gradients_[after - 1][k]);
  }
  return gradient;
}

void Curve::add_par_yield(const ParYield& yield, std::size_t quotes) {
  const std::size_t last = pillars_.size();
  pillars_.push_back({yield.label, yield.tenor, yield.rate, std::exp(-yield.rate * yield.tenor)});
  gradients_.emplace_back(quotes);
  const std::vector<Flow> flows = par_flows(yield.tenor);
  const auto present_value = [&](const Flow& flow) {
    return (flow.fixed + (flow.per_yield * yield.rate)) * discount(flow.time);
  };

  // Newton's method on the log of the new discount factor.
  double slope = 0;
  double change = 1;
  for (int iteration = 0; iteration < 100 && !(std::abs(change) < 1e-12); ++iteration) {
    double miss = -1;
    slope = 0;
    for (const Flow& flow : flows) {
      const auto [after, weight] = bracket(pillars_, flow.time);
      miss += present_value(flow);
      if (after == last) slope += weight * present_value(flow);
    }
    change = std::clamp(-miss / slope, -2.0, 2.0);
    pillars_[last].discount *= std::exp(change);
  }
  require(std::abs(change) < 1e-12, "no positive discount factor fits the {} yield of {:g}%", yield.label,
          100 * yield.rate);

  // The instrument stays at par as the quotes move. The new pillar's own gradient is still zero here.
  std::vector<double> gradient(quotes);
  for (const Flow& flow : flows) {
    const std::vector<double> earlier = log_discount_gradient(flow.time);
    for (std::size_t k = 0; k < quotes; ++k) gradient[k] -= present_value(flow) * earlier[k] / slope;
    gradient[last] -= flow.per_yield * discount(flow.time) / slope;
  }
  gradients_[last] = std::move(gradient);
}

Curve Curve::from_par_yields(std::span<const ParYield> yields) {
  require(!yields.empty() && yields.size() <= max_quotes, "a curve needs from 1 to {} yields, not {}",
          max_quotes, yields.size());
  for (const ParYield& yield : yields) {
    require(yield.tenor > 0 && yield.tenor <= max_tenor, "the {} tenor must be above 0 and at most {} years",
            yield.label, max_tenor);
    require(std::isfinite(yield.rate), "the {} yield is not a finite number", yield.label);
  }
  std::vector<ParYield> sorted(yields.begin(), yields.end());
  std::ranges::sort(sorted, {}, &ParYield::tenor);

  Curve curve;
  for (const ParYield& yield : sorted) {
    if (!curve.pillars_.empty() && yield.tenor - curve.pillars_.back().time < 1e-9) {
      refuse("{} and {} are the same tenor", curve.pillars_.back().label, yield.label);
    }
    curve.add_par_yield(yield, sorted.size());
  }
  return curve;
}

}  // namespace gridstride
