#include "io/market_data.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <ranges>

#include "core/require.hpp"
#include "io/dates.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace gridstride::io {
namespace {

std::string_view unit_in(std::string_view text) {
  std::string words = ' ' + folded(text) + ' ';
  std::ranges::replace_if(words, [](unsigned char c) { return c != '%' && std::isalpha(c) == 0; }, ' ');
  const auto has = [&](std::string_view word) { return words.find(word) != std::string::npos; };
  const bool points = has(" bp ") || has(" bps ") || has(" basis point");
  const bool percent = has("%") || has(" percent ") || has(" pct ");
  if (points == percent || has(" change")) return "";
  return points ? "bp" : "%";
}

bool is_key(std::string_view cell) {
  return std::ranges::count(cell, '/') >= 2 && std::isalpha(static_cast<unsigned char>(cell[0])) != 0 &&
         cell.find_first_of(" ,;\t|") == std::string_view::npos;
}

bool is_date(std::string_view cell) {
  const auto [month_first, day_first] = read_date(cell);
  return !is_key(cell) && (month_first || day_first);
}

}  // namespace

Unit::Unit(std::string_view heading, std::string_view title, double most_decimal)
    : suffix_(unit_in(heading).empty() ? unit_in(title) : unit_in(heading)), most_decimal_(most_decimal) {}

void Unit::learn(std::string_view cell) {
  if (!example_ && !parse_decimal(cell)) example_ = parse_rate(cell);
}

double Unit::read(std::string_view cell) const {
  const auto bare = parse_decimal(cell);
  const auto value = parse_rate(bare ? fmt::format("{}{}", cell, suffix_) : std::string(cell));
  if (!value) refuse("'{}' is not a number", excerpt(cell));
  const bool fits_percent = example_ && std::abs((*value / 100) - *example_) < std::abs(*value - *example_);
  require(
      !bare || !suffix_.empty() || (std::abs(*value) < most_decimal_ && !fits_percent),
      "{0} does not look like a decimal, and its unit is not given; write {0}% or {0}bp, or put % or bp in "
      "the heading or in a title above it",
      cell);
  return *value;
}

std::optional<std::size_t> find_column(const Row& header, std::initializer_list<std::string_view> pieces,
                                       std::initializer_list<std::string_view> but_not) {
  const auto found = std::ranges::find_if(
      header.cells, [&](const auto& name) { return mentions(name, pieces) && !mentions(name, but_not); });
  return found == header.cells.end() ? std::nullopt
                                     : std::optional<std::size_t>(found - header.cells.begin());
}

double read_tenor(std::string_view cell, std::string_view heading) {
  for (const std::string_view unit : {"month", "week", "day"}) {
    if (parse_decimal(cell) && mentions(heading, {unit}))
      return parse_tenor(fmt::format("{}{}", cell, unit)).value_or(0);
  }
  if (const auto years = parse_tenor(cell)) return *years;
  if (const auto years = parse_decimal(cell)) return *years;
  refuse("'{}' is not a tenor, such as 2W, 18M or 5Y", excerpt(cell));
}

std::vector<Date> read_dates(const Table& table, std::size_t column) {
  DateOrder order;
  for (const Row& row : table.rows) order.learn(row.cell(column));
  std::vector<Date> dates;
  dates.reserve(table.rows.size());
  for (const Row& row : table.rows)
    dates.push_back(located(table.place(row), [&] { return order.parse("the date", row.cell(column)); }));
  return dates;
}

bool is_ore_line(const Row& row) {
  return std::ranges::count(row.cells, "") + 3 <= std::ssize(row.cells) &&
         std::ranges::any_of(row.cells, is_key) && std::ranges::any_of(row.cells, is_date);
}

std::vector<OreLine> ore_lines(Table& table, std::string_view kind) {
  const std::vector<std::string>& first = table.header.cells;
  const std::size_t key = std::ranges::find_if(first, is_key) - first.begin();
  const std::size_t date = std::ranges::find_if(first, is_date) - first.begin();
  std::size_t value = (key + 1) % first.size();
  while (value == date || (value != key && first[value].empty())) value = (value + 1) % first.size();
  table.demote_header();
  std::erase_if(table.rows, [&](const Row& row) { return !folded(row.cell(key)).starts_with(kind); });

  const std::vector<Date> dates = read_dates(table, date);
  std::vector<OreLine> lines;
  for (const Row& row : table.rows) {
    OreLine& line = lines.emplace_back(OreLine{&row, dates[lines.size()], {}, row.cell(value)});
    const std::string text = folded(row.cell(key));
    for (const auto part : std::views::split(text, '/')) line.key.emplace_back(part.begin(), part.end());
  }
  return lines;
}

}  // namespace gridstride::io
