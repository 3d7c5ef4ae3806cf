/// The quotes of a curve, from each kind of file that has them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gridstride/files.hpp"
#include "io/text/csv.hpp"

namespace gridstride::io {

struct OvernightQuotes {
  Index index;
  Date date;
  std::vector<CurveQuote> quotes{};
  std::vector<std::string> warnings{};

  /// A quote that is there already counts once. Refuses one that is there with another rate.
  void add(const CurveQuote& quote, std::string_view name);
};

/// Reads ORE's lines of deposits, futures and swaps.
OvernightQuotes ore_curve_quotes(const Table& table, std::optional<Date> date, std::optional<Index> index,
                                 std::vector<MarketLines>& counts);

/// Reads a table with a row for each tenor.
OvernightQuotes listed_curve_quotes(const Table& table, std::optional<Date> date, std::optional<Index> index);
bool is_curve_list_header(const Row& row, const FileLayout& layout);
/// This is the TableStart::implied_header of such a table.
std::vector<std::string> implied_curve_header(const Row& row);

/// These two are for the US Treasury's daily par yield curve rates.
bool is_treasury_header(const Row& row, const FileLayout& layout);

/// Bootstraps the row of `date`, or else the newest.
Curve treasury_curve(const Table& table, std::optional<Date> date);

}  // namespace gridstride::io
