/// Moves dates to business days, and lays out the periods of a leg. Dates outside 1902 to 2198 are refused.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "finance/market/holidays.hpp"

namespace gridstride::finance {

/// YYYY-MM-DD.
std::string iso(Date date);
/// Returns the date, unless it is out of range.
Date checked(Date date);
/// It keeps the day of the month, or takes the month's last.
Date add_months(Date date, int count);

/// ISDA's business day conventions. The modified ones turn back where they would leave the month.
enum class Roll { unadjusted, following, modified_following, preceding, modified_preceding };

/// The days that are business days in all of some calendars. With no calendar, every day is one.
class BusinessDays {
 public:
  BusinessDays() = default;
  explicit BusinessDays(Holidays holidays) { add(holidays); }
  void add(Holidays holidays) { calendars_ |= 1U << static_cast<unsigned>(holidays); }

  [[nodiscard]] bool contains(std::chrono::sys_days day) const;
  [[nodiscard]] Date adjust(Date date, Roll roll) const;
  /// A negative count goes back. With 0, a holiday goes to the next business day.
  [[nodiscard]] Date advance(Date date, int count) const;
  [[nodiscard]] Date last_in_month(Date date) const;
  /// Whether no business day follows it in its month.
  [[nodiscard]] bool ends_month(Date date) const { return date >= last_in_month(date); }

 private:
  /// The first business day met in going from `day` by `step`, which may be `day` itself.
  [[nodiscard]] std::chrono::sys_days first_from(std::chrono::sys_days day, int step) const;

  unsigned calendars_ = 0;
};

struct ScheduleRule {
  /// Neither date is adjusted yet.
  Date start;
  Date end;
  /// The length of a period. At 0 there is only one.
  int months;
  BusinessDays days;
  /// Whether periods roll back from the end, which leaves any stub at the front.
  bool backward = true;
  /// Whether a stub joins the period beside it.
  bool long_stub = false;
  /// Whether periods end with their months, if the date that they roll from does.
  bool end_of_month = false;
  Roll roll = Roll::modified_following;
  Roll end_roll = Roll::modified_following;
  /// These are the end of a stub at the front, and the start of one at the back.
  std::optional<Date> first_regular{};
  std::optional<Date> last_regular{};
};

/// Returns the adjusted bounds of the periods. Throws InputError if there is no period.
std::vector<Date> schedule(const ScheduleRule& rule);

}  // namespace gridstride::finance
