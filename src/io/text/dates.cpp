#include "io/text/dates.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <vector>

#include "core/require.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

constexpr std::size_t max_date_length = 60;

/// The numbers in a date, and the month if it is named.
struct Parts {
  std::vector<std::string> numbers;
  int month = 0;
  bool has_other_words = false;
};

int month_named(std::string_view word) {
  constexpr auto months =
      std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                       "august", "september", "october", "november", "december"});
  const auto* const found =
      std::ranges::find_if(months, [&](auto name) { return word.size() >= 3 && name.starts_with(word); });
  return found == months.end() ? 0 : static_cast<int>(found - months.begin()) + 1;
}

/// Words that add nothing to a date: weekdays, the endings of ordinals, and the T before a time.
bool is_filler(std::string_view word) {
  constexpr auto weekdays = std::to_array<std::string_view>(
      {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
  return is_one_of(word, {"st", "nd", "rd", "th", "of", "t", "z"}) ||
         std::ranges::any_of(weekdays, [&](auto name) { return word.size() >= 3 && name.starts_with(word); });
}

Parts parts_of(std::string_view text) {
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    text = text.substr(0, text.find_last_not_of("0123456789", colon - 1) + 1);
  }
  const auto kind = [](unsigned char c) {
    return (std::isdigit(c) != 0 ? 1 : 0) + (std::isalpha(c) != 0 ? 2 : 0);
  };
  Parts parts;
  while (!text.empty()) {
    const std::string_view run(text.begin(),
                               std::ranges::find_if(text, [&](char c) { return kind(c) != kind(text[0]); }));
    if (kind(text[0]) == 1) parts.numbers.emplace_back(run);
    if (kind(text[0]) == 2 && month_named(run) != 0) parts.month = month_named(run);
    if (kind(text[0]) == 2 && month_named(run) == 0 && !is_filler(run)) parts.has_other_words = true;
    text.remove_prefix(run.size());
  }
  return parts;
}

std::optional<Date> make_date(const std::string& year, const std::string& month, const std::string& day) {
  if ((year.size() != 2 && year.size() != 4) || month.size() > 2 || day.size() > 2) return std::nullopt;
  int full_year = std::stoi(year);
  if (year.size() == 2) full_year += full_year >= 62 ? 1900 : 2000;
  const Date date = std::chrono::year(full_year) / std::stoi(month) / std::stoi(day);
  return date.ok() ? std::optional(date) : std::nullopt;
}

/// Most dates are spelt as YYYY-MM-DD, and a large book has millions.
std::optional<Date> iso_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const auto number = [&](std::size_t first, std::size_t count) {
    int value = 0;
    const char* end = text.data() + first + count;
    return std::from_chars(text.data() + first, end, value).ptr == end ? value : -1;
  };
  const Date date = std::chrono::year(number(0, 4)) / number(5, 2) / number(8, 2);
  return date.ok() && int{date.year()} > 0 ? std::optional(date) : std::nullopt;
}

/// A date with one reading.
std::optional<Date> plain_date(const Parts& parts) {
  const std::vector<std::string>& n = parts.numbers;
  if (parts.month != 0) {
    if (n.size() != 2) return std::nullopt;
    const bool year_first = n[0].size() == 4;
    return make_date(n[year_first ? 0 : 1], std::to_string(parts.month), n[year_first ? 1 : 0]);
  }
  if (n.size() == 3) return make_date(n[0], n[1], n[2]);
  if (n.size() != 1) return std::nullopt;
  if (n[0].size() == 8) return make_date(n[0].substr(0, 4), n[0].substr(4, 2), n[0].substr(6));
  if (n[0].size() != 5) return std::nullopt;
  // A spreadsheet's serial number.
  return Date(std::chrono::sys_days(std::chrono::year(1899) / 12 / 30) + std::chrono::days(std::stoi(n[0])));
}

}  // namespace

DateReadings read_date(std::string_view text) {
  if (text.size() > max_date_length) return {};
  if (const auto date = iso_date(text)) return {date, date};
  const Parts parts = parts_of(normalized(text));
  if (parts.has_other_words) return {};
  const std::vector<std::string>& n = parts.numbers;
  if (parts.month != 0 || n.size() != 3 || n[0].size() == 4) return {plain_date(parts), plain_date(parts)};
  const auto day_first = make_date(n[2], n[1], n[0]);
  const bool dotted = std::ranges::count(text, '.') == 2 && day_first;
  return {dotted ? day_first : make_date(n[2], n[0], n[1]), day_first};
}

bool is_date(std::string_view text) {
  const auto [month_first, day_first] = read_date(text);
  return month_first || day_first;
}

DateReader::DateReader(const FileLayout& layout) {
  constexpr auto orders = std::to_array<std::string_view>({"month-first", "day-first"});
  if (!layout.dates.empty()) order_ = static_cast<DateOrder>(choose("order of dates", layout.dates, orders));
  stated_ = order_.has_value();
}

void DateReader::learn(std::string_view text) {
  const auto [month_first, day_first] = read_date(text);
  if (stated_ || mixed_ || month_first.has_value() == day_first.has_value()) return;
  const DateOrder shown = month_first ? DateOrder::month_first : DateOrder::day_first;
  mixed_ = order_.value_or(shown) != shown;
  order_ = mixed_ ? std::nullopt : std::optional(shown);
}

void DateReader::presume(DateOrder usual) {
  if (!order_ && !mixed_) order_ = usual;
}

Date DateReader::parse(std::string_view key, std::string_view text) const {
  const auto [month_first, day_first] = read_date(text);
  if (!month_first && !day_first) refuse("{} '{}' is not a date; write it as YYYY-MM-DD", key, excerpt(text));
  if (order_) {
    const std::optional<Date> date = order_ == DateOrder::month_first ? month_first : day_first;
    if (!date) refuse("{} '{}' has day and month in the other order than the layout gives", key, text);
    return *date;
  }
  if (month_first && day_first && month_first != day_first) {
    refuse(
        "{} '{}' could be {} (month first) or {} (day first); write it as YYYY-MM-DD, or for a file give the "
        "order of its dates",
        key, text, iso(*month_first), iso(*day_first));
  }
  return month_first ? *month_first : day_first.value_or(Date{});
}

Date parse_date(std::string_view key, std::string_view text) {
  return DateReader().parse(key, text);
}

}  // namespace gridstride::io
