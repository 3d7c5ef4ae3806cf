/// Dates as people and spreadsheets write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "finance/calendar.hpp"

namespace gridstride::io {

using finance::iso;

/// What a text means if a leading number is the month, and if it is the day. Where the spelling leaves no
/// doubt ("2023-10-06", "6 Oct 2023", "06.10.2023") the two are equal.
struct DateReadings {
  std::optional<Date> month_first;
  std::optional<Date> day_first;
};

/// A time of day after the date is ignored. Two-digit years run from 1962, where Treasury yields begin.
DateReadings read_date(std::string_view text);

/// Refuses a text that is no date, or could be either of two, as a value of `key`.
Date parse_date(std::string_view key, std::string_view text);

/// Reads the dates of one file, any of which may show the order of day and month for all.
class DateOrder {
 public:
  void learn(std::string_view text);
  /// As parse_date().
  [[nodiscard]] Date parse(std::string_view key, std::string_view text) const;

 private:
  bool month_first_ = false;
  bool day_first_ = false;
};

}  // namespace gridstride::io
