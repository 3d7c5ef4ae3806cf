
#include <algorithm>
#include <cmath>
#include <vector>

#include "core/grouped_warnings.hpp"
#include "io/markets/curve_quotes.hpp"
#include "io/markets/market_table.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// Returns the tenor in years. FRED has the same series under names such as DGS3MO and DGS10.
std::optional<double> tenor_of_heading(std::string_view heading) {
  std::string text = normalized(heading);
  if (text.ends_with("(%)")) text.resize(text.size() - 3);
  if (text.starts_with("dgs")) text = text.substr(3) + (text.ends_with("mo") ? "" : "y");
  const auto tenor = parse_tenor(text);
  return tenor ? std::optional(tenor->years) : std::nullopt;
}

TableFormat treasury_format() {
  return {.meanings = {quote_date_meaning},
          .is_own_heading = [](std::string_view heading) { return tenor_of_heading(heading).has_value(); }};
}

const Row& row_of(const Table& table, const std::vector<Date>& dates, Date date) {
  const Row* found = nullptr;
  for (std::size_t k = 0; k < dates.size(); ++k) {
    if (dates[k] != date) continue;
    const Row& row = table.rows[k];
    if (found != nullptr && found->cells != row.cells)
      refuse("{}: lines {} and {} give different yields for {}", table.file, found->line, row.line,
             iso(date));
    found = &row;
  }
  if (found != nullptr) return *found;
  const auto distance = [&](Date other) {
    return abs(std::chrono::sys_days(other) - std::chrono::sys_days(date));
  };
  refuse("{}: it has no row for {}; the nearest is {}", table.file, iso(date),
         iso(std::ranges::min(dates, {}, distance)));
}

std::vector<CurveQuote> read_yields(const Table& table, const Columns& columns, const Row& row,
                                    GroupedWarnings& warnings) {
  require(row.width > columns.own().back(),
          "this row has {} cells but the header has {}, so it is not clear which tenors they are of",
          row.width, table.header.cells.size());
  const Unit stated = layout_unit(table.layout);
  const RateReader rates(first_stated({stated, Unit::percent}));
  std::vector<CurveQuote> yields;
  bool could_be_decimals = stated == Unit::none;
  for (const std::size_t column : columns.own()) {
    const std::string& heading = table.header.cells[column];
    const std::string_view cell = row.cell(column);
    // The Treasury leaves a tenor blank on the days for which it did not publish it.
    if (is_blank(cell) && !cell.empty())
      warnings.add(heading, "left out of the curve, since it has no yield", cell);
    if (is_blank(cell)) continue;
    const double rate = located(fmt::format("the {} yield", heading), [&] { return rates.read(cell); });
    require(std::abs(rate) <= 1, "the {} yield '{}' is not a number in percent", heading, excerpt(cell));
    could_be_decimals = could_be_decimals && parse_decimal(cell) && rate > 0 && rate < 0.0018;
    yields.push_back({tenor_of_heading(heading).value_or(0), rate});
  }
  require(!yields.empty(), "this row has no yields; choose another date");
  // Treasury yields have never passed 18%, and no ten-year yield has come near 0.18%.
  require(
      !could_be_decimals || std::ranges::max(yields, {}, &CurveQuote::tenor).tenor < 10,
      "these yields look like decimals, but the Treasury's are in percent; write 4.5 or 4.5% for 0.045, or "
      "state the unit in the file's layout");
  return yields;
}

}  // namespace

bool is_treasury_header(const Row& row, const FileLayout& layout) {
  const TableFormat format = treasury_format();
  return std::ranges::any_of(row.cells, format.is_own_heading) && !format.keys_in(row, layout).empty();
}

Curve treasury_curve(const Table& table, std::optional<Date> date) {
  require(!table.rows.empty(), "{}: it has a header but no yields", table.file);
  refuse_titles(table, "sofr estr ester ois swap swaps zero forward", "treasury", "Treasury par yields");
  const Columns columns(table, treasury_format());
  require(!columns.own().empty(), "{}: its layout leaves no tenor to read", table.file);
  const std::vector<Date> dates = read_us_dates(table, columns.need("date").position);
  // FRED has a row with no yields for a holiday.
  Date newest = std::ranges::min(dates);
  for (std::size_t k = 0; k < dates.size(); ++k) {
    const auto has_yield = [&](std::size_t column) { return !is_blank(table.rows[k].cell(column)); };
    if (std::ranges::any_of(columns.own(), has_yield)) newest = std::max(newest, dates[k]);
  }
  const Date day = date.value_or(newest);
  const Row& row = row_of(table, dates, day);
  GroupedWarnings left_out("tenor");
  Curve curve = located(table.place(row), [&] {
    return Curve::from_par_yields(read_yields(table, columns, row, left_out), day);
  });
  left_out.append_to(curve.warnings);
  return curve;
}

}  // namespace gridstride::io
