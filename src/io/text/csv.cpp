#include "io/text/csv.hpp"

#include <csv.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "core/require.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

constexpr std::size_t max_columns = 20'000;  // more than a spreadsheet has
constexpr std::size_t max_line_bytes = std::size_t{1} << 20U;

/// Feeds libcsv a line at a time, so that each row knows where it starts.
class RowReader {
 public:
  RowReader(std::string_view text, char separator, bool has_comments)
      : rest_(text), spaced_(separator == ' '), has_comments_(has_comments) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, max_line_bytes);
  }
  ~RowReader() { csv_free(&parser_); }
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;

  /// The next row that has any text. `closed()` is then false if the file ended inside its quotes.
  std::optional<Row> next() {
    while (!rest_.empty()) {
      std::string_view line = next_line();
      if (trim(line).empty()) continue;
      row_ = {.line = lines_, .cells = {}, .commented = has_comments_ && is_comment(line)};
      closed_ = false;
      parse(line);
      while (!closed_ && !row_.commented && !rest_.empty()) parse(next_line());
      // A quotation mark in a comment opens nothing.
      if (!closed_ && row_.commented) csv_fini(&parser_, on_cell, on_row, this);
      if (spaced_) std::erase(row_.cells, "");
      row_.width = row_.cells.size();
      while (!row_.cells.empty() && row_.cells.back().empty()) row_.cells.pop_back();
      // A spreadsheet puts quotes around a comment that holds a separator.
      if (has_comments_ && row_.cells.size() == 1 && is_comment(row_.cells[0])) row_.commented = true;
      if (!closed_ || !row_.cells.empty()) return std::move(row_);
    }
    return std::nullopt;
  }

  [[nodiscard]] bool closed() const { return closed_; }

 private:
  std::string_view next_line() {
    ++lines_;
    return take_line(rest_);
  }

  static void on_cell(void* data, std::size_t size, void* self) {
    auto& cells = static_cast<RowReader*>(self)->row_.cells;
    if (cells.size() <= max_columns) cells.emplace_back(trim({static_cast<const char*>(data), size}));
  }
  static void on_row(int /*terminator*/, void* self) { static_cast<RowReader*>(self)->closed_ = true; }

  void parse(std::string_view line) {
    for (const std::string_view bytes : {line, std::string_view("\n")})
      csv_parse(&parser_, bytes.data(), bytes.size(), on_cell, on_row, this);
  }

  csv_parser parser_{};
  std::string_view rest_;
  bool spaced_;
  bool has_comments_;
  int lines_ = 0;
  Row row_;
  bool closed_ = false;
};

/// Where a table starts under one separator.
struct Head {
  char separator;
  std::vector<Row> titles;
  Row header;
  /// Rows from this line on belong to the table.
  int first_line;
};

Row without_hash(Row row) {
  std::string& first = row.cells[0];
  first = trim(std::string_view(first).substr(std::min(first.find_first_not_of('#'), first.size())));
  return row;
}

/// The titles end at the first row of data, which is `data`, and no known header has been met.
Head head_above(const Row& data, std::vector<std::string> implied, char separator, std::vector<Row> titles) {
  const Row* above = titles.empty() || titles.back().commented ? nullptr : &titles.back();
  // A row of as many cells is a header, though of names that the reader will refuse. Any title has several
  // words, so among spaces the count must match.
  const bool is_header = above != nullptr && above->cells.size() >= implied.size() &&
                         (separator != ' ' || above->cells.size() == data.cells.size());
  Row header = is_header ? *above : Row{data.line, std::move(implied)};
  if (is_header) titles.pop_back();
  return {separator, std::move(titles), std::move(header), data.line};
}

std::optional<Head> find_head(const Source& source, std::string_view text, char separator,
                              const TableStart& start) {
  RowReader reader(text, separator, !source.text);
  std::vector<Row> titles;
  std::optional<Row> commented_header;
  while (std::ssize(titles) <= max_title_lines) {
    std::optional<Row> row = reader.next();
    if (!row || !reader.closed()) break;
    if (row->commented) {
      if (Row bare = without_hash(*row); start.is_header(bare)) commented_header = std::move(bare);
    } else if (start.is_header(*row)) {
      return Head{separator, std::move(titles), *row, row->line + 1};
    } else if (commented_header && row->cells.size() > 1) {
      std::erase_if(titles, [&](const Row& title) { return title.line >= commented_header->line; });
      return Head{separator, std::move(titles), *commented_header, commented_header->line + 1};
    } else if (auto implied = start.implied_header ? start.implied_header(*row) : std::vector<std::string>();
               !implied.empty()) {
      return head_above(*row, std::move(implied), separator, std::move(titles));
    }
    titles.push_back(std::move(*row));
  }
  return std::nullopt;
}

/// Two stray quotation marks make one cell of all that lies between them, which has a row's worth of
/// separators.
bool swallows_a_row(const Row& row, char separator) {
  return std::ranges::any_of(row.cells, [&](const std::string& cell) {
    return cell.find('\n') != std::string::npos &&
           std::ranges::count(cell, separator) + 1 >= std::ssize(row.cells);
  });
}

/// A footer, such as "Source: Bloomberg" or "Note: zero rates", speaks of the table as a title does.
bool is_footer(const Row& row) {
  const std::string text = normalized(row.cell(0));
  constexpr auto openings =
      std::to_array<std::string_view>({"source:", "note:", "notes:", "disclaimer", "end of ", "page ",
                                       "generated ", "printed ", "total rows", "* "});
  return row.cells.size() == 1 &&
         std::ranges::any_of(openings, [&](auto opening) { return text.starts_with(opening); });
}

/// Spaces cannot show an empty cell, so the cells after one would each be read under the wrong heading.
void check_spaced_rows_are_full(const Table& table) {
  std::size_t width = 0;
  for (const Row& row : table.rows) width = std::max(width, row.width);
  for (const Row& row : table.rows) {
    require(
        row.width == width,
        "{}: this row has {} cells where others have {}, and spaces do not show which are empty; write - in "
        "an empty cell",
        table.place(row), row.width, width);
  }
}

void read_rows(std::string_view text, const Head& head, Table& table) {
  const std::size_t width = table.header.cells.size();
  require(width <= max_columns, "{}: it has more than {} columns", table.file, max_columns);
  RowReader reader(text, head.separator, !table.from_program);
  while (auto row = reader.next()) {
    if (row->line < head.first_line || row->cells == table.header.cells) continue;
    require(reader.closed(), "{}: a quotation mark opens here and never closes", table.place(*row));
    require(
        table.from_program || !swallows_a_row(*row, head.separator),
        "{}: a quotation mark opens here and closes on a later line, which joins rows into one; remove it",
        table.place(*row));
    require(
        row->commented || row->cells.size() <= width,
        "{}: this row has {} cells but the header has {}; name every column, and put quotes around a cell "
        "that holds a '{}'",
        table.place(*row), row->cells.size(), width, head.separator);
    require(table.rows.size() + table.comments.size() + table.titles.size() < max_rows,
            "{}: it has more than {} rows", table.file, max_rows);
    row->cells.shrink_to_fit();
    std::vector<Row>& others = row->commented ? table.comments : table.rows;
    (is_footer(*row) ? table.titles : others).push_back(std::move(*row));
  }
  if (head.separator == ' ') check_spaced_rows_are_full(table);
}

}  // namespace

std::string Row::text() const {
  std::string joined = fmt::to_string(fmt::join(cells, ", "));
  std::ranges::replace(joined, ';', ',');
  return joined;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

bool is_comment(std::string_view line) {
  line = trim(line);
  return line.starts_with('#') && !is_error_value(line.substr(0, line.find_first_of(",;\t| ")));
}

Table read_table(const Source& source, std::string_view text, const TableStart& start) {
  std::optional<Head> head;
  for (const char separator : {',', ';', '\t', '|'}) {
    auto found = find_head(source, text, separator, start);
    if (found && (!head || found->header.line < head->header.line)) head = std::move(found);
  }
  if (!head) head = find_head(source, text, ' ', start);
  if (!head) {
    refuse("{}: expected {}; if its headings have other names, pick them in the file's layout",
           source.name.string(), start.expected);
  }
  Table table = Table::of(source);
  table.separator = head->separator;
  table.titles = head->titles;
  table.header = head->header;
  read_rows(text, *head, table);
  if (std::ranges::count(table.layout.ignore, "titles", normalized) > 0) {
    table.titles.clear();
    std::erase_if(table.comments, [](const Row& row) { return row.cells.size() < 4; });
  }
  return table;
}

std::string csv_text(std::string_view text) {
  std::string cell = printable(text);
  if (trim(cell).find_first_of("=+-@") == 0) cell.insert(0, 1, '\'');
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
  csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
  return quoted;
}

}  // namespace gridstride::io
