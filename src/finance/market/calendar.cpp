#include "finance/market/calendar.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/require.hpp"

namespace gridstride::finance {
namespace {

using std::chrono::days;
using std::chrono::months;
using std::chrono::sys_days;

constexpr int spot_days = 2;
constexpr int max_years = 100;

/// In the order of Index.
constexpr auto index_conventions = std::to_array<IndexConventions>(
    {{"SOFR", "USD", Holidays::us_government_securities, Holidays::sofr_publication, 2},
     {"ESTR", "EUR", Holidays::target, Holidays::target, 1}});

Date checked(Date date) {
  const int year{date.year()};
  if (!date.ok() || year < 1902 || year > 2198) refuse("{} is not a date from 1902 to 2198", iso(date));
  return date;
}

/// The first business day met in going from `day` by `step`, which may be `day` itself.
Date roll(Holidays holidays, sys_days day, days step) {
  while (!is_business_day(holidays, day)) day += step;
  return day;
}

std::optional<int> whole(double count) {
  if (std::abs(count - std::round(count)) < 1e-3) return static_cast<int>(std::lround(count));
  return std::nullopt;
}

std::optional<int> months_in(Tenor tenor) {
  return tenor.in_days ? std::nullopt : whole(12 * tenor.years);
}

/// It keeps the day of the month, or takes the month's last.
Date add_months(Date date, int count) {
  const Date moved = date + months(count);
  return moved.ok() ? moved : Date(moved.year() / moved.month() / std::chrono::last);
}

Date add(Date date, Tenor tenor) {
  require(std::abs(tenor.years) <= max_years, "{:g} years is beyond the limit of {}", tenor.years, max_years);
  if (const auto count = months_in(tenor)) return add_months(checked(date), *count);
  if (const auto count = whole(365 * tenor.years)) return sys_days(checked(date)) + days(*count);
  refuse("{:g} years is neither whole months nor whole days; write a tenor such as 18M or 45D, or a date",
         tenor.years);
}

double days_between(Date start, Date end) {
  return static_cast<double>((sys_days(end) - sys_days(start)).count());
}

/// ISDA's 2006 definitions, section 4.16(b): the days in each year count over the length of that year.
double actual_actual(Date start, Date end) {
  const auto share_of_year = [](Date date) {
    return days_between(date.year() / 1 / 1, date) / (date.year().is_leap() ? 366 : 365);
  };
  return static_cast<double>((end.year() - start.year()).count()) + share_of_year(end) - share_of_year(start);
}

/// Sections 4.16(f) and (g). They differ in when an end on the 31st counts as the 30th.
double thirty_360(Date start, Date end, bool european) {
  const unsigned first = std::min(unsigned{start.day()}, 30U);
  const unsigned last = std::min(unsigned{end.day()}, european || first == 30 ? 30U : 31U);
  const months apart = (end.year() / end.month()) - (start.year() / start.month());
  return ((30 * static_cast<double>(apart.count())) + last - first) / 360;
}

}  // namespace

const IndexConventions& conventions_of(Index index) {
  return index_conventions.at(static_cast<std::size_t>(index));
}

std::string iso(Date date) {
  return fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
}

std::string tenor_label(Tenor tenor) {
  if (const auto count = whole(365 * tenor.years); count && !months_in(tenor))
    return *count % 7 == 0 ? fmt::format("{}W", *count / 7) : fmt::format("{}D", *count);
  return whole(tenor.years) ? fmt::format("{:g}Y", tenor.years) : fmt::format("{:g}M", 12 * tenor.years);
}

int payments_a_year(Frequency frequency) {
  return std::array{1, 2, 4, 12}[static_cast<int>(frequency)];
}

double year_fraction(DayCount day_count, Date start, Date end) {
  switch (day_count) {
    case DayCount::act_365:
      return days_between(start, end) / 365;
    case DayCount::act_act:
      return actual_actual(start, end);
    case DayCount::thirty_360:
    case DayCount::thirty_e_360:
      return thirty_360(start, end, day_count == DayCount::thirty_e_360);
    default:
      return days_between(start, end) / 360;
  }
}

Calendar::Calendar(Index index, Date today) : index_(index), today_(checked(today)) {}

// NOLINTNEXTLINE(bugprone-unchecked-optional-access): value() throws if the caller has not checked
Calendar::Calendar(const Curve& curve) : Calendar(curve.index().value(), curve.date().value()) {}

double Calendar::time(Date date) const {
  return days_between(today_, date) / 365;
}

Date Calendar::advance(Date date, int business_days) const {
  const Holidays holidays = conventions_of(index_).schedule_holidays;
  const days step(business_days < 0 ? -1 : 1);
  if (business_days == 0) return roll(holidays, checked(date), step);
  for (int left = std::abs(business_days); left > 0; --left)
    date = roll(holidays, sys_days(checked(date)) + step, step);
  return date;
}

Date Calendar::last_business_day(std::chrono::year_month month) const {
  return roll(conventions_of(index_).schedule_holidays, checked(month / std::chrono::last), days(-1));
}

bool Calendar::ends_month(Date date) const {
  return date >= last_business_day(date.year() / date.month());
}

Date Calendar::adjust(Date date) const {
  const Date following = advance(date, 0);
  return following.month() == date.month() ? following : last_business_day(date.year() / date.month());
}

Date Calendar::expiry(Tenor tenor) const {
  if (tenor.years == 0) return today_;
  const Date date = add(today_, tenor);
  // A few days must not roll back to today or before.
  return tenor.years < 1.0 / 13 ? advance(date, 0) : adjust(date);
}

Date Calendar::spot(Date date) const {
  return advance(date, spot_days);
}

Date Calendar::notice(Date start) const {
  return advance(start, -spot_days);
}

Date Calendar::payment(Date period_end) const {
  return advance(period_end, conventions_of(index_).payment_lag);
}

Date Calendar::fixing_day(Date date) const {
  return roll(conventions_of(index_).fixing_holidays, date, days(-1));
}

Date Calendar::next_fixing_day(Date date) const {
  return roll(conventions_of(index_).fixing_holidays, sys_days(date) + days(1), days(1));
}

Date Calendar::maturity(Date start, Tenor tenor) const {
  const Date end = add(start, tenor);
  if (months_in(tenor)) return ends_month(start) ? last_business_day(end.year() / end.month()) : end;
  // At a month's end, modified following would take a swap of a day or two back to its start.
  return adjust(end) <= adjust(start) ? advance(end, 0) : end;
}

std::vector<Date> Calendar::schedule(Date start, Date maturity, Frequency frequency) const {
  const Date first = adjust(start);
  if (adjust(maturity) <= first)
    refuse("it ends on {}, which is not after its start on {}", iso(adjust(maturity)), iso(first));
  const bool on_month_ends = ends_month(start) && ends_month(maturity);
  std::vector<Date> dates;
  for (int months_back = 0;; months_back += 12 / payments_a_year(frequency)) {
    const Date rolled = add_months(maturity, -months_back);
    const Date date = on_month_ends ? last_business_day(rolled.year() / rolled.month()) : adjust(rolled);
    if (date <= first) break;
    dates.push_back(date);
  }
  dates.push_back(first);
  std::ranges::reverse(dates);
  return dates;
}

}  // namespace gridstride::finance
