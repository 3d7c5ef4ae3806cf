#include "finance/market/holidays.hpp"

namespace gridstride::finance {
namespace {

using namespace std::chrono;

/// The anonymous Gregorian algorithm (Meeus, 1991).
sys_days easter_sunday(year of) {
  const int y{of};
  const int golden = y % 19;
  const int century = y / 100;
  const int lunar_correction = (century - ((century + 8) / 25) + 1) / 3;
  const int to_full_moon = ((19 * golden) + century - (century / 4) - lunar_correction + 15) % 30;
  const int to_sunday = (32 + (2 * (century % 4)) + (2 * (y % 100 / 4)) - to_full_moon - (y % 4)) % 7;
  const int weeks_back = (golden + (11 * to_full_moon) + (22 * to_sunday)) / 451;
  return sys_days(of / March / 22) + days(to_full_moon + to_sunday - (7 * weeks_back));
}

bool is_good_friday(Date date) {
  return sys_days(date) == easter_sunday(date.year()) - days(2);
}

bool is_us_bond_holiday(Date date) {
  const year y = date.year();
  const weekday day_of_week(date);
  const auto is = [&](sys_days holiday) { return sys_days(date) == holiday; };
  // A holiday on a Sunday is kept on the Monday. Some that fall on a Saturday are kept on the Friday.
  const auto is_or_monday_after = [&](sys_days holiday) {
    return is(holiday) || (day_of_week == Monday && is(holiday + days(1)));
  };
  const auto is_nearest_weekday_to = [&](sys_days holiday) {
    return is_or_monday_after(holiday) || (day_of_week == Friday && is(holiday - days(1)));
  };
  switch (unsigned{date.month()}) {
    case 1:  // New Year's Day and Martin Luther King Day.
      return is_or_monday_after(y / January / 1) || (y >= 1983y && is(y / January / Monday[3]));
    case 2:  // Presidents' Day.
      return is(y / February / Monday[3]);
    case 3:
    case 4:  // When Good Friday is April's first, the jobs report comes out and the market only closes early.
      return is_good_friday(date) && (y < 1996y || date.day() > 7d);
    case 5:  // Memorial Day.
      return is(y / May / Monday[last]);
    case 6:  // Juneteenth, and President Reagan's funeral.
      return (y >= 2022y && is_nearest_weekday_to(y / June / 19)) || is(2004y / June / 11);
    case 7:  // Independence Day.
      return is_nearest_weekday_to(y / July / 4);
    case 9:  // Labor Day.
      return is(y / September / Monday[1]);
    case 10:  // Columbus Day, and Hurricane Sandy.
      return is(y / October / Monday[2]) || is(2012y / October / 30);
    case 11:  // Veterans Day and Thanksgiving.
      return is_or_monday_after(y / November / 11) || is(y / November / Thursday[4]);
    case 12:  // Christmas, and President Bush's funeral.
      return is_nearest_weekday_to(y / December / 25) || is(2018y / December / 5);
    default:
      return false;
  }
}

/// These have been the closing days since 2002, long before ESTR's first fixing.
bool is_target_holiday(Date date) {
  const month_day in_year = date.month() / date.day();
  return in_year == January / 1 || in_year == May / 1 || in_year == December / 25 ||
         in_year == December / 26 || is_good_friday(date) ||
         sys_days(date) == easter_sunday(date.year()) + days(1);
}

}  // namespace

bool is_business_day(Holidays holidays, Date date) {
  if (const weekday day_of_week(date); day_of_week == Saturday || day_of_week == Sunday) return false;
  if (holidays == Holidays::target) return !is_target_holiday(date);
  return !is_us_bond_holiday(date) && (holidays != Holidays::sofr_publication || !is_good_friday(date));
}

}  // namespace gridstride::finance
