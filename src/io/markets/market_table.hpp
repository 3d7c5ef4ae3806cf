/// What files of market quotes have in common: their dates, their index, and their tenors.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/require.hpp"
#include "io/text/columns.hpp"
#include "io/text/dates.hpp"

namespace gridstride::io {

/// These are the day that a quote is of, and the index that it is on.
inline const Meaning quote_date_meaning{
    "date",
    {"dates", "asof", "asofdate", "quotedate", "curvedate", "valuationdate", "pricingdate", "cob", "cobdate",
     "businessdate", "marketdate", "tradedate", "observationdate"}};
inline const Meaning index_meaning{"index",
                                   {"indexname", "floatingindex", "benchmark", "curve", "curvename"}};
/// `names`, and those of the columns that stand beside a quote without being it, such as "bid" and "change".
std::vector<std::string_view> with_quote_companions(std::vector<std::string_view> names);

/// The dates in a column, one for each row. If none of them shows the order of day and month, it is `usual`.
std::vector<Date> read_dates(const Table& table, std::size_t column, std::optional<DateOrder> usual = {});
/// Reads the dates of a series that a US agency publishes for each business day, month first. It refuses
/// dates that make a likelier series day first.
std::vector<Date> read_us_dates(const Table& table, std::size_t column);

/// A tenor such as "5Y", or a number of years. Refuses anything else.
finance::Tenor read_tenor(std::string_view cell);

/// Whether a row may be of the index, by its index and currency cells where the table has those columns.
bool is_of_index(const Table& table, const Columns& columns, const Row& row, Index index);

/// Returns the first of `words` that the titles have as one word or two in a row, or else nothing.
std::string title_word(const Table& table, Names words);
std::vector<Index> indices_in_titles(const Table& table);
/// Refuses a table whose titles have one of the `wrong` words and none of the `right` ones, as not having
/// `wanted`. Both are as split() takes them.
void refuse_titles(const Table& table, std::string_view wrong, std::string_view right,
                   std::string_view wanted);
/// Refuses a table whose titles name another index or currency, and not this one.
void check_titles(const Table& table, Index index);
/// Warns if the titles have a date, and none that is `today`.
void warn_of_title_date(const Table& table, Date today, std::vector<std::string>& warnings);

/// Keeps the lines whose `date` is the one wanted, or else the newest, and those with none. Returns that
/// date.
template <class Line>
Date keep_one_date(const std::string& file, std::vector<Line>& lines, std::optional<Date> wanted) {
  const std::optional<Date> newest = std::ranges::max(lines, {}, &Line::date).date;
  const std::optional<Date> date = wanted ? wanted : newest;
  if (!date) refuse("{}: it does not say which day its quotes are of; give the date", file);
  std::erase_if(lines, [&](const Line& line) { return line.date && line.date != date; });
  require(!lines.empty(), "{}: it has no quotes for {}; the newest are of {}", file, iso(*date),
          iso(newest.value_or(*date)));
  return *date;
}

}  // namespace gridstride::io
