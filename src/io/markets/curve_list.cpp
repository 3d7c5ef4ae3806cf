/// A curve's quotes as a table with a row for each tenor.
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
  std::vector harmless = with_quote_companions({"name", "id", "forward", "forwardrate"});
  for (const finance::IndexConventions& each : finance::all_indices) {
    std::ranges::copy(names_of_index(each.index),
                      std::back_inserter(wanted.value_or(each.index) == each.index ? rate.names : harmless));
  }
  return {
      .meanings = {{"tenor",
                    {"tenors", "term", "swaptenor"},
                    {"maturity", "pillar", "enddate", "end", "maturitydate", "pillardate"}},
                   {"start", {"startdate", "effectivedate", "meeting", "meetingdate"}},
                   rate,
                   {"zero",
                    {},
                    {"zerorate", "zerorates", "zeros", "zeroratecontinuous", "zeroratecontinuouslycompounded",
                     "continuouszerorate", "zerorateannuallycompounded"}},
                   {"discount", {}, {"discountfactor", "discountfactors", "df"}},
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
  std::erase_if(named, [](auto index) { return !index || !finance::conventions_of(*index).is_overnight(); });
  require(!named.empty(), "{}: it does not name its index; give the index, such as SOFR or ESTR", table.file);
  require(named.size() == 1, "{}: it has both {} and {} quotes; give the index", table.file,
          index_name(named.begin()->value_or(Index{})), index_name(named.rbegin()->value_or(Index{})));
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
std::vector<ListedQuote> quotes_in(const Table& table, const Columns& columns, std::string_view value_key) {
  std::vector<ListedQuote> quotes;
  if (!columns.find(value_key) && !columns.own().empty()) {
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
  const std::size_t column = columns.need(value_key).position;
  const auto date_column = columns.find("tenor") ? columns.find("date") : std::nullopt;
  const std::vector<Date> dates =
      date_column ? read_dates(table, date_column->position) : std::vector<Date>();
  if (date_column) check_dates_are_of_quotes(table, columns, dates);
  for (const Row& row : table.rows)
    quotes.push_back({&row, date_column ? std::optional(dates[quotes.size()]) : std::nullopt, column});
  return quotes;
}

/// Returns the key of the column to read. Par rates come first, unless the job gives the compounding of zero
/// rates.
std::string_view value_key_of(const Columns& columns, const CurveRequest& request) {
  if (request.compounding && columns.find("zero")) return "zero";
  if (columns.find("rate") || !columns.own().empty()) return "rate";
  if (columns.find("discount")) return "discount";
  return columns.find("zero") ? "zero" : "rate";
}

/// Returns the compounding that a file of zero rates states in its titles or headings, if it states just one.
std::optional<int> stated_compounding(const Table& table, const Columns& columns) {
  std::string text(columns.find("zero") ? columns.need("zero").heading : "");
  for (const Row& title : table.titles) text += " " + title.text();
  text = squeezed(text);
  const auto says = [&](std::string_view words) { return text.find(words) != std::string::npos; };
  const bool by_periods = says("annual") || says("quarter") || says("month") || says("daily");
  if (!says("zero") || says("semi") || (columns.find("rate") && columns.find("zero"))) return std::nullopt;
  if (says("continuous")) return by_periods ? std::nullopt : std::optional(0);
  return says("annuallycompounded") || says("annualcompounding") || says("compoundedannually")
             ? std::optional(1)
             : std::nullopt;
}

/// A file of zero rates or discount factors may call the column of their maturities "date".
Column tenor_column(const Columns& columns) {
  const bool by_date =
      !columns.find("tenor") && columns.find("date") && (columns.find("zero") || columns.find("discount"));
  return columns.need(by_date ? "date" : "tenor");
}

QuoteKind kind_named(std::string_view type, bool of_zero_rates) {
  const std::string name = squeezed(type);
  if (name.empty()) return of_zero_rates ? QuoteKind::zero_rate : QuoteKind::swap;
  if (is_one_of(name, {"deposit", "depo", "cash", "mm"})) return QuoteKind::deposit;
  if (is_one_of(name, {"basis", "basisswap", "tenorbasis"})) return QuoteKind::basis_swap;
  if (is_one_of(name, {"zero", "zerorate"})) return QuoteKind::zero_rate;
  if (name == "fra") return QuoteKind::fra;
  require(is_one_of(name, {"swap", "ois", "oisswap", "irs", "swaprate", "par", "parrate", "meeting"}),
          "the type '{}' is none of swap, deposit, fra, basis and zero", excerpt(type));
  return QuoteKind::swap;
}

/// Reads an FRA's months to its start and its end, such as "3x9".
std::optional<CurveQuote> fra_named(const finance::Calendar& calendar, std::string_view tenor) {
  std::string text = normalized(tenor);
  std::erase_if(text, [](char c) { return c == 'm' || c == ' '; });
  const std::vector<std::string_view> months = split(text, 'x');
  if (months.size() != 2 || !is_digits(months[0]) || !is_digits(months[1])) return std::nullopt;
  const double start = parse_decimal(months[0]).value_or(0) / 12;
  return fra_quote(calendar, {start}, {(parse_decimal(months[1]).value_or(0) / 12) - start});
}

/// All of a quote but its rate. `start` may be empty.
CurveQuote instrument_of(const finance::Calendar& calendar, const DateReader& dates, std::string_view start,
                         std::string_view tenor, QuoteKind kind) {
  if (const auto fra = fra_named(calendar, tenor)) return *fra;
  const auto* const one_day = std::ranges::find(one_day_deposits, squeezed(tenor));
  if (one_day != one_day_deposits.end()) {
    const int lag = static_cast<int>(one_day - one_day_deposits.begin());
    return {1.0 / 365, 0, true, QuoteKind::deposit,
            lag == 0 ? calendar.today() : calendar.advance(calendar.today(), lag)};
  }
  CurveQuote quote = zero_rate_quote(tenor, dates, 0);
  quote.kind = kind;
  if (kind == QuoteKind::deposit)
    quote.start_date =
        !quote.end_date && quote.tenor < 1.5 / 365 ? calendar.today() : calendar.spot(calendar.today());
  if (!is_blank(start)) quote.start_date = dates.parse("the start", start);
  // A swap of some tenor that starts later is known by its dates, as meeting-dated swaps are.
  if (quote.start_date && !quote.end_date && kind != QuoteKind::deposit &&
      quote.start_date != calendar.spot(calendar.today()))
    quote.end_date = calendar.maturity(*quote.start_date, {quote.tenor, quote.tenor_in_days});
  require(kind != QuoteKind::fra || quote.start_date, "an FRA needs a tenor such as 3x9, or a start");
  return quote;
}

/// A cell in the unit column is either the tenor's, as "MO" is, or the rate's.
std::pair<std::string, std::string> tenor_and_rate(const Columns& columns, const ListedQuote& quote) {
  const Row& row = *quote.row;
  const Column column = tenor_column(columns);
  std::string tenor =
      with_unit(row.cell(column.position), is_rate_unit(column.unit) ? Unit::none : column.unit);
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
  std::erase_if(quotes, [](const CurveQuote& quote) { return quote.kind == QuoteKind::basis_swap; });
  std::ranges::stable_sort(quotes, {}, &CurveQuote::tenor);
  for (std::size_t k = 1; k < quotes.size(); ++k) {
    const double beside = std::min(quotes[k - 1].rate, quotes[k + 1 < quotes.size() ? k + 1 : k - 1].rate);
    require(beside < 0.01 || std::abs(quotes[k].rate) > beside / 20,
            "{}: the rate at {:.3g} years is read as {:g}%, but those beside it are {:g}% or more; if that "
            "is right, state the unit in the file's layout",
            table.file, quotes[k].tenor, 100 * quotes[k].rate, 100 * beside);
  }
}

/// Keeps the quotes of an index, and returns the names of the unknown indices that the others have.
std::string keep_index(const Table& table, const Columns& columns, Index index,
                       std::vector<ListedQuote>& quotes) {
  std::set<std::string_view> unknown;
  std::erase_if(quotes, [&](const ListedQuote& quote) {
    const std::string_view name = columns.cell(*quote.row, "index");
    if (!name.empty() && !index_named(name)) unknown.insert(name);
    return !is_of_index(table, columns, *quote.row, index);
  });
  return fmt::to_string(fmt::join(unknown, ", "));
}

/// Returns all of a row's quote but its rate.
CurveQuote terms_of_row(const finance::Calendar& calendar, const DateReader& dates, const Columns& columns,
                        const Row& row, const std::string& tenor, const CurveRequest& request) {
  const std::string_view value_key = value_key_of(columns, request);
  const QuoteKind kind = value_key == "rate"
                             ? kind_named(columns.cell(row, "type"), request.compounding.has_value())
                             : QuoteKind::zero_rate;
  if (kind != QuoteKind::zero_rate)
    return instrument_of(calendar, dates, columns.cell(row, "start"), tenor, kind);
  // A tenor such as ON stands for the day on which that deposit ends.
  const CurveQuote named = instrument_of(calendar, dates, "", tenor, kind);
  const std::string end = named.kind == QuoteKind::deposit && named.start_date
                              ? iso(calendar.advance(*named.start_date, 1))
                              : tenor;
  return zero_rate_quote(end, dates, value_key == "discount" ? 0 : request.compounding);
}

void read_quotes(const Table& table, const Columns& columns, const CurveRequest& request,
                 const std::vector<ListedQuote>& quotes, IndexQuotes& found) {
  const finance::Calendar calendar(found.index, found.date);
  const std::string_view value_key = value_key_of(columns, request);
  const auto value_column = columns.find(value_key);
  const Column maturity = tenor_column(columns);
  RateReader rates(
      first_stated({layout_unit(table.layout), value_column ? value_column->unit : Unit::none,
                    is_rate_unit(maturity.unit) ? maturity.unit : Unit::none, title_rate_unit(table)}));
  DateReader dates = located(table.file, [&] { return DateReader(table.layout); });
  for (const ListedQuote& quote : quotes) {
    rates.learn(quote.row->cell(quote.column));
    for (const std::string_view cell :
         {quote.row->cell(maturity.position), columns.cell(*quote.row, "start")})
      dates.learn(cell);
  }
  GroupedWarnings left_out("quote");
  for (const ListedQuote& listed : quotes) {
    located(table.place(*listed.row), [&] {
      const auto [tenor, rate] = tenor_and_rate(columns, listed);
      if (rate.empty()) {
        left_out.add(tenor, "left out of the curve, since the rate is blank", table.place(*listed.row));
        return;
      }
      CurveQuote quote = terms_of_row(calendar, dates, columns, *listed.row, tenor, request);
      quote.rate = value_key == "discount" ? rate_of_discount(calendar, quote, rate) : rates.read(rate);
      if (!is_todays_discount(quote, found.date)) found.add(quote, tenor);
    });
  }
  if (table.layout.unit.empty() && value_key != "discount") check_no_quote_is_lost(table, found.quotes);
  left_out.append_to(found.warnings);
}

}  // namespace

bool is_curve_list_header(const Row& row, const FileLayout& layout) {
  const std::vector keys = curve_list_format({}).keys_in(row, layout);
  if (is_one_of("date", keys) && (is_one_of("zero", keys) || is_one_of("discount", keys))) return true;
  return is_one_of("tenor", keys) && (keys.size() > 1 || std::ranges::any_of(row.cells, is_date));
}

std::vector<std::string> implied_curve_header(const Row& row) {
  const bool is_quote = row.cells.size() > 1 &&
                        (parse_tenor(row.cell(0)) || is_one_of(squeezed(row.cell(0)), one_day_deposits) ||
                         (parse_decimal(row.cell(0)) && parse_rate(row.cell(1))));
  return is_quote ? std::vector<std::string>{"tenor", "rate"} : std::vector<std::string>();
}

IndexQuotes listed_curve_quotes(const Table& table, const CurveRequest& given, bool projection) {
  CurveRequest request = given;
  const Columns columns(table, curve_list_format(request.index));
  if (!request.compounding) request.compounding = stated_compounding(table, columns);
  static_cast<void>(tenor_column(columns));
  require(!table.rows.empty(), "{}: it has a header but no quotes", table.file);
  const std::string_view value_key = value_key_of(columns, request);
  const auto rate = columns.find("rate");
  if (projection && !columns.find("index") &&
      !(rate && index_named(parse_heading(rate->heading).name) == request.index))
    return {request.index.value_or(Index{}), {}};
  const bool has_par_column = std::ranges::any_of(
      table.header.cells, [](const auto& cell) { return parse_heading(cell).name == "parrate"; });
  if (!has_par_column && !table.layout.columns.contains("rate") && !columns.find("type")) {
    const bool of_par_rates = value_key == "rate" && !request.compounding;
    if (of_par_rates)
      refuse_titles(table, "zero zeros spotrates", "par",
                    "par rates; for zero rates, give their compounding");
    refuse_titles(table, "forward forwards swapspreads basisswap basisswaps", "par", "par rates");
  }
  const Index index = index_of_list(table, columns, request.index);
  if (!projection && (!columns.find("index") || finance::conventions_of(index).currency != "EUR"))
    check_titles(table, index);
  std::vector<ListedQuote> quotes = quotes_in(table, columns, value_key);
  const std::string others = keep_index(table, columns, index, quotes);
  if (projection)
    std::erase_if(quotes, [&](const ListedQuote& quote) { return quote.date && quote.date != request.date; });
  if (projection && quotes.empty()) return {index, {}};
  require(!quotes.empty(), "{}: it has no {} quotes, only those of {}", table.file, index_name(index),
          others.empty() ? "another index" : excerpt(others));

  IndexQuotes found{.index = index, .date = keep_one_date(table.file, quotes, request.date)};
  if (!projection && !quotes.front().date) warn_of_title_date(table, found.date, found.warnings);
  if (!projection && !others.empty())
    found.warnings.push_back(fmt::format("{}: the rows of {} are left out", table.file, others));
  read_quotes(table, columns, request, quotes, found);
  return found;
}

}  // namespace gridstride::io
