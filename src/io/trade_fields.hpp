/// The trades of a job as text, from its [[trade]] tables and its CSV book, for any kind of model.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/dates.hpp"
#include "io/section.hpp"

namespace gridstride::io {

using Keys = std::vector<std::string_view>;

struct BookFormat {
  /// Those of a [[trade]] table, which are also the columns of a CSV book.
  Keys keys;
  /// The columns that a book must have. One for `start` stands in for `expiry`.
  Keys required;
  /// Numbers that are never grouped in thousands, or else dates; and numbers that may be grouped.
  Keys plain;
  Keys amounts;
  /// A column whose name has the first of a pair in it may be meant for the second.
  std::vector<std::pair<std::string_view, std::string_view>> hints;
  std::size_t most_trades;
};

/// One trade. A value that is not given is empty.
struct TradeFields {
  [[nodiscard]] const std::string& operator[](std::string_view key) const;
  /// Refuses an empty value.
  [[nodiscard]] const std::string& given(std::string_view key) const;
  [[nodiscard]] double amount(std::string_view key) const;
  /// Empty if the value is a date.
  [[nodiscard]] std::optional<double> years(std::string_view key) const;

  std::span<const std::string_view> keys;
  std::vector<std::string> values;
  /// Those that its numbers may have: "." or "," or both.
  std::string decimal_marks = ".";
  DateOrder date_order{};
};

/// An amount that may be grouped in thousands, as a value of `key`.
double read_amount(std::string_view key, std::string_view text, std::string_view decimal_marks);

/// Calls `add` on each trade, and puts its file and line in front of a refusal. Every trade has an id.
void read_trades(const Section& top, const BookFormat& format, std::vector<std::filesystem::path>& sources,
                 std::vector<std::string>& warnings, const std::function<void(const TradeFields&)>& add);

}  // namespace gridstride::io
