#include "core/require.hpp"
#include "io/dates.hpp"
#include "io/market_data.hpp"
#include "io/numbers.hpp"
#include "io/readers.hpp"
#include "io/words.hpp"

namespace gridstride {
namespace {

using namespace io;

struct Columns {
  std::size_t date;
  std::size_t rate;
  /// Where a file of several rates says which a row has.
  std::optional<std::size_t> name;
  bool has_header;
};

std::optional<Columns> find_columns(const Row& row) {
  const auto date = find_column(row, {"date"});
  const auto rate = find_column(row, {"rate", "value", "fixing", "sofr", "estr"}, {"date", "type", "name"});
  if (date && rate) return Columns{*date, *rate, find_column(row, {"type", "name", "key"}), true};
  const auto [month_first, day_first] = read_date(row.cell(0));
  if (!month_first && !day_first) return std::nullopt;
  if (parse_rate(row.cell(1)) && row.cell(2).empty()) return Columns{0, 1, {}, false};
  if (!parse_rate(row.cell(1)) && parse_rate(row.cell(2))) return Columns{0, 2, 1, false};
  return std::nullopt;
}

}  // namespace

std::map<Date, double> io::fixings_from(const Source& source, Index index) {
  std::optional<Columns> found;
  Table table = read_table(
      source, [&](const Row& row) { return (found = find_columns(row)).has_value(); },
      "fixings as date,rate or as date,index,rate");
  const Columns columns = found.value_or(Columns{});
  const std::string_view heading = columns.has_header ? table.header.cell(columns.rate) : "";
  require(index_in(heading).value_or(index) == index, "{}: these are not {} fixings", table.file,
          index_name(index));
  const Unit unit(heading, table.title, most_decimal_rate);
  if (!columns.has_header) table.demote_header();
  std::erase_if(table.rows, [&](const Row& row) {
    return is_blank(row.cell(columns.rate)) || (columns.name && index_in(row.cell(*columns.name)) != index);
  });
  require(!table.rows.empty(), "{}: it has no {} fixings", table.file, index_name(index));

  const std::vector<Date> dates = read_dates(table, columns.date);
  std::map<Date, double> fixings;
  for (std::size_t k = 0; k < dates.size(); ++k) {
    located(table.place(table.rows[k]), [&] {
      const double rate = unit.read(table.rows[k].cell(columns.rate));
      require(fixings.try_emplace(dates[k], rate).first->second == rate,
              "{} has another rate on an earlier line", iso(dates[k]));
    });
  }
  return fixings;
}

}  // namespace gridstride
