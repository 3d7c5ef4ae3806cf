/// Tells the kinds of curve file apart, and reads those of overnight swaps.
#include <algorithm>
#include <map>

#include "core/require.hpp"
#include "io/dates.hpp"
#include "io/market_data.hpp"
#include "io/numbers.hpp"
#include "io/readers.hpp"
#include "io/treasury.hpp"
#include "io/words.hpp"

namespace gridstride {
namespace {

using namespace io;

/// Either is empty if the file does not say.
struct Line {
  const Row* row;
  std::optional<Date> date;
  std::optional<Index> index;
  std::string tenor;
  std::string_view rate;
};

std::optional<std::size_t> tenor_column(const Row& header) {
  return find_column(header, {"tenor", "term", "maturity"});
}

std::optional<std::size_t> rate_column(const Row& header) {
  return find_column(header, {"rate", "quote", "value", "mid"},
                     {"date", "tenor", "term", "maturity", "type", "zero", "forward", "change"});
}

bool is_bare_quote(const Row& row) {
  return parse_tenor(row.cell(0)) && parse_rate(row.cell(1));
}

std::vector<Line> listed_lines(Table& table) {
  const Row& header = table.header;
  if (is_bare_quote(header)) table.demote_header();
  const auto date_column = find_column(header, {"date"}, {"maturity", "end", "start"});
  const std::vector<Date> dates = date_column ? read_dates(table, *date_column) : std::vector<Date>();
  const auto index_column = find_column(header, {"index"});
  std::vector<Line> lines;
  lines.reserve(table.rows.size());
  for (const Row& row : table.rows) {
    lines.push_back(
        {&row, date_column ? std::optional(dates[lines.size()]) : std::nullopt,
         index_in(index_column ? row.cell(*index_column) : header.cell(rate_column(header).value_or(1))),
         std::string(row.cell(tenor_column(header).value_or(0))), row.cell(rate_column(header).value_or(1))});
  }
  return lines;
}

/// IR_SWAP/RATE/currency/index/forward start/1D/tenor
std::vector<Line> ore_swap_lines(Table& table) {
  std::vector<Line> lines;
  for (const OreLine& line : ore_lines(table, "ir_swap/rate/")) {
    if (line.key.size() != 7 || line.key[5] != "1d" || !index_in(line.key[3])) continue;
    lines.push_back({line.row, line.date, index_in(line.key[3]), line.key[6], line.value});
  }
  return lines;
}

Index choose_index(const std::string& file, std::vector<Line>& lines, std::optional<Index> wanted) {
  const std::optional<Index> index = wanted ? wanted : lines.front().index;
  if (!index) refuse("{}: it does not name its index; give the index, SOFR or ESTR", file);
  const auto others =
      std::erase_if(lines, [&](const Line& line) { return line.index && line.index != index; });
  require(wanted || others == 0, "{}: it has both SOFR and ESTR swaps; give the index", file);
  require(!lines.empty(), "{}: it has no {} swaps, only another index's", file, index_name(*index));
  return *index;
}

Date choose_date(const std::string& file, std::vector<Line>& lines, std::optional<Date> wanted) {
  const std::optional<Date> newest = std::ranges::max(lines, {}, &Line::date).date;
  const std::optional<Date> date = wanted ? wanted : newest;
  if (!date) refuse("{}: it does not say which day its quotes are of; give the date", file);
  std::erase_if(lines, [&](const Line& line) { return line.date && line.date != date; });
  require(!lines.empty(), "{}: it has no quotes for {}; the newest are of {}", file, iso(*date),
          iso(newest.value_or(*date)));
  return *date;
}

Curve overnight_curve(Table& table, std::optional<Date> wanted_date, std::optional<Index> wanted_index) {
  const bool ore = is_ore_line(table.header);
  std::vector<Line> lines = ore ? ore_swap_lines(table) : listed_lines(table);
  require(!lines.empty(),
          "{}: it has no overnight-swap quotes, such as IR_SWAP/RATE/USD/SOFR/0D/1D/5Y or 5Y,0.04",
          table.file);
  const Index index = choose_index(table.file, lines, wanted_index);
  const Date date = choose_date(table.file, lines, wanted_date);

  const auto heading = [&](std::optional<std::size_t> column) {
    return column && !ore ? table.header.cell(*column) : "";
  };
  Unit unit(heading(rate_column(table.header)), table.title, most_decimal_rate);
  for (const Line& line : lines) unit.learn(line.rate);
  std::map<double, double> rates;
  for (const Line& line : lines) {
    if (is_blank(line.rate)) continue;
    located(table.place(*line.row), [&] {
      const double rate = unit.read(line.rate);
      require(rates.try_emplace(read_tenor(line.tenor, heading(tenor_column(table.header))), rate)
                      .first->second == rate,
              "{} has another rate on an earlier line", line.tenor);
    });
  }
  std::vector<CurveQuote> quotes;
  quotes.reserve(rates.size());
  for (const auto& [tenor, rate] : rates) quotes.push_back({tenor, rate});
  return located(table.file, [&] { return Curve::from_overnight_swaps(index, date, quotes); });
}

}  // namespace

Curve io::curve_from(const Source& source, std::optional<Date> date, std::optional<Index> index) {
  const auto is_header = [](const Row& row) {
    return is_treasury_header(row) || is_ore_line(row) || is_bare_quote(row) ||
           (tenor_column(row) && rate_column(row));
  };
  Table table = read_table(
      source, is_header,
      "the Treasury's daily par yield curve rates (a header with 'Date' and tenors like '1 Mo' and '10 Yr'), "
      "or overnight swaps as tenor,rate or as ORE's date,key,value lines");
  if (!is_treasury_header(table.header)) return overnight_curve(table, date, index);
  require(!index, "{}: it has the layout of Treasury par yields, which take no index", table.file);
  return treasury_curve(table, date);
}

}  // namespace gridstride
