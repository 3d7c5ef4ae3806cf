#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.hpp"

namespace gridstride::io {

struct Row {
  int line = 0;
  /// Trimmed.
  std::vector<std::string> cells;

  /// Empty past the end of the row.
  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

struct Table {
  std::string file;
  /// The text of the rows above the header.
  std::string title;
  char separator = ',';
  Row header;
  /// None has text beyond the header's last column.
  std::vector<Row> rows;
  /// As Source::text.
  bool from_program = false;

  /// "file:line"
  [[nodiscard]] std::string place(const Row& row) const { return file + ':' + std::to_string(row.line); }
  /// For a file with no header: the row that was taken for one is data.
  void demote_header() { rows.insert(rows.begin(), header); }
};

/// Reads cells separated by commas, semicolons, tabs, bars or spaces: whichever first gives a row that
/// `is_header`. Titles above that row, empty rows, comments that start with '#', and repeats of the header
/// are dropped. `expected` describes the header, for the message when there is none.
Table read_table(const Source& source, const std::function<bool(const Row&)>& is_header,
                 std::string_view expected);

/// Quoted if it has to be, and behind an apostrophe if a spreadsheet would run it as a formula.
std::string csv_text(std::string_view text);

}  // namespace gridstride::io
