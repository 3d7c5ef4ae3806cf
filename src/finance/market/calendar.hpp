/// Tenors, day counts, and the dates of an index's swaps.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "finance/market/indices.hpp"
#include "finance/market/schedule.hpp"

namespace gridstride::finance {

/// A length of time, as whole months / 12 or whole days / 365.
struct Tenor {
  double years = 0;
  /// It counts days, even where `years` is also whole months. This tells 365D from 1Y.
  bool in_days = false;

  auto operator<=>(const Tenor&) const = default;
};

/// Such as "10Y", "18M" or "2W".
std::string tenor_label(Tenor tenor);
inline std::string tenor_label(double years) {
  return tenor_label(Tenor{years});
}

/// Refuses a tenor that is neither whole months nor whole days.
Date add_tenor(Date date, Tenor tenor);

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
  [[nodiscard]] const IndexConventions& conventions() const { return conventions_of(index_); }
  [[nodiscard]] BusinessDays days() const { return BusinessDays(conventions().schedule_holidays); }
  /// Act/365 from today.
  [[nodiscard]] double time(std::chrono::sys_days day) const {
    return static_cast<double>((day - today_).count()) / 365;
  }

  /// A negative count goes back. With 0, a holiday goes to the next business day.
  [[nodiscard]] Date advance(Date date, int business_days) const {
    return days().advance(date, business_days);
  }
  /// Modified following.
  [[nodiscard]] Date adjust(Date date) const { return days().adjust(date, Roll::modified_following); }
  /// The exercise date of an option that expires so long after today.
  [[nodiscard]] Date expiry(Tenor tenor) const;
  /// When a swap that is agreed on `date` starts, and the reverse.
  [[nodiscard]] Date spot(Date date) const;
  [[nodiscard]] Date notice(Date start) const;

  /// The day whose fixing accrues on `date`: that day, or the last one before it with a fixing.
  [[nodiscard]] Date fixing_day(Date date) const;
  [[nodiscard]] Date next_fixing_day(Date date) const;

  /// The unadjusted end of a swap. Refuses a tenor that is neither whole months nor whole days.
  /// Trade::end_of_month explains the last argument.
  [[nodiscard]] Date maturity(Date start, Tenor tenor, std::optional<bool> end_of_month = {}) const;
  /// Recovers the unadjusted end of a swap of whole months. Rolling back from an adjusted one would move
  /// periods and add a stub.
  [[nodiscard]] Date unadjusted(Date start, Date end, std::optional<bool> end_of_month = {}) const;
  /// The adjusted bounds of a swap's periods.
  [[nodiscard]] std::vector<Date> schedule(Date start, Date maturity, Frequency frequency,
                                           Stub stub = Stub::short_front,
                                           std::optional<bool> end_of_month = {}) const;

 private:
  Index index_;
  std::chrono::sys_days today_;
};

}  // namespace gridstride::finance
