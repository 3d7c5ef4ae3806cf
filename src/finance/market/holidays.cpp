#include "finance/market/holidays.hpp"

#include <algorithm>
#include <initializer_list>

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

/// One date, and the ways in which it can be a holiday.
struct Day {
  explicit Day(Date date) : date(date), y(date.year()), day_of_week(date) {}

  [[nodiscard]] bool is(sys_days holiday) const { return sys_days(date) == holiday; }
  [[nodiscard]] bool is_after_easter(int count) const { return is(easter_sunday(y) + days(count)); }
  [[nodiscard]] bool is_good_friday() const { return is_after_easter(-2); }
  /// A holiday on a Sunday is kept on the Monday. Some that fall on a Saturday are kept on the Friday.
  [[nodiscard]] bool is_or_monday_after(sys_days holiday) const {
    return is(holiday) || (day_of_week == Monday && is(holiday + days(1)));
  }
  [[nodiscard]] bool is_nearest_weekday_to(sys_days holiday) const {
    return is_or_monday_after(holiday) || (day_of_week == Friday && is(holiday - days(1)));
  }
  [[nodiscard]] bool is_one_of(std::initializer_list<Date> dates) const {
    return std::ranges::find(dates, date) != dates.end();
  }

  Date date;
  year y;
  weekday day_of_week;
};

bool is_federal_reserve_holiday(const Day& day) {
  const year y = day.y;
  // These are the days of Martin Luther King, the presidents, remembrance, labor, Columbus and thanksgiving.
  if ((y >= 1983y && day.is(y / January / Monday[3])) || day.is(y / February / Monday[3]) ||
      day.is(y / May / Monday[last]) || day.is(y / September / Monday[1]) ||
      day.is(y / October / Monday[2]) || day.is(y / November / Thursday[4]))
    return true;
  return day.is_or_monday_after(y / January / 1) || (y >= 2022y && day.is_or_monday_after(y / June / 19)) ||
         day.is_or_monday_after(y / July / 4) || day.is_or_monday_after(y / November / 11) ||
         day.is_or_monday_after(y / December / 25);
}

/// Juneteenth, Independence Day and Christmas close the markets on the Friday if they fall on a Saturday.
bool is_us_market_holiday(const Day& day) {
  const year y = day.y;
  return is_federal_reserve_holiday(day) || (y >= 2022y && day.is_nearest_weekday_to(y / June / 19)) ||
         day.is_nearest_weekday_to(y / July / 4) || day.is_nearest_weekday_to(y / December / 25);
}

bool is_us_bond_holiday(const Day& day) {
  // When Good Friday is April's first, the jobs report comes out and the market only closes early.
  if (day.is_good_friday()) return day.y < 1996y || day.date.day() > 7d;
  // The market closed for two presidents' funerals, and for Hurricane Sandy.
  return is_us_market_holiday(day) ||
         day.is_one_of({2004y / June / 11, 2012y / October / 30, 2018y / December / 5});
}

/// These have been the closing days since 2002, long before ESTR's first fixing.
bool is_target_holiday(const Day& day) {
  const year y = day.y;
  return day.is_one_of({y / January / 1, y / May / 1, y / December / 25, y / December / 26}) ||
         day.is_good_friday() || day.is_after_easter(1);
}

bool is_london_holiday(const Day& day) {
  const year y = day.y;
  const bool monday = day.day_of_week == Monday;
  // New Year's Day, Christmas and Boxing Day move from a weekend to the next free weekdays.
  if (day.is_one_of({y / January / 1, y / December / 25, y / December / 26}) ||
      (monday && day.is_one_of({y / January / 2, y / January / 3})) ||
      ((monday || day.day_of_week == Tuesday) && day.is_one_of({y / December / 27, y / December / 28})))
    return true;
  // Jubilees moved the spring holiday, and the anniversary of VE Day moved the one in early May.
  const bool jubilee = y == 2002y || y == 2012y || y == 2022y;
  return day.is_good_friday() || day.is_after_easter(1) || (y != 2020y && day.is(y / May / Monday[1])) ||
         (!jubilee && day.is(y / May / Monday[last])) || day.is(y / August / Monday[last]) ||
         day.is_one_of({2002y / June / 3, 2002y / June / 4, 2011y / April / 29, 2012y / June / 4,
                        2012y / June / 5, 2020y / May / 8, 2022y / June / 2, 2022y / June / 3,
                        2022y / September / 19, 2023y / May / 8});
}

/// These are the rules since 2003.
bool is_tokyo_holiday(const Day& day) {
  const year y = day.y;
  // An equinox comes later by the tropical year's excess over 365 days, and is put back by each leap day.
  const int since = int{y} - 1980;
  const int leap_days = since / 4;
  const auto equinox = [&](month of, double in_1980) {
    return sys_days(y / of / static_cast<int>(in_1980 + (0.242194 * since) - leap_days));
  };
  const sys_days autumn = equinox(September, 23.2488);
  const sys_days of_the_aged = y / September / Monday[3];
  // A day between two holidays is one too.
  if (day.is(of_the_aged + days(1)) && day.is(autumn - days(1))) return true;
  for (const sys_days holiday :
       {sys_days(y / February / 11), equinox(March, 20.8431), sys_days(y / April / 29), autumn,
        sys_days(y / November / 3), sys_days(y / November / 23)}) {
    if (day.is_or_monday_after(holiday)) return true;
  }
  // The Olympic Games moved the days of the sea, of mountains and of sports.
  const bool olympic = y == 2020y || y == 2021y;
  if (!olympic && (day.is(y / July / Monday[3]) || (y >= 2016y && day.is_or_monday_after(y / August / 11)) ||
                   day.is(y / October / Monday[2])))
    return true;
  const bool emperors_birthday =
      y != 2019y && day.is_or_monday_after(y > 2019y ? y / February / 23 : y / December / 23);
  return emperors_birthday || day.is(y / January / Monday[2]) || day.is(of_the_aged) ||
         (day.is(y / May / 6) && day.day_of_week.iso_encoding() <= 3) ||
         day.is_one_of({y / January / 1, y / January / 2, y / January / 3, y / May / 3, y / May / 4,
                        y / May / 5, y / December / 31, 2019y / April / 30, 2019y / May / 1, 2019y / May / 2,
                        2019y / October / 22, 2020y / July / 23, 2020y / July / 24, 2020y / August / 10,
                        2021y / July / 22, 2021y / July / 23, 2021y / August / 9});
}

bool is_zurich_holiday(const Day& day) {
  constexpr int ascension = 39;
  constexpr int whit_monday = 50;
  return is_target_holiday(day) || day.is_one_of({day.y / January / 2, day.y / August / 1}) ||
         day.is_after_easter(ascension) || day.is_after_easter(whit_monday);
}

bool is_nyse_holiday(const Day& day) {
  const year y = day.y;
  // The exchange trades on the days of Columbus and of veterans.
  if (day.is(y / October / Monday[2]) || day.is_or_monday_after(y / November / 11)) return false;
  // It closed after the attacks of 2001, for four presidents' funerals, and for Hurricane Sandy.
  return is_us_market_holiday(day) || day.is_good_friday() ||
         day.is_one_of({2001y / September / 11, 2001y / September / 12, 2001y / September / 13,
                        2001y / September / 14, 2004y / June / 11, 2007y / January / 2, 2012y / October / 29,
                        2012y / October / 30, 2018y / December / 5, 2025y / January / 9});
}

}  // namespace

bool is_business_day(Holidays holidays, Date date) {
  const Day day(date);
  if (day.day_of_week == Saturday || day.day_of_week == Sunday) return false;
  switch (holidays) {
    case Holidays::us_government_securities:
      return !is_us_bond_holiday(day);
    case Holidays::sofr_publication:
      return !is_us_bond_holiday(day) && !day.is_good_friday();
    case Holidays::target:
      return !is_target_holiday(day);
    case Holidays::federal_reserve:
      return !is_federal_reserve_holiday(day);
    case Holidays::us_settlement:
      return !is_us_market_holiday(day) && !day.is_nearest_weekday_to(day.y / November / 11) &&
             !day.is_nearest_weekday_to((day.y + years(1)) / January / 1);
    case Holidays::london:
      return !is_london_holiday(day);
    case Holidays::tokyo:
      return !is_tokyo_holiday(day);
    case Holidays::zurich:
      return !is_zurich_holiday(day);
    case Holidays::nyse:
      return !is_nyse_holiday(day);
    case Holidays::eurex:
      return !is_target_holiday(day) && !day.is_one_of({day.y / December / 24, day.y / December / 31});
    default:
      return true;
  }
}

}  // namespace gridstride::finance
