/// At-the-money normal swaption volatilities: ORE's lines, a matrix, or a list.
#include <algorithm>
#include <map>

#include "core/require.hpp"
#include "io/dates.hpp"
#include "io/market_data.hpp"
#include "io/numbers.hpp"
#include "io/readers.hpp"
#include "io/words.hpp"

namespace gridstride {
namespace {

using namespace io;

/// 500 bp. A lognormal volatility, or a normal one in percent, is above it.
constexpr double most_decimal_volatility = 0.05;

class Quotes {
 public:
  /// The headings of the volatilities, the expiries and the tenors may each name a unit.
  Quotes(const Table& table, std::string_view heading, std::string_view of_expiries = {},
         std::string_view of_tenors = {})
      : table_(table),
        unit_(heading, table.title, most_decimal_volatility),
        of_expiries_(of_expiries),
        of_tenors_(of_tenors) {}

  void add(const Row& row, std::string_view expiry, std::string_view tenor, std::string_view cell) {
    if (is_blank(cell)) return;
    located(table_.place(row), [&] {
      const double value = unit_.read(cell);
      require(value > 0 && value < most_decimal_volatility,
              "{} is {:g} bp, which is no normal volatility; lognormal ones are not supported", excerpt(cell),
              1e4 * value);
      require(values_.try_emplace({read_tenor(expiry, of_expiries_), read_tenor(tenor, of_tenors_)}, value)
                      .first->second == value,
              "{}x{} has another volatility earlier in the file", expiry, tenor);
    });
  }

  [[nodiscard]] std::vector<SwaptionQuote> list() const {
    require(!values_.empty(), "{}: it has no volatilities", table_.file);
    std::vector<SwaptionQuote> quotes;
    quotes.reserve(values_.size());
    for (const auto& [times, value] : values_) quotes.push_back({times.first, times.second, value});
    return quotes;
  }

 private:
  const Table& table_;
  Unit unit_;
  std::string_view of_expiries_;
  std::string_view of_tenors_;
  std::map<std::pair<double, double>, double> values_;
};

void warn_of_date(const Table& table, Date date, Date today, std::vector<std::string>& warnings) {
  if (date == today) return;
  warnings.push_back(fmt::format("{}: the volatilities are of {}, but the curve is of {}", table.file,
                                 iso(date), iso(today)));
}

/// SWAPTION/RATE_NVOL/currency/[index/]expiry/tenor/ATM
std::vector<SwaptionQuote> read_ore(Table& table, const finance::Calendar& market,
                                    std::vector<std::string>& warnings) {
  const std::string_view currency = market.index() == Index::sofr ? "usd" : "eur";
  std::vector<OreLine> lines = ore_lines(table, fmt::format("swaption/rate_nvol/{}/", currency));
  std::erase_if(lines, [&](const OreLine& line) {
    const bool of_index =
        line.key.size() == 6 || (line.key.size() == 7 && index_in(line.key[3]) == market.index());
    return line.key.back() != "atm" || !of_index;
  });
  require(!lines.empty(),
          "{}: it has no at-the-money normal volatilities for {}, such as SWAPTION/RATE_NVOL/{}/5Y/10Y/ATM",
          table.file, index_name(market.index()), market.index() == Index::sofr ? "USD/SOFR" : "EUR");
  // Lines that name the index come before those that give only its currency, and the curve's day before the
  // newest.
  const auto rank = [&](const OreLine& line) {
    return std::tuple(line.date == market.today(), line.date, line.key.size());
  };
  const OreLine& best = *std::ranges::max_element(lines, {}, rank);
  warn_of_date(table, best.date, market.today(), warnings);
  Quotes quotes(table, "");
  for (const OreLine& line : lines) {
    if (rank(line) == rank(best))
      quotes.add(*line.row, line.key[line.key.size() - 3], line.key[line.key.size() - 2], line.value);
  }
  return quotes.list();
}

std::optional<std::array<std::size_t, 3>> list_columns(const Row& header) {
  const auto expiry = find_column(header, {"expir", "option"}, {"vol"});
  const auto tenor = find_column(header, {"tenor", "term", "swap"}, {"expir", "option", "vol"});
  const auto value = find_column(header, {"vol", "value", "quote"});
  return expiry && tenor && value ? std::optional(std::array{*expiry, *tenor, *value}) : std::nullopt;
}

std::vector<SwaptionQuote> read_list(const Table& table, std::array<std::size_t, 3> columns, Date today,
                                     std::vector<std::string>& warnings) {
  const auto [expiry, tenor, value] = columns;
  const auto date_column = find_column(table.header, {"date"}, {"expir"});
  const std::vector<Date> dates =
      date_column ? read_dates(table, *date_column) : std::vector(table.rows.size(), today);
  const Date date = dates.empty() || std::ranges::count(dates, today) > 0 ? today : std::ranges::max(dates);
  warn_of_date(table, date, today, warnings);
  Quotes quotes(table, table.header.cell(value), table.header.cell(expiry), table.header.cell(tenor));
  for (std::size_t k = 0; k < dates.size(); ++k) {
    const Row& row = table.rows[k];
    if (dates[k] == date) quotes.add(row, row.cell(expiry), row.cell(tenor), row.cell(value));
  }
  return quotes.list();
}

/// The column of a matrix's row labels, which is the one before its first tenor.
std::optional<std::size_t> corner_of(const Row& header) {
  const bool numbers = find_column(header, {"expir"}).has_value();
  const auto is_tenor = [&](const std::string& cell) {
    return parse_tenor(cell) || (numbers && parse_decimal(cell));
  };
  const auto first = std::ranges::find_if(header.cells, is_tenor);
  if (first == header.cells.begin() || first == header.cells.end()) return std::nullopt;
  if (!std::all_of(first, header.cells.end(),
                   [&](const auto& cell) { return cell.empty() || is_tenor(cell); }))
    return std::nullopt;
  return first - header.cells.begin() - 1;
}

std::vector<SwaptionQuote> read_matrix(const Table& table, std::size_t corner) {
  const std::string label = folded(table.header.cell(corner));
  const std::size_t expiry_at = std::min(label.find("expir"), label.find("option"));
  const std::size_t tenor_at = std::min(label.find("tenor"), label.find("swap "));
  const bool says_which = expiry_at != std::string::npos;
  const bool transposed = says_which && tenor_at < expiry_at;
  // Each half of a corner such as "expiry (months) \ tenor" speaks for its own axis.
  const auto half = [&](std::size_t from, std::size_t other) {
    return std::string_view(label).substr(std::min(from, label.size()),
                                          other > from ? other - from : label.size());
  };
  Quotes quotes(table, label, says_which ? half(expiry_at, tenor_at) : label, half(tenor_at, expiry_at));
  for (const Row& row : table.rows) {
    for (std::size_t column = corner + 1; column < row.cells.size(); ++column) {
      const std::string_view across = table.header.cell(column);
      quotes.add(row, transposed ? across : row.cell(corner), transposed ? row.cell(corner) : across,
                 row.cell(column));
    }
  }
  const std::vector<SwaptionQuote> list = quotes.list();
  const bool looks_transposed =
      std::ranges::min(list, {}, &SwaptionQuote::tenor).tenor < std::min(1.0, list.front().expiry);
  require(says_which || (!looks_transposed && tenor_at == std::string::npos),
          "{}: its rows could be expiries or tenors; write 'expiry\\tenor' in the corner if they are "
          "expiries, or 'tenor\\expiry'",
          table.place(table.header));
  return list;
}

}  // namespace

std::vector<SwaptionQuote> io::quotes_from(const Source& source, const Curve& curve,
                                           std::vector<std::string>& warnings) {
  require(curve.index().has_value(), "swaption quotes need a curve of overnight swaps, with an index");
  Table table = read_table(
      source, [](const Row& row) { return is_ore_line(row) || list_columns(row) || corner_of(row); },
      "swaption volatilities as ORE's date,key,value lines, as a matrix with a row for each expiry and "
      "tenors like 5Y across the top, or as expiry,tenor,volatility");
  if (is_ore_line(table.header)) return read_ore(table, finance::Calendar(curve), warnings);
  const auto columns = list_columns(table.header);
  if (!columns) return read_matrix(table, corner_of(table.header).value_or(0));
  return read_list(table, *columns, finance::Calendar(curve).today(), warnings);
}

}  // namespace gridstride
