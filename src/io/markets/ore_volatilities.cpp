/// The keys of ORE's that hold normal volatilities. The index may be left out, and P, R, C or F may follow.
///
///     SWAPTION/RATE_NVOL/currency/index/expiry/tenor/ATM
///     SWAPTION/RATE_NVOL/currency/index/expiry/tenor/Smile/offset
///     CAPFLOOR/RATE_NVOL/currency/index/maturity/term of the index/at the money/relative/strike
#include <set>

#include "io/markets/market_table.hpp"
#include "io/markets/ore_file.hpp"
#include "io/markets/volatility_quotes.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// A line, without the parts of its key that say whose it is.
struct VolatilityLine : OreLine {
  bool is_cap = false;
  bool names_index = false;
  Index index{};
};

/// Returns nothing for a line of another currency, or of an index that is not known.
std::optional<VolatilityLine> claimed(OreLine whole, const VolatilityRequest& request) {
  VolatilityLine line{std::move(whole)};
  std::vector<std::string>& key = line.key;
  const finance::IndexConventions& discounting = request.market.conventions();
  if (key.size() < 6 || key[2] != normalized(discounting.currency)) return std::nullopt;
  line.is_cap = key[0] == "capfloor";
  if (is_one_of(key.back(), {"p", "r", "c", "f"})) key.pop_back();
  line.names_index = !parse_tenor(key[3]);
  const std::optional<Index> named = line.names_index ? index_named(key[3]) : std::nullopt;
  key.erase(key.begin(), key.begin() + (line.names_index ? 4 : 3));
  const bool is_whole = line.is_cap
                            ? key.size() == 5
                            : (key.size() == 3 && key[2] == "atm") || (key.size() == 4 && key[2] == "smile");
  if (!is_whole || (line.names_index && !named)) return std::nullopt;
  line.index = named.value_or(discounting.index);
  if (named || !line.is_cap) return line;
  if (discounting.index == Index::estr && is_one_of(key[1], {"3m", "6m"})) {
    line.index = key[1] == "3m" ? Index::euribor_3m : Index::euribor_6m;
    return line;
  }
  return key[1] == "1d" ? std::optional(line) : std::nullopt;
}

/// Keeps the swaptions of one index, and returns it. The curve's own comes first, then one that the keys
/// name, and last the keys that have only a currency. In euros those are on six-month Euribor.
Index keep_one_cube(std::vector<VolatilityLine>& lines, const VolatilityRequest& request) {
  const Index own = request.market.index();
  std::set<Index> named;
  for (const VolatilityLine& line : lines) {
    if (!line.is_cap && line.names_index) named.insert(line.index);
  }
  std::erase_if(named, std::not_fn(request.has_curve));
  const Index index = named.empty() || named.contains(own) ? own : *named.rbegin();
  std::erase_if(lines, [&](const VolatilityLine& line) {
    return !line.is_cap && (line.names_index == named.empty() || line.index != index);
  });
  const bool has_swaptions = !std::ranges::all_of(lines, &VolatilityLine::is_cap);
  return named.empty() && has_swaptions && own == Index::estr && request.has_curve(Index::euribor_6m)
             ? Index::euribor_6m
             : index;
}

void keep_caps_with_curves(const Table& table, std::vector<VolatilityLine>& lines,
                           const VolatilityRequest& request) {
  std::set<Index> indices;
  for (const VolatilityLine& line : lines) {
    if (line.is_cap) indices.insert(line.index);
  }
  for (const Index index : indices) {
    if (request.has_curve(index)) continue;
    require(indices.size() > 1 || !std::ranges::all_of(lines, &VolatilityLine::is_cap),
            "{}: its caps are on {}, which the curve's file cannot project", table.file, index_name(index));
    request.warnings.push_back(
        fmt::format("{}: its caps on {} are left out, since the curve's file cannot project that", table.file,
                    index_name(index)));
    std::erase_if(lines, [&](const VolatilityLine& line) { return line.is_cap && line.index == index; });
  }
}

}  // namespace

VolatilityQuotes ore_volatilities(const Table& table, const VolatilityRequest& request) {
  std::vector<VolatilityLine> lines;
  for (OreLine& whole : ore_lines(table, {"swaption/rate_nvol", "capfloor/rate_nvol"}, true)) {
    if (auto line = claimed(std::move(whole), request)) lines.push_back(std::move(*line));
  }
  std::vector<Date> dates(lines.size());
  std::ranges::transform(lines, dates.begin(),
                         [](const OreLine& line) { return line.date.value_or(Date{}); });
  if (!lines.empty()) keep_one_date(table.file, lines, day_to_use(table, dates, request));
  const Index index = keep_one_cube(lines, request);
  keep_caps_with_curves(table, lines, request);
  const finance::IndexConventions& discounting = request.market.conventions();
  require(!lines.empty(),
          "{}: it has no at-the-money normal volatilities for {}, such as SWAPTION/RATE_NVOL/{}/5Y/10Y/ATM",
          table.file, discounting.name, discounting.currency);

  QuoteCollector collector(table, Unit::none);
  std::vector<const Row*> used;
  for (const VolatilityLine& line : lines) {
    const std::vector<std::string>& key = line.key;
    const std::optional<double> strike = key.back() == "atm" ? 0 : parse_decimal(key.back());
    if (!strike || std::abs(*strike) > 1)
      refuse("{}: its strike, '{}', is not a decimal", table.place(*line.row), excerpt(key.back()));
    if (!line.is_cap) {
      collector.add_swaption(*line.row, key[0], key[1], *strike, line.value());
    } else if (key[2] == "1" && *strike == 0) {
      collector.add_cap(*line.row, line.index, key[0], std::nullopt, line.value());
    } else if (key[2] == "0" && key[3] == "0") {
      collector.add_cap(*line.row, line.index, key[0], strike, line.value());
    } else {
      continue;  // ORE itself takes no cap that is struck relative to the money
    }
    used.push_back(line.row);
  }
  count_lines(table, used, request.counts);
  VolatilityQuotes quotes = collector.quotes(request.warnings);
  quotes.swaption_index = index;
  return quotes;
}

}  // namespace gridstride::io
