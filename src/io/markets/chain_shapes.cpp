#include "io/markets/chain_shapes.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/require.hpp"
#include "io/text/dates.hpp"
#include "io/text/numbers.hpp"
#include "io/text/units.hpp"

namespace gridstride::io {
namespace {

bool is_strike_label(std::string_view cell) {
  return parse_rate(cell) || parse_amount(cell, '.') || parse_amount(cell, ',');
}

bool is_expiry_label(std::string_view cell) {
  return !is_strike_label(cell) && (parse_tenor(cell) || is_date(cell));
}

/// Returns the headings of the expiries and of the strikes, from a corner such as "Days \ Strike (%)".
std::array<std::string, 2> corner_headings(std::string_view corner) {
  const std::vector words = words_of(corner);
  const auto has = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(words, [&](const std::string& word) { return is_one_of(word, names); });
  };
  require(!has({"delta", "forward", "fwd", "log"}),
          "its corner says '{}', but strikes must be prices, or percentages of the spot", excerpt(corner));
  std::array<std::string, 2> headings{"expiry", has({"moneyness"}) ? "moneyness" : "strike"};
  for (const std::string_view unit : {"days", "weeks", "months", "years"}) {
    if (has({unit})) headings[0] = fmt::format("expiry ({})", unit);
  }
  if (has({"dte"})) headings[0] = "days";
  if (has({"%", "pct", "percent"}) && has({"strike", "strikes"}) && !has({"vol", "vols", "volatility"}))
    headings[1] = "strike (%)";
  return headings;
}

/// Whether the strikes of a matrix run down its side.
bool has_strikes_down(const Table& matrix) {
  if (is_expiry_label(matrix.header.cell(1))) return true;
  if (is_expiry_label(matrix.rows[0].cell(0)) || matrix.header.cell(1).ends_with('%')) return false;
  if (matrix.rows[0].cell(0).ends_with('%')) return true;
  // Both are plain numbers, so the corner has to say. It names the side first.
  const std::vector words = words_of(matrix.header.cell(0));
  require(!words.empty(), "write 'expiry' or 'strike' in the corner, to say which runs down the side");
  return is_one_of(words[0], {"strike", "strikes", "k", "moneyness"});
}

/// A column of a table that may have calls and puts side by side.
struct SidedColumn {
  std::string heading;
  std::optional<OptionSide> side{};
};

/// Takes the side out of a heading such as "Call Bid", "bid_put" or "P_ASK".
SidedColumn sided_column(const Table& table, std::size_t position) {
  const std::string& heading = table.header.cells[position];
  std::vector words = words_of(heading);
  for (const std::string_view side : names_of<OptionSide>) {
    // This parts a heading such as "callBid".
    if (!words.empty() && words[0].starts_with(side) && words[0].size() > side.size() + 1) {
      words.insert(words.begin() + 1, words[0].substr(side.size()));
      words[0] = side;
    }
  }
  const bool of_calls =
      std::erase_if(words, [](const auto& word) { return is_one_of(word, {"c", "call", "calls"}); }) > 0;
  const bool of_puts =
      std::erase_if(words, [](const auto& word) { return is_one_of(word, {"p", "put", "puts"}); }) > 0;
  if (of_calls == of_puts) return {heading};
  const OptionSide side = of_calls ? OptionSide::call : OptionSide::put;
  if (!words.empty()) return {fmt::to_string(fmt::join(words, " ")), side};
  const bool has_numbers =
      std::ranges::any_of(table.rows, [&](const Row& row) { return is_strike_label(row.cell(position)); });
  return {has_numbers ? "price" : "contract", side};
}

/// Returns the side that the header, or the title above it, names first. Calls come first by custom, and a
/// fit refuses prices that are the other way round.
OptionSide first_side(const Table& table, std::span<const SidedColumn> columns) {
  for (const SidedColumn& column : columns) {
    if (column.side) return *column.side;
  }
  const std::vector words = words_of(table.titles.empty() ? "" : table.titles.back().text());
  return !words.empty() && is_one_of(words[0], {"put", "puts"}) ? OptionSide::put : OptionSide::call;
}

Table table_of_side(const Table& table, std::span<const SidedColumn> columns, OptionSide side) {
  Table part = table;
  part.header.cells.clear();
  for (Row& row : part.rows) row.cells.clear();
  for (std::size_t position = 0; position < columns.size(); ++position) {
    if (columns[position].side.value_or(side) != side) continue;
    part.header.cells.push_back(columns[position].heading);
    for (std::size_t k = 0; k < part.rows.size(); ++k)
      part.rows[k].cells.emplace_back(table.rows[k].cell(position));
  }
  return part;
}

}  // namespace

bool is_surface_matrix_header(const Row& row) {
  if (row.cells.size() < 3 || is_strike_label(row.cells[0]) || is_expiry_label(row.cells[0])) return false;
  const std::span across = std::span(row.cells).subspan(1);
  return std::ranges::all_of(across, is_strike_label) || std::ranges::all_of(across, is_expiry_label);
}

Table unfolded_surface_matrix(const Table& matrix) {
  const std::string place = matrix.place(matrix.header);
  const auto [expiry, strike] = located(place, [&] { return corner_headings(matrix.header.cell(0)); });
  const bool strikes_down = located(place, [&] { return has_strikes_down(matrix); });
  require(matrix.rows.size() * matrix.header.cells.size() <= max_rows, "{}: it has more than {} cells",
          matrix.file, max_rows);
  Table list = matrix;
  list.header.cells = {strikes_down ? strike : expiry, strikes_down ? expiry : strike, "volatility"};
  list.rows.clear();
  for (const Row& row : matrix.rows) {
    for (std::size_t k = 1; k < row.cells.size(); ++k)
      list.rows.push_back({row.line, {row.cells[0], matrix.header.cells[k], row.cells[k]}});
  }
  return list;
}

std::optional<std::array<Table, 2>> calls_and_puts(const Table& table) {
  constexpr std::size_t most_columns = 200;
  require(table.header.cells.size() <= most_columns, "{}: it has more than {} columns", table.file,
          most_columns);
  std::vector<SidedColumn> columns;
  columns.reserve(table.header.cells.size());
  for (std::size_t k = 0; k < table.header.cells.size(); ++k) columns.push_back(sided_column(table, k));
  // Of two columns with one heading, each belongs to a side.
  const OptionSide first = first_side(table, columns);
  for (auto column = columns.begin(); column != columns.end(); ++column) {
    const auto twin = std::find_if(column + 1, columns.end(), [&](const SidedColumn& other) {
      return !other.side && squeezed(other.heading) == squeezed(column->heading);
    });
    if (column->side || column->heading.empty() || twin == columns.end()) continue;
    column->side = first;
    twin->side = first == OptionSide::call ? OptionSide::put : OptionSide::call;
  }
  if (std::ranges::none_of(columns, [](const SidedColumn& column) { return column.side.has_value(); }))
    return std::nullopt;
  return std::array{table_of_side(table, columns, OptionSide::call),
                    table_of_side(table, columns, OptionSide::put)};
}

}  // namespace gridstride::io
