/// Overnight-swap quotes as a table with a row for each tenor.
#include <fmt/ranges.h>

#include <set>

#include "core/grouped_warnings.hpp"
#include "io/markets/curve_quotes.hpp"
#include "io/markets/market_table.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// Overnight, tomorrow-next and spot-next: deposits for a day, from 0, 1 and 2 business days on.
constexpr auto one_day_deposits = std::to_array<std::string_view>({"on", "tn", "sn"});

/// A column that is named after an index holds its rates. Those of indices other than `wanted` are harmless.
TableFormat curve_list_format(std::optional<Index> wanted) {
  Meaning rate{
      "rate",
      {"rates", "parrate", "swaprate", "parswaprate", "oisrate", "fixedrate", "marketrate", "currentrate",
       "quote", "marketquote", "value", "mid", "midrate", "ratemid", "midquote", "pxmid"},
      {"last", "pxlast", "lastprice", "close", "closingrate"}};
  std::vector harmless =
      with_quote_companions({"name", "id", "zero", "zerorate", "discount", "discountfactor", "df", "forward",
                             "forwardrate", "enddate", "maturitydate"});
  for (const Index index : {Index::sofr, Index::estr}) {
    std::ranges::copy(names_of_index(index),
                      std::back_inserter(wanted.value_or(index) == index ? rate.names : harmless));
  }
  return {.meanings = {{"tenor", {"tenors", "term", "swaptenor"}, {"maturity", "pillar"}},
                       rate,
                       quote_date_meaning,
                       index_meaning,
                       currency_meaning(),
                       {"unit", {"units", "tenorunit", "termunit"}},
                       {"type", {"instrument", "instrumenttype", "quotetype", "ratetype"}}},
          .harmless = harmless,
          .value_key = "rate",
          // A file may have a column of rates for each day.
          .is_own_heading = is_date};
}

struct ListedQuote {
  const Row* row;
  std::optional<Date> date;
  /// Where its rate is in the row.
  std::size_t column;
};

Index index_of_list(const Table& table, const Columns& columns, std::optional<Index> wanted) {
  const auto rate = columns.find("rate");
  const std::optional<Index> of_heading =
      rate ? index_named(parse_heading(rate->heading).name) : std::nullopt;
  for (const std::string& heading : table.header.cells) {
    const std::optional<Index> other = index_named(parse_heading(heading).name);
    if (!rate && wanted && other)
      refuse("{}: it has no {} quotes, only those of {}", table.file, index_name(*wanted),
             index_name(*other));
  }
  if (wanted || of_heading) return wanted ? *wanted : of_heading.value_or(Index{});
  std::set<std::optional<Index>> named;
  for (const Row& row : table.rows) named.insert(index_named(columns.cell(row, "index")));
  named.erase(std::nullopt);
  require(named.size() < 2, "{}: it has both SOFR and ESTR quotes; give the index", table.file);
  require(!named.empty(), "{}: it does not name its index; give the index, SOFR or ESTR", table.file);
  return named.begin()->value_or(Index{});
}

/// A date column beside a tenor is sometimes the swap's maturity. Taking its newest day would leave one
/// quote.
void check_dates_are_of_quotes(const Table& table, const Columns& columns, const std::vector<Date>& dates) {
  std::set<std::string_view> tenors;
  for (const Row& row : table.rows) tenors.insert(columns.cell(row, "tenor"));
  const std::size_t days = std::set(dates.begin(), dates.end()).size();
  require(days == 1 || tenors.size() < table.rows.size(),
          "{}: its column '{}' has several days, but no tenor is quoted on two of them; if these are not the "
          "days of the quotes, ignore that column in the file's layout",
          table.file, columns.need("date").heading);
}

/// The date and column of each rate in the table.
std::vector<ListedQuote> quotes_in(const Table& table, const Columns& columns) {
  std::vector<ListedQuote> quotes;
  if (!columns.find("rate") && !columns.own().empty()) {
    Table days{table.file, table.layout};
    for (const std::size_t column : columns.own())
      days.rows.push_back({table.header.line, {table.header.cells[column]}});
    const std::vector<Date> dates = read_dates(days, 0);
    for (std::size_t k = 0; k < dates.size(); ++k) {
      for (const Row& row : table.rows) {
        quotes.push_back({&row, dates[k], columns.own()[k]});
      }
    }
    return quotes;
  }
  const std::size_t column = columns.need("rate").position;
  const auto date_column = columns.find("date");
  const std::vector<Date> dates =
      date_column ? read_dates(table, date_column->position) : std::vector<Date>();
  if (date_column) check_dates_are_of_quotes(table, columns, dates);
  for (const Row& row : table.rows)
    quotes.push_back({&row, date_column ? std::optional(dates[quotes.size()]) : std::nullopt, column});
  return quotes;
}

QuoteKind kind_named(std::string_view type) {
  constexpr auto swaps =
      std::to_array<std::string_view>({"", "swap", "ois", "oisswap", "swaprate", "par", "parrate"});
  if (is_one_of(squeezed(type), {"deposit", "depo", "cash", "mm"})) return QuoteKind::deposit;
  require(is_one_of(squeezed(type), swaps), "the type '{}' is neither a swap's par rate nor a deposit",
          excerpt(type));
  return QuoteKind::swap;
}

/// All of a quote but its rate.
CurveQuote instrument_of(const finance::Calendar& calendar, std::string_view tenor, std::string_view type) {
  const QuoteKind kind = kind_named(type);
  const auto* const one_day = std::ranges::find(one_day_deposits, squeezed(tenor));
  if (one_day != one_day_deposits.end()) {
    const int lag = static_cast<int>(one_day - one_day_deposits.begin());
    return {1.0 / 365, 0, true, QuoteKind::deposit,
            lag == 0 ? calendar.today() : calendar.advance(calendar.today(), lag)};
  }
  const finance::Tenor term = read_tenor(tenor);
  CurveQuote quote{term.years, 0, term.in_days, kind};
  if (kind == QuoteKind::deposit)
    quote.start_date = term.years < 1.5 / 365 ? calendar.today() : calendar.spot(calendar.today());
  return quote;
}

/// A cell in the unit column is either the tenor's, as "MO" is, or the rate's.
std::pair<std::string, std::string> tenor_and_rate(const Columns& columns, const ListedQuote& quote) {
  const Row& row = *quote.row;
  const Column tenor_column = columns.need("tenor");
  std::string tenor = with_unit(row.cell(tenor_column.position),
                                is_rate_unit(tenor_column.unit) ? Unit::none : tenor_column.unit);
  std::string rate(row.cell(quote.column));
  const std::string_view unit = columns.cell(row, "unit");
  if (unit.empty()) return {tenor, rate};
  if (parse_tenor(fmt::format("1{}", unit))) {
    if (const auto count = columns.cell(row, "tenor"); parse_decimal(count))
      tenor = fmt::format("{}{}", count, unit);
    return {tenor, rate};
  }
  return {tenor, with_unit(rate, layout_unit({.unit = std::string(unit)}))};
}

/// A rate near zero between two of over 1% is an empty cell that became 0, or a decimal among percentages.
void check_no_quote_is_lost(const Table& table, std::vector<CurveQuote> quotes) {
  std::ranges::sort(quotes, {}, &CurveQuote::tenor);
  for (std::size_t k = 1; k < quotes.size(); ++k) {
    const double beside = std::min(quotes[k - 1].rate, quotes[k + 1 < quotes.size() ? k + 1 : k - 1].rate);
    require(beside < 0.01 || std::abs(quotes[k].rate) > beside / 20,
            "{}: the rate at {:.3g} years is read as {:g}%, but those beside it are {:g}% or more; if that "
            "is right, state the unit in the file's layout",
            table.file, quotes[k].tenor, 100 * quotes[k].rate, 100 * beside);
  }
}

}  // namespace

bool is_curve_list_header(const Row& row, const FileLayout& layout) {
  const std::vector keys = curve_list_format({}).keys_in(row, layout);
  return is_one_of("tenor", keys) && (keys.size() > 1 || std::ranges::any_of(row.cells, is_date));
}

std::vector<std::string> implied_curve_header(const Row& row) {
  const bool is_quote = row.cells.size() > 1 &&
                        (parse_tenor(row.cell(0)) || is_one_of(squeezed(row.cell(0)), one_day_deposits) ||
                         (parse_decimal(row.cell(0)) && parse_rate(row.cell(1))));
  return is_quote ? std::vector<std::string>{"tenor", "rate"} : std::vector<std::string>();
}

OvernightQuotes listed_curve_quotes(const Table& table, std::optional<Date> date,
                                    std::optional<Index> index) {
  const Columns columns(table, curve_list_format(index));
  const Unit tenor_unit = columns.need("tenor").unit;
  require(!table.rows.empty(), "{}: it has a header but no quotes", table.file);
  const bool has_par_column = std::ranges::any_of(
      table.header.cells, [](const auto& cell) { return parse_heading(cell).name == "parrate"; });
  if (!has_par_column && !table.layout.columns.contains("rate"))
    refuse_titles(table, "zero zeros spotrates forward forwards swapspreads basisswap basisswaps", "par",
                  "par rates");
  index = index_of_list(table, columns, index);
  check_titles(table, *index);
  std::vector<ListedQuote> quotes = quotes_in(table, columns);
  GroupedWarnings left_out("quote");
  std::set<std::string_view> unknown_indices;
  std::erase_if(quotes, [&](const ListedQuote& quote) {
    const std::string_view name = columns.cell(*quote.row, "index");
    if (!name.empty() && !index_named(name)) unknown_indices.insert(name);
    return !is_of_index(table, columns, *quote.row, *index);
  });
  const std::string others = fmt::to_string(fmt::join(unknown_indices, ", "));
  require(!quotes.empty(), "{}: it has no {} quotes, only those of {}", table.file, index_name(*index),
          others.empty() ? "another index" : excerpt(others));

  OvernightQuotes found{.index = *index, .date = keep_one_date(table.file, quotes, date)};
  if (!quotes.front().date) warn_of_title_date(table, found.date, found.warnings);
  if (!others.empty())
    found.warnings.push_back(fmt::format("{}: the rows of {} are left out", table.file, others));
  const finance::Calendar calendar(found.index, found.date);
  const auto rate_column = columns.find("rate");
  RateReader rates(
      first_stated({layout_unit(table.layout), rate_column ? rate_column->unit : Unit::none,
                    is_rate_unit(tenor_unit) ? tenor_unit : Unit::none, title_rate_unit(table)}));
  for (const ListedQuote& quote : quotes) rates.learn(quote.row->cell(quote.column));
  for (const ListedQuote& listed : quotes) {
    located(table.place(*listed.row), [&] {
      const auto [tenor, rate] = tenor_and_rate(columns, listed);
      CurveQuote quote = instrument_of(calendar, tenor, columns.cell(*listed.row, "type"));
      if (rate.empty()) {
        left_out.add(tenor, "left out of the curve, since the rate is blank", table.place(*listed.row));
        return;
      }
      quote.rate = rates.read(rate);
      found.add(quote, tenor);
    });
  }
  if (table.layout.unit.empty()) check_no_quote_is_lost(table, found.quotes);
  left_out.append_to(found.warnings);
  return found;
}

}  // namespace gridstride::io
