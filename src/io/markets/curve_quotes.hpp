/// The quotes of a curve, from each kind of file that has them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gridstride/files.hpp"
#include "io/text/csv.hpp"
#include "io/text/dates.hpp"

namespace gridstride::io {

struct CurveRequest {
  /// By default the file's newest day, and the one overnight index that it has.
  std::optional<Date> date{};
  std::optional<Index> index{};
  BootstrapOptions options{};
  /// It takes the place of the fixings in `options`, and is read once the index is known.
  std::optional<Source> fixings{};
  /// This is CurveQuote::compounding, without which zero rates are refused.
  std::optional<int> compounding{};
};
int parse_compounding(std::string_view key, std::string_view word);

struct IndexQuotes {
  Index index;
  Date date;
  std::vector<CurveQuote> quotes{};
  /// These are ORE's lines, each with the position of its quote.
  std::vector<std::pair<const Row*, std::size_t>> lines{};
  std::vector<std::string> warnings{};

  /// Returns the quote's position. One that is there already counts once, and is refused if its rate differs.
  std::size_t add(const CurveQuote& quote, std::string_view name);
};

/// Returns the quote of a zero rate at a tenor or a date, with its compounding and no rate yet.
CurveQuote zero_rate_quote(std::string_view maturity, const DateReader& dates,
                           std::optional<int> compounding);
Date zero_rate_maturity(const finance::Calendar& calendar, const CurveQuote& quote);
/// Returns the continuous zero rate that gives a discount factor at that quote's maturity.
double rate_of_discount(const finance::Calendar& calendar, const CurveQuote& quote, std::string_view cell);

/// Whether a quote only says that the discount factor of today is 1.
inline bool is_todays_discount(const CurveQuote& quote, Date today) {
  return quote.kind == QuoteKind::zero_rate && (quote.end_date ? quote.end_date == today : quote.tenor == 0);
}
/// Returns the quote, with no rate yet, of an FRA that starts so long after the spot date.
CurveQuote fra_quote(const finance::Calendar& calendar, finance::Tenor start, finance::Tenor term);

/// These two read the quotes of the request's index. For a `projection`, they return none if the file has
/// none. The first reads ORE's lines, and the second a table with a row for each tenor.
IndexQuotes ore_curve_quotes(const Table& table, const CurveRequest& request, bool projection);
IndexQuotes listed_curve_quotes(const Table& table, const CurveRequest& given, bool projection);
bool is_curve_list_header(const Row& row, const FileLayout& layout);
/// This is the TableStart::implied_header of such a table.
std::vector<std::string> implied_curve_header(const Row& row);

/// These two are for the US Treasury's daily par yield curve rates.
bool is_treasury_header(const Row& row, const FileLayout& layout);

/// Bootstraps the row of `date`, or else the newest.
Curve treasury_curve(const Table& table, std::optional<Date> date);

}  // namespace gridstride::io
