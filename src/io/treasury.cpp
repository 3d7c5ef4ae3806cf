#include "io/treasury.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/require.hpp"
#include "io/dates.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace gridstride::io {
namespace {

constexpr double max_percent = 100;

bool is_date_column(const std::string& name) {
  return folded(name) == "date";
}

/// The rows' dates under one order of day and month; empty if some row cannot be read that way.
using Dates = std::vector<Date>;

std::array<Dates, 2> read_dates(const std::string& file, const Table& table, std::size_t column) {
  std::array<Dates, 2> orders;
  std::array<bool, 2> possible{true, true};
  for (const Row& row : table.rows) {
    const auto [month_first, day_first] = read_date(row.cell(column));
    require(month_first || day_first, "{}:{}: '{}' is not a date", file, row.line, excerpt(row.cell(column)));
    possible = {possible[0] && month_first, possible[1] && day_first};
    require(possible[0] || possible[1], "{}:{}: '{}' has day and month in another order than the rows above",
            file, row.line, row.cell(column));
    orders[0].push_back(month_first.value_or(Date{}));
    orders[1].push_back(day_first.value_or(Date{}));
  }
  for (const int order : {0, 1}) {
    if (!possible[order]) orders[order].clear();
  }
  return orders;
}

struct Choice {
  const Row* row;
  Date date;
};

std::optional<Choice> choose_row(const std::string& file, const Table& table, const Dates& dates,
                                 std::optional<Date> wanted) {
  if (dates.empty()) return std::nullopt;
  const Date date = wanted.value_or(std::ranges::max(dates));
  std::optional<Choice> choice;
  for (std::size_t k = 0; k < dates.size(); ++k) {
    if (dates[k] != date) continue;
    const Row& row = table.rows[k];
    if (choice && choice->row->cells != row.cells) {
      refuse("{}: lines {} and {} give different yields for {}", file, choice->row->line, row.line,
             iso(date));
    }
    choice = {&row, date};
  }
  return choice;
}

/// Where every day is 12 or less, the order of day and month matters only if it changes which row is meant.
/// The date is then reported month first, as the Treasury writes it.
Choice choose_row(const std::string& file, const Table& table, std::size_t column,
                  std::optional<Date> wanted) {
  const auto orders = read_dates(file, table, column);
  const auto month_first = choose_row(file, table, orders[0], wanted);
  const auto day_first = choose_row(file, table, orders[1], wanted);
  if (month_first && day_first && month_first->row != day_first->row) {
    refuse(
        "{}: its dates could be month first (line {} is {}) or day first (line {} is {}); write them as "
        "YYYY-MM-DD",
        file, month_first->row->line, iso(month_first->date), day_first->row->line, iso(day_first->date));
  }
  if (month_first) return *month_first;
  if (day_first) return *day_first;

  const Dates& dates = orders[0].empty() ? orders[1] : orders[0];
  const Date date = wanted.value_or(Date{});
  const auto distance = [&](Date other) {
    return abs(std::chrono::sys_days(other) - std::chrono::sys_days(date));
  };
  refuse("{}: it has no row for {}; the nearest is {}", file, iso(date),
         iso(std::ranges::min(dates, {}, distance)));
}

std::vector<CurveQuote> read_yields(const Row& header, const Row& row) {
  std::vector<CurveQuote> yields;
  bool could_be_decimals = true;
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    const auto tenor = parse_tenor(header.cells[column]);
    const std::string_view cell = row.cell(column);
    if (!tenor || is_blank(cell)) continue;
    const auto rate = parse_rate(cell.ends_with('%') ? std::string(cell) : fmt::format("{}%", cell));
    if (!rate || std::abs(*rate) > max_percent / 100) {
      refuse("the {} yield '{}' is not a number in percent", header.cells[column], excerpt(cell));
    }
    could_be_decimals = could_be_decimals && !cell.ends_with('%') && *rate > 0 && *rate < 0.0018;
    yields.push_back({*tenor, *rate});
  }
  require(!yields.empty(), "this row has no yields; choose another date");
  // Treasury yields have never passed 18%, and no ten-year yield has come near 0.18%.
  require(!could_be_decimals || std::ranges::max(yields, {}, &CurveQuote::tenor).tenor < 10,
          "these yields look like decimals, but the Treasury's are in percent; write 4.5 or 4.5% for 0.045");
  return yields;
}

}  // namespace

bool is_treasury_header(const Row& row) {
  return std::ranges::any_of(row.cells, is_date_column) &&
         std::ranges::any_of(row.cells,
                             [](const std::string& name) { return parse_tenor(name).has_value(); });
}

Curve treasury_curve(const Table& table, std::optional<Date> date) {
  const std::string& name = table.file;
  require(!table.rows.empty(), "{}: it has a header but no yields", name);
  const std::vector<std::string>& names = table.header.cells;
  for (const std::string& column : names) {
    // A column such as "1O Yr" must not be left out in silence.
    require(parse_tenor(column) || column.find_first_of("0123456789") != 0,
            "{}:{}: the column '{}' is not a tenor", name, table.header.line, excerpt(column));
  }
  const Choice choice =
      choose_row(name, table, std::ranges::find_if(names, is_date_column) - names.begin(), date);
  return located(table.place(*choice.row),
                 [&] { return Curve::from_par_yields(read_yields(table.header, *choice.row), choice.date); });
}

}  // namespace gridstride::io
