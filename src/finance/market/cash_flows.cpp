#include "finance/market/cash_flows.hpp"

#include <algorithm>

#include "core/require.hpp"

namespace gridstride::finance {
namespace {

double value_of(const Curve& curve, const CashFlow& flow) {
  const double lag =
      flow.lag_end == flow.lag_start ? 1 : curve.discount(flow.lag_end) / curve.discount(flow.lag_start);
  return flow.amount * curve.discount(flow.time) * lag;
}

}  // namespace

std::optional<Date> first_missing_fixing(const Calendar& calendar, const std::map<Date, double>& fixings,
                                         Date start) {
  for (Date day = start; day < calendar.today(); day = calendar.next_fixing_day(day)) {
    if (!fixings.contains(calendar.fixing_day(day))) return calendar.fixing_day(day);
  }
  return std::nullopt;
}

double compounded(const Calendar& calendar, const std::map<Date, double>& fixings, Date start, Date end) {
  double growth = 1;
  for (Date day = start; day < end;) {
    const auto fixing = fixings.find(calendar.fixing_day(day));
    if (fixing == fixings.end()) {
      refuse(
          "its period from {} has begun, and there is no fixing for {}; give the index's past rates as "
          "fixings",
          iso(start), iso(calendar.fixing_day(day)));
    }
    const Date next = std::min(calendar.next_fixing_day(day), end);
    growth *= 1 + (fixing->second * year_fraction(DayCount::act_360, day, next));
    day = next;
  }
  return growth;
}

double present_value(const Curve& curve, const CashFlows& flows) {
  double value = 0;
  for (const CashFlow& flow : flows) value += value_of(curve, flow);
  return value;
}

void add_gradient(const Curve& curve, const CashFlows& flows, std::span<double> gradient) {
  for (const CashFlow& flow : flows) {
    const double value = value_of(curve, flow);
    curve.add_log_gradient(flow.time, value, gradient);
    if (flow.lag_end == flow.lag_start) continue;
    curve.add_log_gradient(flow.lag_end, value, gradient);
    curve.add_log_gradient(flow.lag_start, -value, gradient);
  }
}

double SwapLegs::par_rate(const Curve& curve) const {
  return present_value(curve, floating) / present_value(curve, annuity);
}

CashFlows SwapLegs::payer(double rate, double direction) const {
  CashFlows flows = floating;
  for (CashFlow flow : annuity) flows.emplace_back(flow).amount *= -rate;
  for (CashFlow& flow : flows) flow.amount *= direction;
  return flows;
}

SwapLegs swap_legs(const Calendar& calendar, std::span<const Date> floating_dates,
                   std::span<const Date> fixed_dates, DayCount day_count,
                   const std::map<Date, double>& fixings) {
  SwapLegs legs;
  for (std::size_t k = 1; k < floating_dates.size(); ++k) {
    const double paid = calendar.time(calendar.payment(floating_dates[k]));
    if (paid <= 0) continue;
    const double start = std::max(calendar.time(floating_dates[k - 1]), 0.0);
    const double end = std::max(calendar.time(floating_dates[k]), 0.0);
    const double growth =
        compounded(calendar, fixings, floating_dates[k - 1], std::min(floating_dates[k], calendar.today()));
    legs.floating.push_back({growth, start, end, paid});
    legs.floating.push_back({-1, end, end, paid});
  }
  for (std::size_t k = 1; k < fixed_dates.size(); ++k) {
    const double paid = calendar.time(calendar.payment(fixed_dates[k]));
    if (paid > 0)
      legs.annuity.push_back({year_fraction(day_count, fixed_dates[k - 1], fixed_dates[k]), paid});
  }
  return legs;
}

SwapLegs quoted_swap(const Calendar& calendar, Date date, double tenor) {
  const Date start = calendar.spot(date);
  const std::vector<Date> dates =
      calendar.schedule(start, calendar.maturity(start, {tenor}), Frequency::annual);
  return swap_legs(calendar, dates, dates);
}

GridCashFlows spread_on_grid(std::span<const double> times, const CashFlows& flows) {
  const auto [earliest, latest] = std::ranges::minmax(flows, {}, &CashFlow::time);
  const auto first = std::upper_bound(times.begin(), times.end() - 1, earliest.time) - 1;
  const auto last = std::lower_bound(first + 1, times.end() - 1, latest.time);
  GridCashFlows spread{static_cast<int>(first - times.begin()), std::vector<double>(last - first + 1)};
  for (const CashFlow& flow : flows) {
    const auto after = std::lower_bound(first + 1, last, flow.time);
    const double share = (flow.time - *(after - 1)) / (*after - *(after - 1));
    spread.amounts[after - first] += share * flow.amount;
    spread.amounts[after - first - 1] += (1 - share) * flow.amount;
  }
  return spread;
}

}  // namespace gridstride::finance
