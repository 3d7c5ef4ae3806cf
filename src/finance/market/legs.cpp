#include "finance/market/legs.hpp"

#include <algorithm>
#include <tuple>

#include "core/require.hpp"

namespace gridstride::finance {
namespace {

using std::chrono::sys_days;

[[noreturn]] void refuse_for_want_of_fixing(const Calendar& calendar, Date start, Date day) {
  refuse("its period from {} has begun, and there is no fixing for {}; give the past rates of {} as fixings",
         iso(start), iso(day), calendar.conventions().name);
}

}  // namespace

std::optional<Date> first_missing_fixing(const Calendar& calendar, const Fixings& fixings, Date start) {
  if (!calendar.conventions().is_overnight()) {
    const Date day = calendar.notice(start);
    return day < calendar.today() && !fixings.contains(day) ? std::optional(day) : std::nullopt;
  }
  for (Date day = start; day < calendar.today(); day = calendar.next_fixing_day(day)) {
    if (!fixings.contains(calendar.fixing_day(day))) return calendar.fixing_day(day);
  }
  return std::nullopt;
}

double compounded(const Calendar& calendar, const Fixings& fixings, Date start, Date end) {
  double growth = 1;
  for (Date day = start; day < end;) {
    const auto fixing = fixings.find(calendar.fixing_day(day));
    if (fixing == fixings.end()) refuse_for_want_of_fixing(calendar, start, calendar.fixing_day(day));
    const Date next = std::min(calendar.next_fixing_day(day), end);
    growth *= 1 + (fixing->second * year_fraction(calendar.conventions().day_count, day, next));
    day = next;
  }
  return growth;
}

Leg standard_leg(const Calendar& calendar, std::vector<Date> dates, bool floating,
                 std::optional<int> payment_lag) {
  const IndexConventions& conventions = calendar.conventions();
  Leg leg{.dates = std::move(dates),
          .day_count = floating ? conventions.day_count : conventions.fixed_day_count};
  if (floating) leg.index = calendar.index();
  if (floating && !conventions.is_overnight()) leg.fixing_days = conventions.spot_lag;
  leg.payments.assign(leg.dates.begin() + 1, leg.dates.end());
  if (const int lag = payment_lag.value_or(conventions.payment_lag); lag != 0) {
    for (Date& date : leg.payments) date = calendar.advance(date, lag);
  }
  return leg;
}

Frequency floating_frequency(Index index) {
  const int months = conventions_of(index).months;
  if (months == 0) return Frequency::annual;
  return months == 6 ? Frequency::semiannual : Frequency::quarterly;
}

Projection Projection::of(const Curve& curve, Index index) {
  const int number = curve_number(curve, index);
  return {Calendar(index, Calendar(curve).today()), number, &curve.curve_of(index)->options().fixings};
}

void Projection::add_rate(CashFlows& flows, double amount, Date start, Date end, int fixing_days,
                          double paid) const {
  const IndexConventions& conventions = calendar.conventions();
  const auto observed = [&](Date date) {
    return fixing_days == 0 ? date : calendar.advance(date, -fixing_days);
  };
  // The rate is projected over these days.
  sys_days from = start;
  sys_days to = end;
  double growth = 1;
  if (conventions.is_overnight()) {
    if (fixing_days != 0) std::tie(from, to) = std::pair(observed(start), observed(end));
    if (calendar.time(from) < 0)
      growth = compounded(calendar, *fixings, from, std::min<Date>(to, calendar.today()));
  } else {
    constexpr double longest_notice = 0.25;
    if (calendar.time(from) < longest_notice) {
      const Date day = calendar.fixing_day(observed(start));
      if (const auto fixing = fixings->find(day); day <= calendar.today() && fixing != fixings->end()) {
        flows.push_back({amount * fixing->second, paid});
        return;
      }
      if (day < calendar.today()) refuse_for_want_of_fixing(calendar, start, day);
    }
    // It runs up to the next period's value date, so that a whole leg of such rates is worth par.
    for (sys_days* day : {&from, &to}) {
      if (fixing_days != conventions.spot_lag || !calendar.days().contains(*day))
        *day = calendar.spot(calendar.fixing_day(observed(*day)));
    }
  }
  to = std::max(to, from + std::chrono::days(1));
  const double scale = amount * (conventions.day_count == DayCount::act_360 ? 360 : 365) /
                       static_cast<double>((to - from).count());
  flows.push_back(
      {scale * growth, std::max(calendar.time(from), 0.0), std::max(calendar.time(to), 0.0), paid, curve});
  // The second flow is paid at `paid` too, but stands at the period's end, so that the two have its duration.
  const double until = flows.back().until;
  flows.push_back({-scale, until, until, paid});
}

double Projection::option_time(Date start, Date end, int fixing_days) const {
  const auto observed = [&](Date date) {
    return std::max(calendar.time(fixing_days == 0 ? date : calendar.advance(date, -fixing_days)), 0.0);
  };
  // A compounded rate's volatility falls linearly to zero over its period (Lyashenko and Mercurio, 2019),
  // which adds a third of the period's full variance.
  const double from = observed(start);
  return calendar.conventions().is_overnight() ? from + ((observed(end) - from) / 3) : from;
}

SwapLegs Projection::swap(Date start, Date maturity) const {
  const auto leg = [&](Frequency frequency, bool floating) {
    return leg_flows(standard_leg(calendar, calendar.schedule(start, maturity, frequency), floating), *this,
                     !floating);
  };
  return {leg(floating_frequency(calendar.index()), true), leg(Frequency::annual, false)};
}

SwapLegs Projection::quoted_swap(Date date, double tenor) const {
  const Date start = calendar.spot(date);
  return swap(start, calendar.maturity(start, {tenor}));
}

void add_coupon(CashFlows& flows, const Leg& leg, std::size_t k, Date start, const Projection& projection,
                bool unit_rate) {
  const double paid = projection.calendar.time(leg.payments[k]);
  if (paid <= 0) return;
  const double amount = (leg.paid ? -1 : 1) * in_period(leg.notionals, k) *
                        year_fraction(leg.day_count, start, leg.dates[k + 1]);
  const double rate = unit_rate ? 1 : in_period(leg.rates, k);
  if (leg.index && !unit_rate)
    projection.add_rate(flows, amount, start, leg.dates[k + 1], leg.fixing_days, paid);
  if (!leg.index || rate != 0) flows.push_back({amount * rate, paid});
}

CashFlows leg_flows(const Leg& leg, const Projection& projection, bool unit_rate) {
  CashFlows flows;
  flows.reserve(2 * leg.payments.size());
  for (std::size_t k = 0; k < leg.payments.size(); ++k)
    add_coupon(flows, leg, k, leg.dates[k], projection, unit_rate);
  return flows;
}

}  // namespace gridstride::finance
