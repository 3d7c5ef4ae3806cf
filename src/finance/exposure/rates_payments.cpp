#include "finance/exposure/rates_payments.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "runtime/threads.hpp"

namespace gridstride::finance::exposure {
namespace {

double payment_time(const CashFlow& flow) {
  return flow.paid > 0 ? flow.paid : flow.time;
}

/// A caplet pays at the end of its period, and a swaption that is settled in cash at its expiry.
double settlement_time(const RatesTrade& trade, const RateOption& option) {
  return trade.is_strip ? payment_time(std::ranges::max(option.flows, {}, payment_time)) : option.time;
}

/// The key has Coupons::fixed and Coupons::paid.
using SortedFlows = std::map<std::pair<int, int>, CashFlows>;

void sort_flows(const GridSetting& grid, const CashFlows& flows, double scale, std::span<const double> times,
                SortedFlows& sorted) {
  const auto is_term_rate = [&](const CashFlow& flow) {
    return flow.time < flow.until && std::ranges::count(grid.term_curves, flow.curve) > 0;
  };
  for (std::size_t k = 0; k < flows.size(); ++k) {
    CashFlow flow = flows[k];
    flow.amount *= scale;
    const int paid = first_from(times, payment_time(flow));
    // A floating coupon is two cash flows in a row, and a term rate fixes both at the start of its period.
    const CashFlow& start = flows[k > 0 && is_term_rate(flows[k - 1]) ? k - 1 : k];
    sorted[{is_term_rate(start) ? std::min(first_from(times, start.time), paid) : paid, paid}].push_back(
        flow);
  }
}

Coupons coupons_of(const GridSetting& grid, std::pair<int, int> when, CashFlows flows, double stretch = 1) {
  rates::GridOption moved = rates::on_grid(grid.curves, grid.model, {.time = 0, .flows = std::move(flows)},
                                           grid.has_slopes, stretch);
  Coupons coupons{when.first, when.second, {}, std::move(moved.residual_slopes)};
  for (int k = 0; k < std::ssize(moved.flows.amounts); ++k) {
    if (k == 0 || moved.flows.amounts[k] != 0)
      coupons.amounts.emplace_back(moved.flows.first + k, moved.flows.amounts[k]);
  }
  return coupons;
}

/// Returns the factor on the moves of an option's underlying that gives it the right variance. The grid mixes
/// the two bonds around each end of its period, and that loses some. Both variances are for rates that move
/// in parallel.
double stretch_of(const GridSetting& grid, const RateOption& option, bool is_caplet,
                  std::span<const Right::Part> parts) {
  double start = HUGE_VAL;
  double end = 0;
  for (const CashFlow& flow : option.flows) {
    if (flow.time >= flow.until) continue;
    start = std::min(start, flow.time);
    end = std::max(end, flow.until);
  }
  if (!grid.model.dated || end == 0) return 1;
  const std::vector<double>& times = grid.model.times;
  const auto period_of = [&](double time) {
    return std::upper_bound(times.begin(), times.end() - 1, time) - 1;
  };
  const auto duration = [&](double maturity, double now) {
    const auto before = period_of(maturity);
    return std::lerp(std::max(before[0] - now, 0.0), std::max(before[1] - now, 0.0),
                     (maturity - before[0]) / (before[1] - before[0]));
  };
  const double length = end - start;
  double deviation = 0;
  for (const auto [time, share] : parts) {
    double from = *period_of(std::min(start, time));
    double variance = length * length * from;
    for (const double to : grid.decision_times.stops_within(from, time)) {
      const double middle = (from + to) / 2;
      variance +=
          (to - std::exchange(from, to)) * std::pow(duration(end, middle) - duration(start, middle), 2);
    }
    deviation += share * std::sqrt(variance);
  }
  const double fixes_in = is_caplet && option.time > start ? start + (length / 3) : option.time;
  const double stretch = deviation > 0 ? length * std::sqrt(fixes_in) / deviation : 1;
  // Most swaptions lose too little to be worth a second list of coupons.
  return is_caplet || std::abs(stretch - 1) > 1e-3 ? stretch : 1;
}

Right right_of(const GridSetting& grid, const RatesTrade& trade, const RateOption& option,
               std::span<const double> times) {
  Right right{.coupons = {},
              .notional = trade.option_notional * option.weight,
              .notional_slopes = trade.notional_slopes,
              .delivers = trade.delivers,
              .paid = first_from(times, settlement_time(trade, option)),
              .first_bond = grid.model.periods,
              .parts = grid.decision_times.parts_of(option.time)};
  SortedFlows sorted;
  if (trade.is_strip) {
    sorted[{}] = option.flows;
  } else {
    sort_flows(grid, option.flows, 1, times, sorted);
  }
  const double stretch = stretch_of(grid, option, trade.is_strip, right.parts);
  for (auto& [when, flows] : sorted) {
    if (trade.delivers && stretch != 1) right.unstretched.push_back(coupons_of(grid, when, flows));
    const Coupons& own = right.coupons.emplace_back(coupons_of(grid, when, std::move(flows), stretch));
    right.first_bond = std::min(right.first_bond, own.amounts.front().first);
    right.last_bond = std::max(right.last_bond, own.amounts.back().first);
  }
  return right;
}

bool is_bermudan(const RatesTrade& trade) {
  return trade.contract.exercise == rates::Exercise::only_one && trade.contract.options.size() > 1;
}

/// Halves the gap that holds an expiry until it is short beside the time that has passed.
void add_stops_around(double expiry, std::set<double>& stops) {
  while (true) {
    const auto after = stops.lower_bound(expiry - instant);
    if (after == stops.end() || *after <= expiry + instant) return;
    const double before = *std::prev(after);
    if (*after - before <= std::max((before / 8) + instant, 1.0 / 365)) return;
    stops.insert((before + *after) / 2);
  }
}

}  // namespace

void RatesTrade::list_payments(std::vector<double>& times) const {
  const auto list = [&](const CashFlows& flows) {
    std::ranges::transform(flows, std::back_inserter(times), payment_time);
  };
  list(contract.certain);
  list(contract.premiums);
  for (const RateOption& option : contract.options) {
    if (!delivers) times.push_back(settlement_time(*this, option));
  }
  // The first swap of a Bermudan has all the payments of the later ones.
  if (delivers && !contract.options.empty()) list(contract.options[0].flows);
}

DecisionTimes::DecisionTimes(const rates::Model& model, std::span<const RatesTrade> trades,
                             std::span<const Schedule> schedules) {
  constexpr std::size_t few_expiries = 128;
  std::vector<double> expiries;
  std::vector<double> of_bermudans;
  for (const RatesTrade& trade : trades) {
    for (const RateOption& option : trade.contract.options)
      (is_bermudan(trade) ? of_bermudans : expiries).push_back(option.time);
  }
  // No option may be decided on the wrong side of a time at which its set is valued.
  std::set<double> stops(model.times.begin(), model.times.end());
  for (const Schedule& schedule : schedules) stops.insert(schedule.times.begin(), schedule.times.end());
  for (std::vector<double>* times : {&of_bermudans, &expiries}) {
    keep_distinct(*times);
    if (times->size() <= few_expiries) stops.insert(times->begin(), times->end());
    for (const double expiry : *times) add_stops_around(expiry, stops);
  }
  stops_.assign(stops.begin(), stops.end());
  keep_distinct(stops_);
}

std::vector<Right::Part> DecisionTimes::parts_of(double expiry) const {
  const auto after =
      stops_.begin() + std::min<std::ptrdiff_t>(first_from(stops_, expiry), std::ssize(stops_) - 1);
  if (*after <= expiry + instant) return {{*after, 1}};
  // The shares are linear in √t, because the value of an option near the money is proportional to √t.
  const double late = (std::sqrt(expiry) - std::sqrt(after[-1])) / (std::sqrt(*after) - std::sqrt(after[-1]));
  return {{after[-1], 1 - late}, {*after, late}};
}

std::span<const double> DecisionTimes::stops_within(double from, double to) const {
  return {stops_.begin() + first_from(stops_, from + (2 * instant)),
          stops_.begin() + first_from(stops_, to + (2 * instant))};
}

RatesPayments GridSetting::payments_of(std::span<const RatesTrade* const> trades,
                                       const Schedule& schedule) const {
  const int sharing = trades.size() > 1 ? threads : 1;
  SortedFlows sorted;
  for (const RatesTrade* trade : trades) {
    sort_flows(*this, trade->contract.certain, trade->contract.notional, schedule.times, sorted);
    sort_flows(*this, trade->contract.premiums, 1, schedule.times, sorted);
  }
  std::vector<std::pair<std::pair<int, int>, CashFlows>> lists(std::move_iterator(sorted.begin()),
                                                               std::move_iterator(sorted.end()));
  RatesPayments payments;
  payments.certain.resize(lists.size());
  runtime::share_each(sharing, std::ssize(lists), [&](std::int64_t k) {
    payments.certain[k] = coupons_of(*this, lists[k].first, std::move(lists[k].second));
  });
  std::vector<std::vector<Right>> rights(trades.size());
  runtime::share_each(sharing, std::ssize(trades), [&](std::int64_t t) {
    for (const RateOption& option : trades[t]->contract.options)
      rights[t].push_back(right_of(*this, *trades[t], option, schedule.times));
  });
  for (std::size_t t = 0; t < trades.size(); ++t) {
    if (!is_bermudan(*trades[t])) {
      std::ranges::move(rights[t], std::back_inserter(payments.europeans));
      continue;
    }
    // A Bermudan's value hardly depends on the very day of an exercise, so each is decided at the nearer
    // stop.
    for (Right& right : rights[t])
      right.parts = {{std::ranges::max(right.parts, {}, &Right::Part::share).time, 1}};
    payments.bermudans.push_back({std::move(rights[t])});
  }
  return payments;
}

}  // namespace gridstride::finance::exposure
