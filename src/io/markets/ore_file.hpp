/// The Open Source Risk Engine's files of market data and of fixings, which have a date, a key and a value on
/// each line. As in ORE's loader, a line that starts with '#' is skipped, and separators may be mixed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gridstride/files.hpp"
#include "io/text/csv.hpp"

namespace gridstride::io {

/// Each function returns nothing if the text is not such a file. The rows' cells are the date, the key and
/// the value.
std::optional<Table> ore_market_table(const Source& source, std::string_view text);
std::optional<Table> ore_fixings_table(const Source& source, std::string_view text);

/// The date of each row. ORE puts the day first, but a spreadsheet may have turned dates that have slashes.
/// So if those could be either way, they are refused, unless the caller will check them against a date of its
/// own.
std::vector<Date> ore_dates(const Table& table, bool checked_by_caller);

struct OreLine {
  const Row* row;
  std::optional<Date> date;
  /// The key is in lower case, and split at its slashes.
  std::vector<std::string> key;

  [[nodiscard]] std::string_view value() const { return row->cell(2); }
};
/// The lines of some kinds, such as "mm/rate".
std::vector<OreLine> ore_lines(const Table& table, std::initializer_list<std::string_view> kinds,
                               bool checked_by_caller);

/// Adds the file's lines to `counts`, by kind. A file that is read again for another purpose keeps its
/// entries.
void count_lines(const Table& table, const std::vector<const Row*>& used, std::vector<MarketLines>& counts);

}  // namespace gridstride::io
