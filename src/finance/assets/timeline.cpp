#include "finance/assets/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/require.hpp"
#include "finance/assets/dynamics.hpp"
#include "finance/equity/model.hpp"
#include "finance/equity/timeline.hpp"

namespace gridstride::finance::assets {
namespace {

/// A path keeps a few numbers for each step of each asset.
constexpr double max_asset_steps = 500'000;

/// A time at which paths must stop, and the steps a year that a trade which expires then needs.
struct Stop {
  double time = 0;
  double steps_a_year = 0;
};

class Stops {
 public:
  void add(double time, double steps_a_year = 0) {
    if (equity::time_key(time) <= 0) return;
    Stop& stop = stops_.try_emplace(equity::time_key(time), Stop{time}).first->second;
    stop.steps_a_year = std::max(stop.steps_a_year, steps_a_year);
    require(static_cast<double>(stops_.size()) <= max_asset_steps,
            "the book has more than {} different dates; split it", max_asset_steps);
  }
  [[nodiscard]] double last() const { return stops_.empty() ? 0 : stops_.rbegin()->second.time; }

  /// Returns them in order, each with the most steps that it or any later one needs.
  [[nodiscard]] std::vector<Stop> listed() const {
    std::vector<Stop> list;
    list.reserve(stops_.size());
    for (const auto& [key, stop] : stops_) list.push_back(stop);
    for (std::size_t k = list.size(); k-- > 1;)
      list[k - 1].steps_a_year = std::max(list[k - 1].steps_a_year, list[k].steps_a_year);
    return list;
  }

 private:
  std::map<std::int64_t, Stop> stops_;
};

bool is_lognormal(const Asset& asset) {
  return std::holds_alternative<ConstantVolatility>(asset.dynamics);
}

bool is_watched_from_today(const Contract& contract) {
  return contract.product == Product::continuous_barrier && contract.start == 0;
}

/// Whether steps of any length give the contract's price.
bool is_exact(const EquityMarket& market, const Contract& contract) {
  const auto lognormal = [&](const WeightedAsset& leg) { return is_lognormal(market.assets[leg.asset]); };
  return std::ranges::all_of(contract.legs, lognormal) &&
         (contract.product != Product::continuous_barrier || has_exact_bridge(market, contract));
}

double steps_needed(const EquityMarket& market, const Contract& contract, const Simulation& simulation) {
  double needed = 0;
  for (const WeightedAsset& leg : contract.legs) {
    if (const auto* heston = std::get_if<HestonVariance>(&market.assets[leg.asset].dynamics))
      needed =
          std::max(needed, equity::steps_in_a_year(simulated_heston(*heston), simulation, contract.expiry));
  }
  // A bridge between two steps takes the carry as constant.
  if (is_exact(market, contract))
    return contract.product == Product::continuous_barrier ? std::max(simulation.steps_per_year, 24.0) : 0;
  if (simulation.steps_per_year > 0) return std::max(needed, simulation.steps_per_year);
  // Euler's steps leave out one part in their number of the skew, and the driver's pilot finds how many a
  // smooth payoff needs. A jump's noise would hide its bias there, so it starts from enough for 100,000
  // paths.
  const auto is_local = [&](const WeightedAsset& leg) {
    return std::holds_alternative<LocalVolatility>(market.assets[leg.asset].dynamics);
  };
  const bool local = std::ranges::any_of(contract.legs, is_local);
  const bool jumps =
      contract.product == Product::continuous_barrier ||
      (local && (contract.product == Product::digital || contract.product == Product::barrier));
  const double least = jumps ? (local ? 400 : 150) * std::sqrt(1 / contract.expiry) : 48 / contract.expiry;
  return std::max({needed, least, 52.0}) * (jumps && equity::is_precise(simulation) ? 2 : 1);
}

/// Gamma needs a first step in which a continuous barrier cannot be reached, to five standard deviations,
/// unless its bridge is exact. It is a power of two, so that a small bump of the market leaves the steps
/// alone.
double safe_first_step(const Contract& contract) {
  const double distance =
      std::abs(contract.level - contract.barrier) / std::max(contract.gross, std::abs(contract.barrier));
  const double step = std::pow(distance / (5 * std::max(contract.volatility, 1e-6)), 2);
  return std::exp2(std::floor(std::log2(std::max(step, 2 * dividend_gap))));
}

/// Steps double from the safe one to the `usual` length, since many paths touch a near barrier within that.
void add_first_steps(const Contract& contract, double usual, Stops& stops) {
  double time = safe_first_step(contract);
  for (; time < usual; time *= 2) stops.add(time);  // NOLINT(*-float-loop-counter): powers of two are exact
}

void add_dividends(const Asset& asset, double horizon, Stops& stops) {
  for (const CashDividend& dividend : asset.dividends) {
    if (dividend.time > horizon + 1e-9) return;
    stops.add(dividend.time - dividend_gap);
    stops.add(dividend.time);
  }
}

void add_slices(const Asset& asset, double horizon, Stops& stops) {
  const auto* local = std::get_if<LocalVolatility>(&asset.dynamics);
  for (std::size_t k = 0; local != nullptr && k + 1 < local->slices.size() && local->slices[k].end < horizon;
       ++k)
    stops.add(local->slices[k].end);
}

/// Returns the time until which the contract does not depend on the path.
double first_date(const EquityMarket& market, const Contract& contract) {
  if (contract.start > 0) return contract.start;
  if (contract.product == Product::continuous_barrier) {
    // A skew brings the barrier nearer than it seems.
    return std::min(contract.expiry, safe_first_step(contract) / (is_exact(market, contract) ? 1 : 4));
  }
  const auto later = std::ranges::upper_bound(contract.dates, 1e-9);
  return later == contract.dates.end() ? contract.expiry : *later;
}

/// Returns the end of the first period of each of the market's assets.
std::vector<double> first_dates(const EquityMarket& market, std::span<const Contract> book, double horizon) {
  std::vector<double> dates(market.assets.size());
  std::ranges::transform(market.assets, dates.begin(), [&](const Asset& asset) {
    return asset.dividends.empty() ? horizon : std::min(horizon, asset.dividends[0].time - dividend_gap);
  });
  for (const Contract& contract : book) {
    if (contract.on_grid || contract.expiry == 0) continue;
    for (const WeightedAsset& leg : contract.legs)
      dates[leg.asset] = std::min(dates[leg.asset], first_date(market, contract));
  }
  return dates;
}

}  // namespace

Timeline::Timeline(const EquityMarket& market, std::span<const Contract> book, const Simulation& simulation) {
  Stops stops;
  std::set<int> assets;
  for (const Contract& contract : book) {
    if (contract.on_grid) continue;
    for (const WeightedAsset& leg : contract.legs) assets.insert(leg.asset);
    if (contract.expiry == 0) continue;
    has_bias_ = has_bias_ || !is_exact(market, contract);
    stops.add(contract.start);
    stops.add(contract.expiry, steps_needed(market, contract, simulation));
    for (const double time : contract.dates) stops.add(time);
    if (is_watched_from_today(contract) && !has_exact_bridge(market, contract))
      add_first_steps(contract, std::min(contract.expiry, 1 / steps_needed(market, contract, simulation)),
                      stops);
  }
  // A kernel has at least one asset.
  if (assets.empty()) assets.insert(book[0].legs[0].asset);
  assets_.assign(assets.begin(), assets.end());
  const double horizon = stops.last();
  for (const int asset : assets_) add_dividends(market.assets[asset], horizon, stops);
  for (const int asset : assets_) add_slices(market.assets[asset], horizon, stops);

  for (const auto& [time, steps_a_year] : stops.listed()) {
    const double start = times_.back();
    const double count = std::max(std::ceil(((time - start) * steps_a_year) - 1e-6), 1.0);
    require(
        (steps() + count) * static_cast<double>(assets_.size()) <= max_asset_steps,
        "a path would take more than {} steps over all its assets; split the book, or lower steps_per_year",
        max_asset_steps);
    for (int k = 1; k <= count; ++k) times_.push_back(std::lerp(start, time, k / count));
  }
  const std::vector<double> dates = first_dates(market, book, horizon);
  for (const int asset : assets_) first_dates_.push_back(dates[asset]);
}

int Timeline::first_period(int place) const {
  return std::min(std::max(point_at(first_dates_[place] + 2e-9) - 1, 1), steps());
}

int Timeline::shortest_first_period() const {
  return first_period(static_cast<int>(std::ranges::min_element(first_dates_) - first_dates_.begin()));
}

Timeline Timeline::divided(int parts) const {
  Timeline finer = *this;
  finer.times_ = {0};
  for (int step = 0; step < steps(); ++step) {
    for (int k = 1; k <= parts; ++k)
      finer.times_.push_back(std::lerp(times_[step], times_[step + 1], static_cast<double>(k) / parts));
  }
  return finer;
}

int Timeline::place_of(int asset) const {
  return static_cast<int>(std::ranges::lower_bound(assets_, asset) - assets_.begin());
}

int Timeline::point_at(double time) const {
  return static_cast<int>(std::ranges::lower_bound(times_, equity::time_key(time), {}, equity::time_key) -
                          times_.begin());
}

}  // namespace gridstride::finance::assets
