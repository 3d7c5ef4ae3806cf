#include "io/markets/ore_file.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "io/markets/market_table.hpp"

namespace gridstride::io {
namespace {

using Cells = std::vector<std::string>;
using IsKey = bool (*)(std::string_view);

/// ORE's own come first. The others serve a line whose date has spaces, or whose value has a decimal comma.
constexpr auto separator_sets = std::to_array<std::string_view>({",;\t |", ";\t|", ",", " \t"});

/// A run of separators counts as one, and those inside quotes as none. It stops after a fourth cell.
Cells split_line(std::string_view line, std::string_view separators) {
  Cells cells;
  std::string cell;
  bool quoted = false;
  for (std::size_t k = 0; k <= line.size() && cells.size() <= 3; ++k) {
    if (k == line.size() || (!quoted && separators.find(line[k]) != std::string_view::npos)) {
      if (!trim(cell).empty()) cells.emplace_back(trim(cell));
      cell.clear();
    } else if (line[k] == '"') {
      quoted = !quoted;
    } else {
      cell += line[k];
    }
  }
  return cells;
}

bool is_index_key(std::string_view cell) {
  return std::isalpha(static_cast<unsigned char>(cell[0])) != 0 && !is_blank(cell) &&
         cell.find_first_of(" ,;\t|") == std::string_view::npos && !is_date(cell);
}

bool is_market_key(std::string_view cell) {
  return std::ranges::count(cell, '/') >= 2 && is_index_key(cell);
}

/// The line's date, key and value, wherever in it they stand. Only the value may be missing.
std::optional<Cells> datum_in(std::string_view line, IsKey is_key) {
  for (const std::string_view separators : separator_sets) {
    Cells cells = split_line(line, separators);
    const auto key = std::ranges::find_if(cells, is_key);
    if (cells.size() > 3 || key == cells.end()) continue;
    const std::string name = std::move(*key);
    cells.erase(key);
    const auto date = std::ranges::find_if(cells, is_date);
    if (date == cells.end()) continue;
    const std::string day = std::move(*date);
    cells.erase(date);
    return Cells{day, name, cells.empty() ? "" : cells[0]};
  }
  return std::nullopt;
}

bool is_ore_header(std::string_view line) {
  constexpr auto names =
      std::to_array<std::string_view>({"date", "datumdate", "fixingdate", "key", "id", "name", "datumid",
                                       "fixingid", "value", "datumvalue", "fixingvalue"});
  const Cells cells = split_line(line, separator_sets[0]);
  return cells.size() == 3 &&
         std::ranges::all_of(cells, [&](const auto& cell) { return is_one_of(squeezed(cell), names); });
}

/// `is_title` says whether a line above the first datum may be passed over.
std::optional<Table> ore_table(const Source& source, std::string_view text, IsKey is_key,
                               bool (*is_title)(std::string_view)) {
  Table table = Table::of(source);
  table.header.cells = {"date", "index", "rate"};
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const std::size_t start = line.find_first_not_of(",;\t |\"");
    if (start == std::string_view::npos || trim(line).empty()) continue;
    const bool comment = is_comment(line.substr(start));
    if (auto cells = comment ? std::nullopt : datum_in(line, is_key)) {
      require(table.rows.size() < max_rows, "{}: it has more than {} rows", table.file, max_rows);
      table.rows.push_back({number, std::move(*cells)});
    } else if (!table.rows.empty()) {
      require(comment || is_ore_header(line),
              "{}:{}: a line of ORE's has a date, a key and a value, but this is '{}'", table.file, number,
              excerpt(line));
    } else if (comment || is_ore_header(line) || is_title(line)) {
      table.titles.push_back({number, {std::string(line)}, comment});
    } else {
      return std::nullopt;
    }
  }
  if (table.rows.empty()) return std::nullopt;
  table.header.line = table.rows[0].line;
  return table;
}

/// The key's first two parts, such as "ir_swap/rate".
std::string kind_of(const Row& row) {
  const std::string_view key = row.cell(1);
  return normalized(key.substr(0, key.find('/', key.find('/') + 1)));
}

}  // namespace

std::optional<Table> ore_market_table(const Source& source, std::string_view text) {
  // The first datum comes soon, or this is a table of another kind.
  std::string_view top = text;
  bool has_datum = false;
  for (int titles = 0; titles <= max_title_lines && !top.empty() && !has_datum;) {
    const std::string_view line = take_line(top);
    if (is_comment(line) || trim(line).empty()) continue;
    has_datum = datum_in(line, is_market_key).has_value();
    ++titles;
  }
  if (!has_datum) return std::nullopt;
  std::optional<Table> table = ore_table(source, text, is_market_key, [](std::string_view) { return true; });
  for (std::size_t k = 0; table && k < table->titles.size(); ++k) {
    const Row& title = table->titles[k];
    const auto is_datum_key = [](const std::string& cell) {
      return is_market_key(cell) && std::ranges::count(cell, '/') > 3;
    };
    require(
        title.commented || std::ranges::none_of(split_line(title.cells[0], separator_sets[0]), is_datum_key),
        "{}: a line of ORE's has a date, a key and a value, but this is '{}'", table->place(title),
        excerpt(title.cells[0]));
  }
  return table;
}

std::optional<Table> ore_fixings_table(const Source& source, std::string_view text) {
  // Any other header, and any other row of data, belongs to a table of named columns.
  return ore_table(source, text, is_index_key, [](std::string_view line) {
    return split_line(line, ",;\t|").size() == 1 && !is_date(split_line(line, separator_sets[0]).at(0)) &&
           squeezed(split_line(line, separator_sets[0]).at(0)) != "date";
  });
}

std::vector<Date> ore_dates(const Table& table, bool checked_by_caller) {
  const auto has_slashes = [](const Row& row) { return row.cell(0).find('/') != std::string_view::npos; };
  // ORE writes dd/mm/yyyy in full. Any other spelling with slashes has been through a spreadsheet.
  const auto is_ores = [&](const Row& row) { return has_slashes(row) && row.cell(0).size() == 10; };
  const bool day_first = std::ranges::none_of(table.rows, has_slashes) ||
                         (checked_by_caller && std::ranges::all_of(table.rows, is_ores));
  return read_dates(table, 0, day_first ? std::optional(DateOrder::day_first) : std::nullopt);
}

std::vector<OreLine> ore_lines(const Table& table, std::initializer_list<std::string_view> kinds,
                               bool checked_by_caller) {
  require(table.layout.columns.empty(), "{}: ORE's lines have no columns to pick", table.file);
  const std::vector<Date> dates = ore_dates(table, checked_by_caller);
  std::vector<OreLine> lines;
  for (std::size_t k = 0; k < dates.size(); ++k) {
    const Row& row = table.rows[k];
    if (!is_one_of(kind_of(row), kinds)) continue;
    const std::string text = normalized(row.cell(1));
    const std::vector key = split(text, '/');
    lines.push_back({&row, dates[k], {key.begin(), key.end()}});
  }
  return lines;
}

void count_lines(const Table& table, const std::vector<const Row*>& used, std::vector<MarketLines>& counts) {
  const auto in_capitals = [](std::string kind) {
    std::ranges::transform(kind, kind.begin(), [](unsigned char c) { return std::toupper(c); });
    return kind;
  };
  if (std::ranges::count(counts, table.file, &MarketLines::file) == 0) {
    std::map<std::string, std::int64_t> totals;
    for (const Row& row : table.rows) ++totals[kind_of(row)];
    for (const auto& [kind, total] : totals) counts.push_back({table.file, in_capitals(kind), 0, total});
  }
  for (const Row* row : used) {
    const std::string kind = in_capitals(kind_of(*row));
    const auto count = std::ranges::find_if(
        counts, [&](const auto& each) { return each.file == table.file && each.kind == kind; });
    ++count->used;
    --count->skipped;
  }
}

}  // namespace gridstride::io
