#include "finance/market/calendar.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/require.hpp"

namespace gridstride::finance {
namespace {

using std::chrono::months;
using std::chrono::sys_days;

constexpr int max_years = 100;

std::optional<int> whole(double count) {
  if (std::abs(count - std::round(count)) < 1e-3) return static_cast<int>(std::lround(count));
  return std::nullopt;
}

std::optional<int> months_in(Tenor tenor) {
  return tenor.in_days ? std::nullopt : whole(12 * tenor.years);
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

std::string tenor_label(Tenor tenor) {
  if (const auto count = whole(365 * tenor.years); count && !months_in(tenor))
    return *count % 7 == 0 ? fmt::format("{}W", *count / 7) : fmt::format("{}D", *count);
  return whole(tenor.years) ? fmt::format("{:g}Y", tenor.years) : fmt::format("{:g}M", 12 * tenor.years);
}

Date add_tenor(Date date, Tenor tenor) {
  require(std::abs(tenor.years) <= max_years, "{:g} years is beyond the limit of {}", tenor.years, max_years);
  if (const auto count = months_in(tenor)) return add_months(checked(date), *count);
  if (const auto count = whole(365 * tenor.years)) return sys_days(checked(date)) + std::chrono::days(*count);
  refuse("{:g} years is neither whole months nor whole days; write a tenor such as 18M or 45D, or a date",
         tenor.years);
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

Date Calendar::expiry(Tenor tenor) const {
  if (tenor.years == 0) return today_;
  const Date date = add_tenor(today_, tenor);
  // A few days must not roll back to today or before.
  return tenor.years < 1.0 / 13 ? advance(date, 0) : adjust(date);
}

Date Calendar::spot(Date date) const {
  return advance(date, conventions().spot_lag);
}

Date Calendar::notice(Date start) const {
  return advance(start, -conventions().spot_lag);
}

Date Calendar::fixing_day(Date date) const {
  return BusinessDays(conventions().fixing_holidays).adjust(date, Roll::preceding);
}

Date Calendar::next_fixing_day(Date date) const {
  return BusinessDays(conventions().fixing_holidays).advance(date, 1);
}

Date Calendar::maturity(Date start, Tenor tenor, std::optional<bool> end_of_month) const {
  const Date end = add_tenor(start, tenor);
  if (months_in(tenor)) {
    const bool rolls = end_of_month.value_or(conventions().is_overnight()) && days().ends_month(start);
    return rolls ? days().last_in_month(end) : end;
  }
  // At a month's end, modified following would take a swap of a day or two back to its start.
  return adjust(end) <= adjust(start) ? advance(end, 0) : end;
}

Date Calendar::unadjusted(Date start, Date end, std::optional<bool> end_of_month) const {
  const double months = std::round(12 * days_between(start, end) / 365.25);
  const Date regular = maturity(start, {std::clamp(months, 0.0, 12.0 * max_years) / 12}, end_of_month);
  return adjust(regular) == adjust(end) ? regular : end;
}

std::vector<Date> Calendar::schedule(Date start, Date maturity, Frequency frequency, Stub stub,
                                     std::optional<bool> end_of_month) const {
  return finance::schedule(
      {.start = start,
       .end = maturity,
       .months = 12 / payments_a_year(frequency),
       .days = days(),
       .backward = stub == Stub::short_front || stub == Stub::long_front,
       .long_stub = stub == Stub::long_front || stub == Stub::long_back,
       .end_of_month = end_of_month.value_or(conventions().is_overnight() && days().ends_month(start) &&
                                             days().ends_month(maturity))});
}

}  // namespace gridstride::finance
