/// The keys of ORE's that make an overnight curve:
///
///     MM/RATE/currency/index/business days to the start/term
///     OI_FUTURE/PRICE/currency/YYYY-MM/contract/term
///     IR_SWAP/RATE/currency/index/start/1D/term, where start and term may both be dates
#include <set>

#include "core/grouped_warnings.hpp"
#include "io/markets/curve_quotes.hpp"
#include "io/markets/market_table.hpp"
#include "io/markets/ore_file.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

using namespace std::chrono;
using finance::Calendar;

bool is_future(const OreLine& line) {
  return line.key[0] == "oi_future";
}

/// A key that gives only a currency is of Fed Funds, EONIA or a term rate. A future never names its index.
std::optional<Index> index_of(const OreLine& line) {
  const std::vector<std::string>& key = line.key;
  const bool swap = key[0] == "ir_swap";
  if (key.size() != (swap ? 7 : 6) || (swap && key[5] != "1d")) return std::nullopt;
  for (const Index index : {Index::sofr, Index::estr}) {
    if (key[2] == normalized(finance::conventions_of(index).currency) &&
        (is_future(line) || index_named(key[3]) == index))
      return index;
  }
  return std::nullopt;
}

Index keep_one_index(const std::string& file, std::vector<OreLine>& lines, std::optional<Index> wanted) {
  std::set<std::optional<Index>> found;
  for (const OreLine& line : lines) found.insert(index_of(line));
  found.erase(std::nullopt);
  require(wanted || found.size() < 2, "{}: it has both SOFR and ESTR quotes; give the index", file);
  const std::optional<Index> index = wanted || found.empty() ? wanted : *found.begin();
  if (!index || !found.contains(index)) {
    refuse("{}: it has no {} quotes. Their keys name the index, as IR_SWAP/RATE/USD/SOFR/0D/1D/5Y does", file,
           index ? index_name(*index) : "SOFR or ESTR");
  }
  std::erase_if(lines, [&](const OreLine& line) { return index_of(line) != index; });
  return *index;
}

/// The lag of a start such as "2D", if it is no later than spot.
std::optional<int> business_days_in(std::string_view start) {
  return is_one_of(start, {"0d", "1d", "2d"}) ? std::optional(start[0] - '0') : std::nullopt;
}

std::optional<CurveQuote> deposit(const Calendar& calendar, const std::vector<std::string>& key) {
  const std::optional<int> lag = business_days_in(key[4]);
  if (!lag) return std::nullopt;
  const finance::Tenor term = read_tenor(key[5]);
  return CurveQuote{.tenor = term.years,
                    .tenor_in_days = term.in_days,
                    .kind = QuoteKind::deposit,
                    .start_date = *lag == 0 ? calendar.today() : calendar.advance(calendar.today(), *lag)};
}

/// As in ORE, a quoted swap starts at the index's spot date, whether its key says 0D or 2D.
std::optional<CurveQuote> swap(const std::vector<std::string>& key) {
  if (!parse_tenor(key[4])) {
    DateReader dates;
    dates.presume(DateOrder::day_first);
    return CurveQuote{.start_date = dates.parse("the start", key[4]),
                      .end_date = dates.parse("the end", key[6])};
  }
  if (!business_days_in(key[4])) return std::nullopt;
  const finance::Tenor term = read_tenor(key[6]);
  return CurveQuote{.tenor = term.years, .tenor_in_days = term.in_days};
}

/// The key has the month in which the period ends. Three months run between third Wednesdays, and one month
/// is a calendar month. Only the contract's code tells SOFR from other indices, such as Fed Funds or BSBY.
std::optional<CurveQuote> future(const OreLine& line) {
  const std::vector<std::string>& key = line.key;
  const std::string code = key[4].substr(key[4].find(':') + 1);
  const Date first = parse_date("the future's month", key[3] + "-01");
  const year_month month = first.year() / first.month();
  constexpr auto quarterly =
      std::to_array<std::string_view>({"sra", "sr3", "sfr", "sf3", "sofr", "esr", "est", "er3", "estr"});
  // ORE's examples also have the exchange's name alone, some with numbers that are no prices.
  if (key[5] == "3m" && (is_one_of(code, quarterly) || (code == "cme" && parse_decimal(line.value()) > 70))) {
    return CurveQuote{.kind = QuoteKind::future,
                      .start_date = sys_days((month - months(3)) / Wednesday[3]),
                      .end_date = sys_days(month / Wednesday[3])};
  }
  constexpr auto monthly_sofr = std::to_array<std::string_view>({"sr1", "s1r", "ser", "sf1"});
  if (key[5] != "1m" || !is_one_of(code, monthly_sofr)) return std::nullopt;
  return CurveQuote{
      .kind = QuoteKind::average_future, .start_date = first, .end_date = (month + months(1)) / 1};
}

std::optional<CurveQuote> instrument_of(const Calendar& calendar, const OreLine& line) {
  if (is_future(line)) return future(line);
  return line.key[0] == "mm" ? deposit(calendar, line.key) : swap(line.key);
}

double rate_of_future(std::string_view cell) {
  const double price = parse_decimal(cell).value_or(0);
  require(price > 70 && price < 110, "'{}' is not a future's price, which is 100 less its rate in percent",
          excerpt(cell));
  return (100 - price) / 100;
}

}  // namespace

OvernightQuotes ore_curve_quotes(const Table& table, std::optional<Date> date, std::optional<Index> index,
                                 std::vector<MarketLines>& counts) {
  std::vector<OreLine> lines =
      ore_lines(table, {"mm/rate", "oi_future/price", "ir_swap/rate"}, date.has_value());
  OvernightQuotes found{.index = keep_one_index(table.file, lines, index),
                        .date = keep_one_date(table.file, lines, date)};
  const Calendar calendar(found.index, found.date);
  RateReader rates(first_stated({layout_unit(table.layout), title_rate_unit(table)}));
  for (const OreLine& line : lines) rates.learn(line.value());
  GroupedWarnings left_out("quote");
  std::vector<const Row*> used;
  for (const OreLine& line : lines) {
    located(table.place(*line.row), [&] {
      std::optional<CurveQuote> quote = instrument_of(calendar, line);
      const std::string_view name = line.row->cell(1);
      if (!quote) {
        left_out.add(name, "left out of the curve, as a contract or a forward start that is not known");
      } else if (quote->end_date && quote->end_date <= found.date) {
        left_out.add(name, "left out of the curve, since the period has ended");
      } else {
        quote->rate = is_future(line) ? rate_of_future(line.value()) : rates.read(line.value());
        found.add(*quote, name);
        used.push_back(line.row);
      }
    });
  }
  left_out.append_to(found.warnings);
  count_lines(table, used, counts);
  return found;
}

}  // namespace gridstride::io
