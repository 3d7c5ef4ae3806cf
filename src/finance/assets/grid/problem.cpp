#include "finance/assets/grid/problem.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::finance::assets::grid {
namespace {

/// A point lies `share` of the way from a node of a slice to the next.
struct SlicePlace {
  int node;
  double share;
};

SlicePlace place_in(const LocalVolatility::Slice& slice, double log_state) {
  const double position =
      std::clamp((log_state - slice.first) / slice.spacing, 0.0, LocalVolatility::nodes - 1.0);
  const int node = std::min(static_cast<int>(position), LocalVolatility::nodes - 2);
  return {node, position - node};
}

Heston without_carry(const HestonVariance& variance) {
  return {1, 0, 0, variance.v0, variance.kappa, variance.theta, variance.xi, variance.rho};
}

}  // namespace

Problem::Problem(const EquityMarket& market, const Asset& asset, const EarlyOption& option)
    : market(market),
      asset(asset),
      option(option),
      carry(market, asset),
      local(std::get_if<LocalVolatility>(&asset.dynamics)),
      heston(std::get_if<HestonVariance>(&asset.dynamics)),
      offsets_{carry.escrow(0)} {
  for (const CashDividend& dividend : asset.dividends)
    offsets_.push_back(carry.escrowed() ? carry.escrow(dividend.time)
                                        : offsets_.back() - carry.drop(dividend));
}

int Problem::paid_by(double time) const {
  const auto later = std::ranges::upper_bound(asset.dividends, time + same_time, {}, &CashDividend::time);
  return static_cast<int>(later - asset.dividends.begin());
}

double Problem::exposed(double state, int paid) const {
  return carry.escrowed() ? state : std::max(state + offsets_[paid], 0.0);
}

int Problem::slice_after(double time) const {
  if (local == nullptr) return 0;
  const auto& slices = local->slices;
  const auto slice = std::ranges::upper_bound(slices.begin(), slices.end() - 1, time + same_time, {},
                                              &LocalVolatility::Slice::end);
  return static_cast<int>(slice - slices.begin());
}

double Problem::volatility(int slice, double log_state) const {
  if (heston != nullptr) return 1;
  if (local == nullptr) return std::get<ConstantVolatility>(asset.dynamics).volatility;
  const auto [node, share] = place_in(local->slices[slice], log_state);
  const std::vector<double>& volatilities = local->slices[slice].volatilities;
  return std::lerp(volatilities[node], volatilities[node + 1], share);
}

void Problem::add_vega(int slice, double log_state, double slope, std::vector<double>& by_parameter) const {
  if (local != nullptr) {
    const auto [node, share] = place_in(local->slices[slice], log_state);
    by_parameter[(slice * LocalVolatility::nodes) + node] += (1 - share) * slope;
    by_parameter[(slice * LocalVolatility::nodes) + node + 1] += share * slope;
  } else if (heston == nullptr) {
    by_parameter[0] += slope;
  }
}

std::size_t Problem::parameter_count() const {
  if (local != nullptr) return local->slices.size() * LocalVolatility::nodes;
  return heston != nullptr ? equity::heston_parameters.size() : 1;
}

double Problem::deviation(double time, double log_state) const {
  if (heston != nullptr) return std::sqrt(equity::expected_variance(without_carry(*heston), time));
  const int last = slice_after(time);
  double variance = 0;
  double from = 0;
  for (int slice = 0; slice <= last; ++slice) {
    const double to = slice < last ? std::min(local->slices[slice].end, time) : time;
    variance += std::pow(volatility(slice, log_state), 2) * (to - from);
    from = to;
  }
  return std::sqrt(variance);
}

equity::grid::UnitPut Problem::variance_axis(const HestonVariance& variance) const {
  return equity::grid::unit_put(without_carry(variance), -1,
                                {.expiry = option.expiry, .spacing = 0, .dates = 0, .today = false});
}

}  // namespace gridstride::finance::assets::grid
