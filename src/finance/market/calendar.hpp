/// Tenors, day counts, schedules, and the conventions of each overnight index.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "finance/market/holidays.hpp"
#include "gridstride/rates.hpp"

namespace gridstride::finance {

struct IndexConventions {
  std::string_view name;
  std::string_view currency;
  /// Periods start, end and are paid on business days of this calendar.
  Holidays schedule_holidays;
  /// The index has a rate for each business day of this one. On other days the last rate goes on accruing.
  Holidays fixing_holidays;
  /// In business days from the end of a period.
  int payment_lag;
};
const IndexConventions& conventions_of(Index index);

/// A length of time, as whole months / 12 or whole days / 365.
struct Tenor {
  double years = 0;
  /// It counts days, even where `years` is also whole months. This tells 365D from 1Y.
  bool in_days = false;

  auto operator<=>(const Tenor&) const = default;
};

/// YYYY-MM-DD.
std::string iso(Date date);

/// Such as "10Y", "18M" or "2W".
std::string tenor_label(Tenor tenor);
inline std::string tenor_label(double years) {
  return tenor_label(Tenor{years});
}

int payments_a_year(Frequency frequency);

double year_fraction(DayCount day_count, Date start, Date end);

/// The market's conventions for an index, seen from one day. Dates outside 1902 to 2198 are refused.
class Calendar {
 public:
  Calendar(Index index, Date today);
  /// The curve must have an index.
  explicit Calendar(const Curve& curve);

  [[nodiscard]] Index index() const { return index_; }
  [[nodiscard]] Date today() const { return today_; }
  /// Act/365 from today.
  [[nodiscard]] double time(Date date) const;

  /// A negative count goes back. With 0, a holiday goes to the next business day.
  [[nodiscard]] Date advance(Date date, int business_days) const;
  /// Modified following.
  [[nodiscard]] Date adjust(Date date) const;
  /// The exercise date of an option that expires so long after today.
  [[nodiscard]] Date expiry(Tenor tenor) const;
  /// When a swap that is agreed on `date` starts, and the reverse.
  [[nodiscard]] Date spot(Date date) const;
  [[nodiscard]] Date notice(Date start) const;
  [[nodiscard]] Date payment(Date period_end) const;

  /// The day whose fixing accrues on `date`: that day, or the last one before it with a fixing.
  [[nodiscard]] Date fixing_day(Date date) const;
  [[nodiscard]] Date next_fixing_day(Date date) const;

  /// The unadjusted end of a swap. Refuses a tenor that is neither whole months nor whole days.
  [[nodiscard]] Date maturity(Date start, Tenor tenor) const;
  /// The adjusted bounds of a swap's periods, rolled back from its maturity.
  [[nodiscard]] std::vector<Date> schedule(Date start, Date maturity, Frequency frequency) const;

 private:
  [[nodiscard]] Date last_business_day(std::chrono::year_month month) const;
  /// Whether no business day follows it in its month.
  [[nodiscard]] bool ends_month(Date date) const;

  Index index_;
  Date today_;
};

}  // namespace gridstride::finance
