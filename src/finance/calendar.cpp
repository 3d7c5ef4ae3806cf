#include "finance/calendar.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <optional>
#include <ql/time/calendars/target.hpp>
#include <ql/time/calendars/unitedstates.hpp>
#include <ql/time/daycounters/actual360.hpp>
#include <ql/time/daycounters/actual365fixed.hpp>
#include <ql/time/daycounters/actualactual.hpp>
#include <ql/time/daycounters/thirty360.hpp>
#include <ql/time/schedule.hpp>

#include "core/require.hpp"

namespace gridstride::finance {
namespace {

namespace ql = QuantLib;
using std::chrono::sys_days;

constexpr int spot_days = 2;
constexpr int max_years = 100;

ql::Date to_quantlib(Date date) {
  const int year{date.year()};
  if (!date.ok() || year < 1902 || year > 2198) refuse("{} is not a date from 1902 to 2198", iso(date));
  return {static_cast<ql::Day>(unsigned{date.day()}), static_cast<ql::Month>(unsigned{date.month()}), year};
}

Date from_quantlib(const ql::Date& date) {
  return std::chrono::year(date.year()) / static_cast<int>(date.month()) / date.dayOfMonth();
}

ql::Calendar holidays(Index index) {
  if (index == Index::estr) return ql::TARGET();
  return ql::UnitedStates(ql::UnitedStates::GovernmentBond);
}

/// QuantLib takes a microsecond to say, and a book asks about each day many times. So each answer is
/// remembered.
bool is_business_day(Index index, sys_days day) {
  constexpr sys_days first = std::chrono::year(1902) / 1 / 1;
  constexpr std::size_t days = std::size_t{366} * 298;
  enum Answer : std::uint8_t { unknown, no, yes };
  static std::array<std::array<std::atomic<Answer>, days>, 2> answers;
  const auto offset = static_cast<std::size_t>((day - first).count());
  std::atomic<Answer>& answer = answers[static_cast<int>(index)][std::min(offset, days - 1)];
  // The last entry stays unknown, since to_quantlib() refuses every day that lands there.
  if (answer == unknown) answer = holidays(index).isBusinessDay(to_quantlib(day)) ? yes : no;
  return answer == yes;
}

std::optional<int> whole(double count) {
  if (std::abs(count - std::round(count)) < 1e-3) return static_cast<int>(std::lround(count));
  return std::nullopt;
}

/// Unadjusted. Months keep the day, or take the month's last.
Date add(Date date, double years) {
  require(std::abs(years) <= max_years, "{:g} years is beyond the limit of {}", years, max_years);
  if (const auto months = whole(12 * years)) {
    const Date moved = date + std::chrono::months(*months);
    return moved.ok() ? moved : Date(moved.year() / moved.month() / std::chrono::last);
  }
  if (const auto days = whole(365 * years)) return sys_days(date) + std::chrono::days(*days);
  refuse("{:g} years is neither whole months nor whole days; write a tenor such as 18M or 45D, or a date",
         years);
}

}  // namespace

std::string iso(Date date) {
  return fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
}

std::string tenor_label(double years) {
  if (whole(years)) return fmt::format("{:g}Y", years);
  if (const auto days = whole(365 * years); days && !whole(12 * years)) {
    return *days % 7 == 0 ? fmt::format("{}W", *days / 7) : fmt::format("{}D", *days);
  }
  return fmt::format("{:g}M", 12 * years);
}

int payments_a_year(Frequency frequency) {
  return std::array{1, 2, 4, 12}[static_cast<int>(frequency)];
}

double year_fraction(DayCount day_count, Date start, Date end) {
  const auto by = [&](const ql::DayCounter& counter) {
    return counter.yearFraction(to_quantlib(start), to_quantlib(end));
  };
  switch (day_count) {
    case DayCount::act_365:
      return by(ql::Actual365Fixed());
    case DayCount::act_act:
      return by(ql::ActualActual(ql::ActualActual::ISDA));
    case DayCount::thirty_360:
      return by(ql::Thirty360(ql::Thirty360::BondBasis));
    case DayCount::thirty_e_360:
      return by(ql::Thirty360(ql::Thirty360::European));
    default:
      return by(ql::Actual360());
  }
}

Calendar::Calendar(Index index, Date today) : index_(index), today_(today) {
  to_quantlib(today);
}

// NOLINTNEXTLINE(bugprone-unchecked-optional-access): value() throws if the caller has not checked
Calendar::Calendar(const Curve& curve) : Calendar(curve.index().value(), curve.date().value()) {}

double Calendar::time(Date date) const {
  return static_cast<double>((sys_days(date) - sys_days(today_)).count()) / 365;
}

Date Calendar::advance(Date date, int business_days) const {
  const std::chrono::days step(business_days < 0 ? -1 : 1);
  sys_days day = date;
  for (int left = std::max(std::abs(business_days), 1); left > 0; --left) {
    if (business_days != 0) day += step;
    while (!is_business_day(index_, day)) day += step;
  }
  return day;
}

Date Calendar::adjust(Date date) const {
  return from_quantlib(holidays(index_).adjust(to_quantlib(date), ql::ModifiedFollowing));
}

Date Calendar::expiry(double years) const {
  const Date date = add(today_, years);
  // A few days must not roll back to today or before.
  return years < 1.0 / 13 ? advance(date, 0) : adjust(date);
}

Date Calendar::spot(Date date) const {
  return advance(date, spot_days);
}

Date Calendar::notice(Date start) const {
  return advance(start, -spot_days);
}

Date Calendar::payment(Date period_end) const {
  return advance(period_end, index_ == Index::sofr ? 2 : 1);
}

Date Calendar::maturity(Date start, double years) const {
  const Date end = add(start, years);
  const bool end_of_month = whole(12 * years) && holidays(index_).isEndOfMonth(to_quantlib(start));
  return end_of_month ? from_quantlib(holidays(index_).endOfMonth(to_quantlib(end))) : end;
}

std::vector<Date> Calendar::schedule(Date start, Date maturity, Frequency frequency) const {
  if (adjust(maturity) <= adjust(start))
    refuse("it ends on {}, which is not after its start on {}", iso(adjust(maturity)), iso(adjust(start)));
  const ql::Calendar calendar = holidays(index_);
  const bool end_of_month =
      calendar.isEndOfMonth(to_quantlib(start)) && calendar.isEndOfMonth(to_quantlib(maturity));
  const ql::Schedule schedule(
      to_quantlib(start), to_quantlib(maturity), ql::Period(12 / payments_a_year(frequency), ql::Months),
      calendar, ql::ModifiedFollowing, ql::ModifiedFollowing, ql::DateGeneration::Backward, end_of_month);
  std::vector<Date> dates;
  for (const ql::Date& date : schedule) {
    if (dates.empty() || from_quantlib(date) > dates.back()) dates.push_back(from_quantlib(date));
  }
  return dates;
}

}  // namespace gridstride::finance
