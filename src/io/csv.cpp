#include "io/csv.hpp"

#include <csv.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "core/require.hpp"
#include "io/file.hpp"
#include "io/words.hpp"

namespace gridstride::io {
namespace {

constexpr int max_title_lines = 100;
constexpr std::size_t max_columns = 20'000;  // more than a spreadsheet has
constexpr std::size_t max_rows = 1'100'000;  // likewise
constexpr std::size_t max_line_bytes = std::size_t{1} << 20U;

/// Feeds libcsv a line at a time, so that each row knows where it starts.
class RowReader {
 public:
  RowReader(std::string_view text, char separator) : rest_(text), spaced_(separator == ' ') {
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
      row_ = {.line = lines_ + 1, .cells = {}};
      closed_ = false;
      while (!closed_ && !rest_.empty()) {
        const std::string_view line = take_line();
        if (row_.line == lines_ && trim(line).empty()) break;
        parse(line);
        parse("\n");
      }
      if (spaced_) std::erase(row_.cells, "");
      const bool unclosed = !closed_ && parser_.quoted != 0;
      if (unclosed || std::ranges::any_of(row_.cells, [](const auto& cell) { return !cell.empty(); }))
        return std::move(row_);
    }
    return std::nullopt;
  }

  [[nodiscard]] bool closed() const { return closed_; }

 private:
  std::string_view take_line() {
    const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(line.size());
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
    ++lines_;
    return line;
  }

  void parse(std::string_view bytes) {
    const auto on_cell = [](void* data, std::size_t size, void* self) {
      auto& cells = static_cast<RowReader*>(self)->row_.cells;
      if (cells.size() <= max_columns) cells.emplace_back(trim({static_cast<const char*>(data), size}));
    };
    const auto on_row = [](int /*terminator*/, void* self) { static_cast<RowReader*>(self)->closed_ = true; };
    csv_parse(&parser_, bytes.data(), bytes.size(), on_cell, on_row, this);
  }

  csv_parser parser_{};
  std::string_view rest_;
  bool spaced_;
  int lines_ = 0;
  Row row_;
  bool closed_ = false;
};

bool is_comment(const Row& row) {
  return row.cells[0].starts_with("# ") || row.cells[0] == "#" ||
         (row.cells[0].starts_with('#') && row.cells.size() == 1);
}

void read_rows(RowReader& reader, Table& table) {
  const std::string& file = table.file;
  std::vector<std::string>& names = table.header.cells;
  require(names.size() <= max_columns, "{}: it has more than {} columns", file, max_columns);
  const std::vector<std::string> as_written = names;
  while (names.back().empty()) names.pop_back();

  while (auto row = reader.next()) {
    require(reader.closed(), "{}:{}: a quotation mark opens here and never closes", file, row->line);
    if ((is_comment(*row) && !table.from_program) || row->cells == as_written) continue;
    while (row->cells.size() > names.size() && row->cells.back().empty()) row->cells.pop_back();
    require(row->cells.size() <= names.size(),
            "{}:{}: this row has {} cells but the header has {}; put quotes around a cell that holds a '{}'",
            file, row->line, row->cells.size(), names.size(), table.separator);
    require(table.rows.size() < max_rows, "{}: it has more than {} rows", file, max_rows);
    row->cells.shrink_to_fit();
    table.rows.push_back(std::move(*row));
  }
}

}  // namespace

Table read_table(const Source& source, const std::function<bool(const Row&)>& is_header,
                 std::string_view expected) {
  const std::string text = read_text(source);
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    std::string title;
    RowReader reader(text, separator);
    for (int titles = 0; titles <= max_title_lines; ++titles) {
      auto row = reader.next();
      if (!row) break;
      if (!reader.closed() || !is_header(*row)) {
        for (const std::string& cell : row->cells) title += cell + ' ';
        continue;
      }
      Table table{.file = source.name.string(),
                  .title = std::move(title),
                  .separator = separator,
                  .header = std::move(*row),
                  .rows = {},
                  .from_program = source.text.has_value()};
      read_rows(reader, table);
      return table;
    }
  }
  refuse("{}: expected {}", source.name.string(), expected);
}

std::string csv_text(std::string_view text) {
  std::string cell(text);
  if (trim(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0) cell.insert(0, 1, '\'');
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
  csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
  return quoted;
}

}  // namespace gridstride::io
