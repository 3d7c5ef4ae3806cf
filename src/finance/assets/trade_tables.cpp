#include "finance/assets/trade_tables.hpp"

#include <algorithm>
#include <cmath>

#include "finance/assets/dynamics.hpp"
#include "finance/assets/market.hpp"

namespace gridstride::finance::assets {
namespace {

/// Returns the standard deviation of the underlying over a time, in the units of the strike.
double deviation_over(const Contract& contract, double time) {
  return (contract.start > 0 ? 1 : contract.gross) * contract.volatility * std::sqrt(time);
}

/// Returns the greatest squared coefficient of variation, roughly, of an asset's variance over the option's
/// life. Where it is large, most paths have little variance, and the density of prices has a sharp peak.
double variance_unrest(const EquityMarket& market, const Contract& contract) {
  double unrest = 0;
  for (const WeightedAsset& leg : contract.legs) {
    const Asset& asset = market.assets[leg.asset];
    const auto* heston = std::get_if<HestonVariance>(&asset.dynamics);
    if (heston == nullptr || contract.expiry == 0) continue;
    const double memory = contract.expiry / (3 + (2 * heston->kappa * contract.expiry) +
                                             std::pow(heston->kappa * contract.expiry, 2));
    const double variance = std::max(typical_variance(asset, contract.expiry) / contract.expiry, 1e-6);
    unrest = std::max(unrest, std::min(heston->xi * heston->xi * memory / variance, 20.0));
  }
  return unrest;
}

/// The best or the worst of some assets has a density as narrow as the calmest one's. This returns that
/// asset's volatility over the contract's.
double calmest_share(const EquityMarket& market, const Contract& contract) {
  double share = 1;
  for (const WeightedAsset& leg : contract.legs) {
    if (contract.combine == Combine::sum || contract.expiry == 0 || contract.volatility == 0) continue;
    const double variance = typical_variance(market.assets[leg.asset], contract.expiry) / contract.expiry;
    share = std::min(share, std::sqrt(variance) / contract.volatility);
  }
  return std::max(share, 0.01);
}

/// Returns the bandwidth for the derivative of a digital's or a barrier's jump. It is a small share of the
/// scale on which the density at the jump changes, which leaves a bias of about 0.02% for a normal density.
double jump_width(const EquityMarket& market, const Contract& contract) {
  const double share = 0.15 * calmest_share(market, contract) / (1 + variance_unrest(market, contract));
  const double level = contract.start > 0 ? 1 : contract.level;
  const double jump = contract.product == Product::digital ? contract.strike : contract.barrier;
  // A density of prices is narrower at low levels, and a long-dated one has more shape than its width shows.
  const double scale = contract.positive ? share * jump / level : share;
  const auto width_at = [&](double time) {
    const double longest = 0.25 / std::max(contract.volatility * contract.volatility, 1e-12);
    return scale * deviation_over(contract, std::clamp(time, 0.0, longest));
  };
  if (contract.expiry == 0) return 0;
  if (contract.product == Product::digital) return width_at(contract.expiry - contract.start);
  const std::vector<double>& dates = contract.dates;
  // The least margin is seldom above today's. Where the barrier is in the money, it is also below the
  // strike's.
  double room = std::abs(level - jump);
  if (contract.sign * contract.side < 0) room = std::min(room, std::abs(contract.strike - jump));
  return std::clamp(room / 6, width_at(dates.front() - contract.start),
                    width_at(dates.back() - contract.start));
}

/// Returns TradeRow::skew, at today's levels.
double variance_skew(const SteppedMarket& stepped, const Contract& contract) {
  std::vector<double> sizes;
  std::vector<double> deviations;
  for (const auto& [position, weight] : contract.legs) {
    const Asset& asset = stepped.market.assets[position];
    sizes.push_back((contract.performance ? weight : weight * asset.spot) / contract.gross);
    deviations.push_back(sizes.back() *
                         std::sqrt(typical_variance(asset, contract.expiry) / contract.expiry));
  }
  double skew = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const int place = stepped.timeline.place_of(contract.legs[i].asset);
    const HestonVariance* heston = stepped.heston(place);
    if (heston == nullptr) continue;
    // An asset's variance counts in a sum's, and moves with the sum, by the same covariance.
    double covariance = 0;
    for (std::size_t j = 0; j < sizes.size(); ++j)
      covariance +=
          stepped.correlation
              .matrix[(place * stepped.asset_count()) + stepped.timeline.place_of(contract.legs[j].asset)] *
          deviations[j];
    const double share = contract.combine == Combine::sum
                             ? sizes[i] * std::pow(covariance / std::max(contract.volatility, 1e-6), 2)
                             : 1 / static_cast<double>(sizes.size());
    skew += share * heston->rho * heston->xi;
  }
  return skew;
}

/// Returns the least drop of a leg by a dividend at the contract's expiry, in the units of the strike, or
/// zero if there is none.
double drop_at_expiry(const EquityMarket& market, const Contract& contract) {
  double least = 0;
  for (const auto& [position, weight] : contract.legs) {
    const Asset& asset = market.assets[position];
    for (const CashDividend& dividend : asset.dividends) {
      const double drop = std::abs(weight) * dividend.amount / (contract.performance ? asset.spot : 1);
      if (std::abs(dividend.time - contract.expiry) < dividend_gap / 2 && drop > 0 &&
          (least == 0 || drop < least))
        least = drop;
    }
  }
  return contract.start > 0 ? least / contract.gross : least;
}

template <class Real>
void add_bridges(const SteppedMarket& stepped, const Contract& contract, TradeRow<Real>& row,
                 std::vector<int>& schedule) {
  const double drop = drop_at_expiry(stepped.market, contract);
  const int last = drop > 0 ? stepped.timeline.point_at(contract.expiry - dividend_gap) : row.expiry;
  for (int point = std::max(row.start, 0); point <= last; ++point) schedule.push_back(point);
  row.exact_bridge = has_exact_bridge(stepped.market, contract);
  row.skew = Real(variance_skew(stepped, contract));
  row.width = Real(std::min(drop / 4, 0.1 * deviation_over(contract, contract.expiry - contract.start)));
}

/// A stage's noise falls with its length, so more stages need fewer paths each.
int inner_pairs(InnerUse use, std::size_t stages) {
  const auto sharing = [&](int total, int least, int most) {
    return std::clamp(total / static_cast<int>(stages), least, most);
  };
  if (use == InnerUse::control) return sharing(24, 1, 2);
  if (use == InnerUse::training) return sharing(200, 4, 16);
  return use == InnerUse::upper_bound ? sharing(1000, 16, 128) : 0;
}

/// Returns the typical volatility of the ratio of two of a contract's assets.
template <class Real>
double ratio_volatility(const SteppedMarket& stepped, std::span<const LegRow<Real>> legs) {
  double variance = 0;
  for (const LegRow<Real>& a : legs) {
    for (const LegRow<Real>& b : legs) {
      const double correlation = stepped.correlation.matrix[(a.asset * stepped.asset_count()) + b.asset];
      variance += 2 * a.volatility * (a.volatility - (correlation * b.volatility));
    }
  }
  const auto count = static_cast<double>(legs.size());
  return std::sqrt(std::max(variance, 0.0) / std::max(count * (count - 1), 1.0));
}

template <class Real>
void add_stages(const SteppedMarket& stepped, const Contract& contract, TradeTables<Real>& tables) {
  const double apart =
      ratio_volatility(stepped, std::span<const LegRow<Real>>(tables.legs).last(contract.legs.size()));
  const std::vector<double> times = stage_times(contract);
  for (std::size_t k = 0; k < times.size(); ++k) {
    const int point = stepped.timeline.point_at(times[k]);
    const double left = std::max(contract.expiry - times[k], dividend_gap);
    const double width =
        std::max(deviation_over(contract, left), contract.start > 0 ? 1e-4 : 1e-4 * contract.gross);
    const double sharpness = 0.7 / std::max(apart * std::sqrt(left), 1e-4);
    // The next step rounds off a ridge, over about one standard deviation.
    const double step = k + 1 < times.size() ? times[k + 1] - times[k] : left;
    const double close = has_ridge(contract)
                             ? std::max(4 * sharpness, 1.5 / std::max(apart * std::sqrt(step), 1e-4))
                             : 4 * sharpness;
    tables.stages.push_back({.date = point,
                             .point = point,
                             .exercisable = k + contract.dates.size() >= times.size(),
                             .per_width = Real(1 / width),
                             .sharpness = Real(sharpness),
                             .close_sharpness = Real(close)});
    std::ranges::transform((*contract.rule)[k].values, tables.rules.emplace_back().values.begin(),
                           [](double value) { return Real(value); });
  }
}

/// Returns the contract's row, with points in place of its dates.
template <class Real>
TradeRow<Real> add_terms(const SteppedMarket& stepped, const Contract& contract, TradeTables<Real>& tables) {
  const Timeline& timeline = stepped.timeline;
  const bool untrained = contract.product == Product::early_exercise && !contract.rule;
  const bool jumps = contract.product == Product::digital || contract.product == Product::barrier;
  TradeRow<Real> row{
      .product = untrained ? Product::european : contract.product,
      .combine = contract.combine,
      .performance = contract.performance,
      .positive = contract.positive,
      .geometric = contract.geometric,
      .knocks_in = contract.knocks_in,
      .exact_bridge = false,
      .first_leg = static_cast<int>(tables.legs.size()),
      .end_leg = static_cast<int>(tables.legs.size() + contract.legs.size()),
      .first_date = static_cast<int>(contract.rule ? tables.stages.size() : tables.schedule.size()),
      .end_date = 0,
      .start = contract.start > 0 ? timeline.point_at(contract.start) : -1,
      .expiry = timeline.point_at(contract.expiry),
      .notional = Real(contract.notional / tables.largest_notional),
      .sign = Real(contract.sign),
      .strike = Real(contract.strike),
      .past = Real(contract.past),
      .share = Real(contract.share),
      .barrier = Real(contract.barrier),
      .side = Real(contract.side),
      .rebate = Real(contract.rebate),
      .skew = 0,
      .width = Real(jumps ? jump_width(stepped.market, contract) : 0),
      .gross = Real(contract.gross),
      .inner_pairs = 0,
      .stop = 0};
  for (const auto& [position, weight] : contract.legs) {
    LegRow<Real>& leg =
        tables.legs.emplace_back(LegRow<Real>{timeline.place_of(position), Real(weight), 0, 0});
    if (!contract.rule) continue;
    const Asset& asset = stepped.market.assets[position];
    leg.volatility = Real(std::sqrt(typical_variance(asset, contract.expiry) / contract.expiry));
    leg.carry = Real(std::log(Carry(stepped.market, asset).forward(contract.expiry) / asset.spot));
  }
  if (contract.rule) {
    add_stages(stepped, contract, tables);
  } else if (contract.product == Product::continuous_barrier) {
    add_bridges(stepped, contract, row, tables.schedule);
  } else if (!untrained) {
    for (const double time : contract.dates) tables.schedule.push_back(timeline.point_at(time));
  }
  row.end_date = static_cast<int>(contract.rule ? tables.stages.size() : tables.schedule.size());
  return row;
}

/// Numbers the points that are in use, and puts those numbers in their place.
template <class Real>
void number_dates(int steps, bool every_point, TradeTables<Real>& tables) {
  const auto each_point = [&](const auto& visit) {
    for (int& point : tables.schedule) visit(point);
    for (Stage<Real>& stage : tables.stages) visit(stage.date);
    for (TradeRow<Real>& row : tables.trades) {
      visit(row.expiry);
      if (row.start >= 0) visit(row.start);
    }
  };
  std::vector<int> date_at(steps + 1, every_point ? 0 : -1);
  date_at[0] = 0;
  each_point([&](int point) { date_at[point] = 0; });
  for (int point = 0; point <= steps; ++point) {
    if (date_at[point] < 0) continue;
    date_at[point] = static_cast<int>(tables.dates.size());
    tables.dates.push_back(point);
  }
  each_point([&](int& point) { point = date_at[point]; });
}

}  // namespace

template <class Real>
TradeTables<Real>::TradeTables(const SteppedMarket& stepped, std::span<const Contract* const> contracts,
                               InnerUse use, bool every_point) {
  for (const Contract* contract : contracts)
    largest_notional = std::max(largest_notional, std::abs(contract->notional));
  if (largest_notional == 0) largest_notional = 1;
  int stops = 0;
  for (const Contract* contract : contracts) {
    TradeRow<Real> row = add_terms(stepped, *contract, *this);
    if (contract->rule) {
      row.inner_pairs = inner_pairs(use, contract->dates.size());
      row.stop = stops++;
    }
    trades.push_back(row);
  }
  number_dates(stepped.timeline.steps(), every_point, *this);
}

template struct TradeTables<float>;
template struct TradeTables<double>;

}  // namespace gridstride::finance::assets
