/// The keys of ORE's that make a curve. The name of the index may be left out.
///
///     MM/RATE/currency/index/business days to the start/term
///     FRA/RATE/currency/index/start/term
///     OI_FUTURE/PRICE/currency/YYYY-MM/contract/term, and likewise MM_FUTURE
///     IR_SWAP/RATE/currency/index/start/term of the index/term, where start and term may both be dates
///     BASIS_SWAP/BASIS_SPREAD/term of one index/term of the other/currency/term
///     ZERO/RATE/currency/curve/day count/maturity
///     DISCOUNT/RATE/currency/curve/maturity
#include <cmath>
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
using finance::IndexConventions;
using Key = std::vector<std::string>;

bool is_future(const OreLine& line) {
  return line.key[0].ends_with("_future");
}

/// How surely a line is of an index. An index takes its swaps and deposits from the surest kind that the file
/// has.
enum class Claim { none, zero_rate, by_currency, by_name, future, basis };

/// Returns the claim of a key that may have the index's name in its fourth place, and has `size` parts with
/// it.
Claim claim_of_rate(const Key& key, std::size_t size, std::size_t term_from_end,
                    const IndexConventions& index) {
  if (key.size() != size && key.size() != size - 1) return Claim::none;
  const bool of_term = key.end()[-static_cast<std::ptrdiff_t>(term_from_end)] ==
                       (index.is_overnight() ? "1d" : fmt::format("{}m", index.months));
  if (key.size() == size) {
    const bool named = index_named(key[3]) == index.index || (!index.is_overnight() && key[3] == "euribor");
    return named && (of_term || (index.is_overnight() && key[0] == "mm")) ? Claim::by_name : Claim::none;
  }
  // ORE's overnight keys with only a currency date from before SOFR, ESTR and SARON, and are of what came
  // before.
  const bool is_older =
      index.index != Index::sofr && index.index != Index::estr && index.index != Index::saron;
  return of_term && is_older ? Claim::by_currency : Claim::none;
}

Claim claim_of(const OreLine& line, const IndexConventions& index) {
  const Key& key = line.key;
  const bool basis = key[0] == "basis_swap";
  if (key.size() < 5 || key[basis ? 4 : 2] != normalized(index.currency)) return Claim::none;
  if (basis) {
    const bool of_euribors = is_one_of(key[2] + key[3], {"3m6m", "6m3m"});
    return of_euribors && key.size() <= 7 && key.size() > 5 && !index.is_overnight() ? Claim::basis
                                                                                     : Claim::none;
  }
  if (is_future(line)) {
    const bool suits = key[0] == "oi_future" ? index.is_overnight() : index.months == 3;
    return suits && key.size() == 6 ? Claim::future : Claim::none;
  }
  if (key[0] == "zero" || key[0] == "discount")
    return key.size() == (key[0] == "zero" ? 6 : 5) && index_named(key[3]) == index.index ? Claim::zero_rate
                                                                                          : Claim::none;
  if (key[0] == "fra" && index.is_overnight()) return Claim::none;
  return key[0] == "ir_swap" ? claim_of_rate(key, 7, 2, index) : claim_of_rate(key, 6, 1, index);
}

/// Returns the one overnight index that the lines are surest of.
Index only_index(const std::string& file, const std::vector<OreLine>& lines) {
  for (const Claim claim : {Claim::by_name, Claim::by_currency, Claim::zero_rate, Claim::future}) {
    std::set<Index> found;
    for (const OreLine& line : lines) {
      const auto* const index = std::ranges::find_if(finance::all_indices, [&](const IndexConventions& each) {
        return each.is_overnight() && claim_of(line, each) == claim;
      });
      if (index != finance::all_indices.end()) found.insert(index->index);
    }
    if (found.empty()) continue;
    require(found.size() == 1, "{}: it has both {} and {} quotes; give the index", file,
            index_name(*found.begin()), index_name(*found.rbegin()));
    return *found.begin();
  }
  refuse(
      "{}: it has no quotes of an overnight index. Their keys name it, as IR_SWAP/RATE/USD/SOFR/0D/1D/5Y "
      "does",
      file);
}

/// Keeps one day's lines of an index that make a curve together.
void keep_surest(std::vector<OreLine>& lines, const IndexConventions& index) {
  const auto has = [&](Claim claim, std::string_view kind) {
    return std::ranges::any_of(
        lines, [&](const OreLine& line) { return claim_of(line, index) == claim && line.key[0] == kind; });
  };
  const bool has_swaps = has(Claim::by_name, "ir_swap") || has(Claim::by_currency, "ir_swap");
  const bool by_zero_rates = !has_swaps && !has(Claim::basis, "basis_swap") &&
                             (has(Claim::zero_rate, "zero") || has(Claim::zero_rate, "discount"));
  const std::string_view zero_kind = has(Claim::zero_rate, "discount") ? "discount" : "zero";
  std::set<std::string> named;
  for (const OreLine& line : lines) {
    if (claim_of(line, index) == Claim::by_name) named.insert(line.key[0]);
  }
  std::erase_if(lines, [&](const OreLine& line) {
    const Claim claim = claim_of(line, index);
    if (by_zero_rates) return line.key[0] != zero_kind;
    return claim == Claim::zero_rate || (claim == Claim::basis && has_swaps) ||
           (claim == Claim::by_currency && named.contains(line.key[0]));
  });
}

/// The lag of a start such as "2D", if it is no later than spot.
std::optional<int> business_days_in(std::string_view start) {
  return is_one_of(start, {"0d", "1d", "2d"}) ? std::optional(start[0] - '0') : std::nullopt;
}

DateReader ore_date_reader() {
  DateReader dates;
  dates.presume(DateOrder::day_first);
  return dates;
}

std::optional<CurveQuote> deposit(const Calendar& calendar, const Key& key) {
  const std::optional<int> lag = business_days_in(key.end()[-2]);
  if (!lag) return std::nullopt;
  const finance::Tenor term = read_tenor(key.back());
  return CurveQuote{.tenor = term.years,
                    .tenor_in_days = term.in_days,
                    .kind = QuoteKind::deposit,
                    .start_date = *lag == 0 ? calendar.today() : calendar.advance(calendar.today(), *lag)};
}

/// As in ORE, a quoted swap starts at the index's spot date, whether its key says 0D or 2D.
std::optional<CurveQuote> swap(const Key& key) {
  const std::string& start = key.end()[-3];
  if (!parse_tenor(start)) {
    return CurveQuote{.start_date = ore_date_reader().parse("the start", start),
                      .end_date = ore_date_reader().parse("the end", key.back())};
  }
  if (!business_days_in(start)) return std::nullopt;
  const finance::Tenor term = read_tenor(key.back());
  return CurveQuote{.tenor = term.years, .tenor_in_days = term.in_days};
}

/// An overnight future's key has the month in which its period ends, and Euribor's the one in which it
/// starts. Three months run from a third Wednesday, and one month is a calendar month. Only the contract's
/// code tells the index.
std::optional<CurveQuote> future(const Calendar& calendar, const OreLine& line) {
  struct Contracts {
    Index index;
    std::string_view quarterly;
    std::string_view monthly;
  };
  constexpr auto all_contracts =
      std::to_array<Contracts>({{Index::sofr, "sra sr3 sfr sf3 sofr cme", "sr1 s1r ser sf1"},
                                {Index::estr, "esr est er3 estr cme", ""},
                                {Index::sonia, "so3 son sonia", ""},
                                {Index::tona, "toa3m toa tona", ""},
                                {Index::saron, "sa3 fsr3 saron", ""},
                                {Index::fed_funds, "", "ff zq"},
                                {Index::euribor_3m, "fei feu3 er i liffe euribor", ""}});
  const Contracts& contracts = *std::ranges::find(all_contracts, calendar.index(), &Contracts::index);
  const Key& key = line.key;
  const std::string code = key[4].substr(key[4].find(':') + 1);
  const Date first = parse_date("the future's month", key[3] + "-01");
  const year_month month = first.year() / first.month();
  if (key[5] == "1m" && is_one_of(code, split(contracts.monthly)))
    return CurveQuote{
        .kind = QuoteKind::average_future, .start_date = first, .end_date = (month + months(1)) / 1};
  // ORE's examples also have the exchange's name alone, some with numbers that are no prices.
  if (key[5] != "3m" || !is_one_of(code, split(contracts.quarterly)) ||
      (code == "cme" && !(parse_decimal(line.value()) > 70)))
    return std::nullopt;
  const Date wednesday = sys_days(month / Wednesday[3]);
  if (!calendar.conventions().is_overnight())
    return CurveQuote{.kind = QuoteKind::future,
                      .start_date = wednesday,
                      .end_date = calendar.adjust(finance::add_months(wednesday, 3))};
  return CurveQuote{.kind = QuoteKind::future,
                    .start_date = sys_days((month - months(3)) / Wednesday[3]),
                    .end_date = wednesday};
}

double rate_of_future(std::string_view cell) {
  const double price = parse_decimal(cell).value_or(0);
  require(price > 70 && price < 110, "'{}' is not a future's price, which is 100 less its rate in percent",
          excerpt(cell));
  return (100 - price) / 100;
}

/// Returns a zero rate's quote, turned from its own day count into Act/365.
CurveQuote zero_rate(const Calendar& calendar, const OreLine& line, double rate, int compounding) {
  CurveQuote quote = zero_rate_quote(line.key.back(), ore_date_reader(), compounding);
  const Date end = zero_rate_maturity(calendar, quote);
  const auto day_count = choose<DayCount>("day count", line.key[4]);
  quote.rate = rate;
  if (day_count == DayCount::act_365 || end <= calendar.today()) return quote;
  const double stretch = finance::year_fraction(day_count, calendar.today(), end) / calendar.time(end);
  const int times = quote.compounding;
  quote.rate = times == 0 ? rate * stretch : times * (std::pow(1 + (rate / times), stretch) - 1);
  return quote;
}

std::optional<CurveQuote> quote_of(const Calendar& calendar, const OreLine& line, const RateReader& rates,
                                   std::optional<int> compounding) {
  const Key& key = line.key;
  if (key[0] == "zero") return zero_rate(calendar, line, rates.read(line.value()), compounding.value_or(0));
  std::optional<CurveQuote> quote;
  if (key[0] == "discount") {
    quote = zero_rate_quote(key.back(), ore_date_reader(), 0);
    quote->rate = rate_of_discount(calendar, *quote, line.value());
    return quote;
  }
  if (is_future(line)) quote = future(calendar, line);
  if (key[0] == "mm") quote = deposit(calendar, key);
  if (key[0] == "ir_swap") quote = swap(key);
  if (key[0] == "fra") quote = fra_quote(calendar, read_tenor(key.end()[-2]), read_tenor(key.back()));
  if (key[0] == "basis_swap")
    quote = CurveQuote{.tenor = read_tenor(key.back()).years, .kind = QuoteKind::basis_swap};
  if (quote && (!quote->end_date || quote->end_date > calendar.today()))
    quote->rate = is_future(line) ? rate_of_future(line.value()) : rates.read(line.value());
  return quote;
}

}  // namespace

IndexQuotes ore_curve_quotes(const Table& table, const CurveRequest& request, bool projection) {
  std::vector<OreLine> lines =
      ore_lines(table,
                {"mm/rate", "fra/rate", "oi_future/price", "mm_future/price", "ir_swap/rate",
                 "basis_swap/basis_spread", "zero/rate", "discount/rate"},
                request.date.has_value());
  const IndexConventions& index =
      finance::conventions_of(request.index ? *request.index : only_index(table.file, lines));
  std::erase_if(lines, [&](const OreLine& line) {
    return claim_of(line, index) == Claim::none || (projection && line.date != request.date);
  });
  // Futures do not name their index, so they alone make no projection.
  if (projection && std::ranges::all_of(lines, is_future)) return {index.index, {}};
  require(!lines.empty(),
          "{}: it has no {} quotes. Their keys name the index, as IR_SWAP/RATE/USD/SOFR/0D/1D/5Y does",
          table.file, index.name);
  IndexQuotes found{.index = index.index, .date = keep_one_date(table.file, lines, request.date)};
  keep_surest(lines, index);
  const Calendar calendar(found.index, found.date);
  RateReader rates(first_stated({layout_unit(table.layout), title_rate_unit(table)}));
  for (const OreLine& line : lines) rates.learn(line.value());
  GroupedWarnings left_out("quote");
  for (const OreLine& line : lines) {
    located(table.place(*line.row), [&] {
      const std::optional<CurveQuote> quote = quote_of(calendar, line, rates, request.compounding);
      const std::string_view name = line.row->cell(1);
      if (!quote) {
        left_out.add(name, "left out of the curve, as a contract or a forward start that is not known");
      } else if (is_todays_discount(*quote, found.date)) {
        return;
      } else if (quote->end_date && quote->end_date <= found.date) {
        left_out.add(name, "left out of the curve, since the period has ended");
      } else if (!index.is_overnight() && quote->start_date && quote->start_date < found.date) {
        left_out.add(name, "left out of the curve, since the period has begun");
      } else {
        found.lines.emplace_back(line.row, found.add(*quote, name));
      }
    });
  }
  left_out.append_to(found.warnings);
  if (!request.compounding &&
      std::ranges::any_of(lines, [](const OreLine& line) { return line.key[0] == "zero"; })) {
    found.warnings.push_back(
        fmt::format("{}: its {} zero rates are compounded continuously, as ORE's are unless its conventions "
                    "say otherwise; if yours do, give compounding",
                    table.file, index.name));
  }
  return found;
}

}  // namespace gridstride::io
