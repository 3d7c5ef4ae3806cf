/// Finds the table in a text file, as people and spreadsheets save it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files/source.hpp"

namespace gridstride::io {

inline constexpr int max_title_lines = 100;
/// A message ends with this if it refuses a file for what its titles say.
inline constexpr std::string_view title_advice =
    R"(if that is not so, put ignore = ["titles"] in the file's layout)";
/// More than a spreadsheet has.
inline constexpr std::size_t max_rows = 1'100'000;

struct Row {
  int line = 0;
  /// The cells are trimmed, and there are no empty ones at the end.
  std::vector<std::string> cells;
  /// It is true if the row's line starts with '#'.
  bool commented = false;
  /// How many cells its line has, counting the empty ones at the end.
  std::size_t width = 0;

  /// Joins the cells with commas, which also take the place of semicolons.
  [[nodiscard]] std::string text() const;

  /// Returns an empty text past the end of the row.
  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

struct Table {
  std::string file;
  /// What the job says of the file.
  FileLayout layout;
  /// Whether the text came from a program and not from a file, as with Source::text.
  bool from_program = false;
  char separator = '\0';
  /// The rows above the header, and then any footers.
  std::vector<Row> titles{};
  Row header{};
  /// No row has text beyond the header's last column.
  std::vector<Row> rows{};
  /// The commented rows below the header.
  std::vector<Row> comments{};

  /// An empty table for this source.
  static Table of(const Source& source) {
    return {source.name.string(), source.layout, source.text.has_value()};
  }
  /// Returns "file:line".
  [[nodiscard]] std::string place(const Row& row) const { return file + ':' + std::to_string(row.line); }
};

/// How a reader knows where its table starts.
struct TableStart {
  /// It describes the header, for the message when there is none.
  std::string expected;
  std::function<bool(const Row&)> is_header;
  /// Given a row of data, it returns the headings that a file with no header implies. Otherwise it returns
  /// none.
  std::function<std::vector<std::string>(const Row&)> implied_header{};
};

/// Reads cells separated by commas, semicolons, tabs or bars: whichever starts the table first, or else
/// spaces. Empty rows and repeats of the header are dropped. A commented header counts if there is no other.
Table read_table(const Source& source, std::string_view text, const TableStart& start);

/// Removes the first line from `text`, and returns it without its ending.
std::string_view take_line(std::string_view& text);
/// Whether a line starts with '#', and not with a spreadsheet's error such as #N/A.
bool is_comment(std::string_view line);

/// A cell with control characters as escapes, quoted if it has to be, and behind an apostrophe if a
/// spreadsheet would run it as a formula.
std::string csv_text(std::string_view text);

}  // namespace gridstride::io
