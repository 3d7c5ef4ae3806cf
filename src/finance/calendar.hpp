/// Calendars, schedules and day counts. calendar.cpp is the only file that uses QuantLib.
#pragma once

#include <string>
#include <vector>

#include "gridstride/rates.hpp"

namespace gridstride::finance {

/// YYYY-MM-DD.
std::string iso(Date date);

/// Such as "10Y", "18M" or "2W".
std::string tenor_label(double years);

int payments_a_year(Frequency frequency);

double year_fraction(DayCount day_count, Date start, Date end);

/// The market's conventions for an index, seen from one day. Dates outside 1902 to 2198 are refused.
class Calendar {
 public:
  Calendar(Index index, Date today);
  /// Of a curve that has an index.
  explicit Calendar(const Curve& curve);

  [[nodiscard]] Index index() const { return index_; }
  [[nodiscard]] Date today() const { return today_; }
  /// Act/365 from today.
  [[nodiscard]] double time(Date date) const;

  /// A negative count goes back. With 0, a holiday goes to the next business day.
  [[nodiscard]] Date advance(Date date, int business_days) const;
  /// Modified following.
  [[nodiscard]] Date adjust(Date date) const;
  /// The exercise date of an option that expires `years` from today.
  [[nodiscard]] Date expiry(double years) const;
  /// When a swap that is agreed on `date` starts, and the reverse.
  [[nodiscard]] Date spot(Date date) const;
  [[nodiscard]] Date notice(Date start) const;
  [[nodiscard]] Date payment(Date period_end) const;

  /// The unadjusted end of a swap. Refuses a tenor that is neither whole months nor whole days.
  [[nodiscard]] Date maturity(Date start, double years) const;
  /// The adjusted bounds of a swap's periods, rolled back from its maturity.
  [[nodiscard]] std::vector<Date> schedule(Date start, Date maturity, Frequency frequency) const;

 private:
  Index index_;
  Date today_;
};

}  // namespace gridstride::finance
