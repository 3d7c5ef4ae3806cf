/// Dates as people and spreadsheets write them.
#pragma once

#include <optional>
#include <string_view>

#include "finance/market/calendar.hpp"
#include "gridstride/file_layout.hpp"

namespace gridstride::io {

using finance::iso;

/// Holds what a text means if a leading number is the month, and if it is the day. Where the spelling leaves
/// no doubt ("2023-10-06", "6 Oct 2023", "06.10.2023") the two are equal.
struct DateReadings {
  std::optional<Date> month_first;
  std::optional<Date> day_first;
};

/// A time of day after the date is ignored. Two-digit years run from 1962, where Treasury yields begin.
DateReadings read_date(std::string_view text);

/// Refuses a text that is no date, or could be either of two, as a value of `key`.
Date parse_date(std::string_view key, std::string_view text);

bool is_date(std::string_view text);

enum class DateOrder { month_first, day_first };

/// Reads the dates of one file. Its layout may give the order of day and month, or any date in it may show
/// it.
class DateReader {
 public:
  explicit DateReader(const FileLayout& layout = {});
  void learn(std::string_view text);
  /// Takes the order that this kind of file has, unless it is known by now.
  void presume(DateOrder usual);
  /// Refuses what parse_date() refuses, unless the order is known.
  [[nodiscard]] Date parse(std::string_view key, std::string_view text) const;

 private:
  std::optional<DateOrder> order_;
  bool stated_ = false;
  /// The file has dates in both orders.
  bool mixed_ = false;
};

}  // namespace gridstride::io
